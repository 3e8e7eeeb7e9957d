#include "runtime/proxy/http.hpp"

#include <http_parser.h>
#include <algorithm>
#include <array>
#include <utility>

#include "compiler/items/endpoint.hpp"
#include "grammar/support/digest.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::proxy {
namespace {

/// The request headers that are not forwarded: they are meant for this proxy alone, or forwarded() writes
/// them anew.
constexpr std::array kDroppedHeaders{"host", "connection", "keep-alive", "proxy-connection",
                                     "proxy-authorization"};

}  // namespace

struct HttpRequest::Parser : http_parser {
  /// The callbacks that fill in the HttpRequest at http_parser::data.
  static const http_parser_settings& settings();
};

HttpRequest::HttpRequest() : parser_(std::make_unique<Parser>()) {
  http_parser_init(parser_.get(), HTTP_REQUEST);
  parser_->data = this;
}

HttpRequest::~HttpRequest() = default;

bool HttpRequest::is_connect() const { return parser_->method == HTTP_CONNECT; }

bool HttpRequest::is_tunnel() const { return parser_->upgrade != 0; }

const http_parser_settings& HttpRequest::Parser::settings() {
  static constexpr auto self = [](http_parser* parser) -> HttpRequest& {
    return *static_cast<HttpRequest*>(parser->data);
  };
  static const http_parser_settings callbacks = [] {
    http_parser_settings all{};
    all.on_url = [](http_parser* parser, const char* at, std::size_t size) {
      self(parser).url_.append(at, size);
      return 0;
    };
    all.on_header_field = [](http_parser* parser, const char* at, std::size_t size) {
      HttpRequest& request = self(parser);
      if (request.has_head_) return 0;
      if (std::exchange(request.in_value_, false)) request.headers_.emplace_back();
      request.headers_.back().first.append(at, size);
      return 0;
    };
    all.on_header_value = [](http_parser* parser, const char* at, std::size_t size) {
      HttpRequest& request = self(parser);
      request.in_value_ = true;
      if (!request.has_head_) request.headers_.back().second.append(at, size);
      return 0;
    };
    all.on_headers_complete = [](http_parser* parser) {
      self(parser).has_head_ = true;
      http_parser_pause(parser, 1);
      return 0;
    };
    all.on_message_complete = [](http_parser* parser) {
      self(parser).complete_ = true;
      http_parser_pause(parser, 1);
      return 0;
    };
    return all;
  }();
  return callbacks;
}

std::size_t HttpRequest::read(std::string_view bytes) {
  if (bytes.empty() || complete_) return 0;
  const bool had_head = has_head_;
  const auto parse = [&](std::string_view part) {
    const std::size_t size =
        http_parser_execute(parser_.get(), &Parser::settings(), part.data(), part.size());
    if (HTTP_PARSER_ERRNO(parser_.get()) == HPE_PAUSED) http_parser_pause(parser_.get(), 0);
    if (HTTP_PARSER_ERRNO(parser_.get()) != HPE_OK)
      throw BadRequest{400,
                       sformat("malformed request: {}",
                               std::string_view(http_errno_description(HTTP_PARSER_ERRNO(parser_.get()))))};
    return size;
  };
  if (had_head) return parse(bytes);
  const std::size_t size =
      head_bytes_ == kMostHeadBytes ? 0 : parse(bytes.substr(0, kMostHeadBytes - head_bytes_));
  head_bytes_ += size;
  if (!has_head_ && head_bytes_ == kMostHeadBytes)
    throw BadRequest{431, sformat("the head of the request is longer than {} bytes", kMostHeadBytes)};
  if (!has_head_) return size;
  read_target();
  // The parser paused just before the head's last byte, so that byte is still to be consumed.
  return size + parse(bytes.substr(size, 1));
}

void HttpRequest::read_target() {
  const auto url = parse_url(url_, is_connect());
  if (!url) throw BadRequest{400, "this is a proxy; ask it for an absolute URL, or to CONNECT to HOST:PORT"};
  if (!is_connect() && url->scheme != "http")
    throw BadRequest{400, "only http:// URLs are forwarded; use CONNECT for others"};
  destination_ = url->destination;
  if (!is_connect() && destination_.port == 0) destination_.port = 80;
  path_ = url->path.starts_with('/') ? url->path : "/" + url->path;
  // Refuse headers that the next server might parse differently. It could find the end of the head or of the
  // body elsewhere, and so see a second request that was never checked.
  for (const auto& [name, value] : headers_) {
    if (name.find(' ') != std::string::npos ||
        value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw BadRequest{400, "malformed request: invalid character in a header"};
  }
}

std::string HttpRequest::forwarded(const std::string& authority, const std::string& headers) const {
  // Send the host that the policy was asked about, and not the client's own Host header, which could name
  // another site on the same server.
  std::string head = sformat("{} {}{} HTTP/1.{}\r\nHost: {}\r\n{}",
                             std::string_view(http_method_str(static_cast<http_method>(parser_->method))),
                             authority.empty() ? "" : "http://" + authority, path_,
                             parser_->http_major == 1 && parser_->http_minor > 0 ? 1 : 0,
                             destination_.port == 80 ? destination_.host : destination_.text(), headers);
  for (const auto& [name, value] : headers_) {
    if (std::ranges::count(kDroppedHeaders, fold_case(name)) == 0) head += sformat("{}: {}\r\n", name, value);
  }
  return head + (is_tunnel() ? "Connection: Upgrade\r\n\r\n" : "Connection: close\r\n\r\n");
}

std::string http_response(unsigned status, const std::string& message) {
  const std::string line = printable(message);
  return sformat(
      "HTTP/1.1 {0} {1}\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {2}\r\nConnection: "
      "close\r\n\r\n{1}\n",
      status, line, line.size() + 1);
}

std::string with_connection_close(std::string_view head) {
  std::string result;
  for (const std::string& line : split(head, '\n')) {
    if (line.size() > 1 && !fold_case(line).starts_with("connection:")) result += line + "\n";
  }
  return result + "Connection: close\r\n\r\n";
}

unsigned http_status_of(std::string_view head) {
  http_parser parser{};
  const http_parser_settings none{};
  http_parser_init(&parser, HTTP_RESPONSE);
  http_parser_execute(&parser, &none, head.data(), head.size());
  return HTTP_PARSER_ERRNO(&parser) == HPE_OK ? parser.status_code : 0;
}

std::optional<Url> parse_url(const std::string& text, bool authority_only) {
  http_parser_url parts{};
  // The URL parser keeps offsets in 16 bits, and would misread a longer text.
  if (text.empty() || text.size() >= 65536 ||
      http_parser_parse_url(text.data(), text.size(), authority_only ? 1 : 0, &parts) != 0)
    return std::nullopt;
  const auto has = [&](http_parser_url_fields field) { return (parts.field_set >> field & 1) != 0; };
  const auto part = [&](http_parser_url_fields field) {
    return has(field) ? text.substr(parts.field_data[field].off, parts.field_data[field].len) : "";
  };
  if (!has(UF_HOST) || (has(UF_PORT) && parts.port == 0)) return std::nullopt;
  const std::string host = part(UF_HOST);
  return Url{fold_case(part(UF_SCHEMA)),
             percent_decoded(part(UF_USERINFO)),
             {bracketed(host), parts.port},
             part(UF_PATH) + (has(UF_QUERY) ? "?" + part(UF_QUERY) : "")};
}

std::string authorization_for(const Url& url) {
  if (url.credentials.empty()) return "";
  const bool has_password = url.credentials.find(':') != std::string::npos;
  return "Proxy-Authorization: Basic " + base64(url.credentials + (has_password ? "" : ":")) + "\r\n";
}

std::string connect_request(const std::string& authority, const std::string& headers) {
  return sformat("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", authority, headers);
}

}  // namespace dshc::proxy
