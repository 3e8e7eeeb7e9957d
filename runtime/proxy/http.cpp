#include "runtime/proxy/http.hpp"

#include <charconv>

#include "grammar/support/digest.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::proxy {

std::optional<Destination> parse_authority(std::string_view text) {
  const std::size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  Destination destination{std::string(text.substr(0, colon))};
  if (destination.host.empty() || destination.host.find_first_of("/@ ") != std::string::npos)
    return std::nullopt;
  if (colon == std::string_view::npos) return destination;
  const std::string_view port = text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), destination.port);
  const bool is_port = end == port.data() + port.size() && destination.port >= 1 && destination.port <= 65535;
  return is_port ? std::optional(destination) : std::nullopt;
}

std::optional<Url> parse_url(std::string_view text) {
  const std::size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos || text.find('/') < scheme_end) return std::nullopt;
  const std::string_view rest = text.substr(scheme_end + 3);
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const std::size_t at = authority.rfind('@');
  const bool has_user = at != std::string_view::npos;
  const auto destination = parse_authority(authority.substr(has_user ? at + 1 : 0));
  if (!destination) return std::nullopt;
  const std::string path(rest.substr(0, rest.find('#')).substr(authority.size()));
  return Url{fold_case(text.substr(0, scheme_end)), has_user ? percent_decoded(authority.substr(0, at)) : "",
             *destination, path.starts_with('/') ? path : "/" + path};
}

Url requested_url(const HttpHead& request) {
  if (request.method == "CONNECT") {
    const auto destination = parse_authority(request.target);
    if (destination && destination->port != 0) return {"", "", *destination, ""};
  } else if (auto url = parse_url(request.target)) {
    if (url->scheme != "http")
      throw BadRequest{400, "only http:// URLs are forwarded; use CONNECT for others"};
    if (url->destination.port == 0) url->destination.port = 80;
    return *url;
  }
  throw BadRequest{400, "this is a proxy; ask it for an absolute URL, or to CONNECT to HOST:PORT"};
}

HttpHead forwarded(HttpHead request, const Url& url) {
  const bool is_upgrade = request.asks_for_upgrade();
  for (const char* name : {"host", "connection", "keep-alive", "proxy-connection", "proxy-authorization"})
    request.remove(name);
  request.target = url.path;
  // Send the host that the policy was asked about, and not the client's own Host header, which could name
  // another site on the same server.
  const Destination& destination = url.destination;
  request.headers.insert(request.headers.begin(),
                         {"Host", destination.port == 80 ? destination.host : destination.text()});
  request.headers.push_back({"Connection", is_upgrade ? "Upgrade" : "close"});
  return request;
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
  // A server may leave out the reason, and the space before it.
  std::string line = std::string(head.substr(0, head.find_first_of("\r\n"))) + " \r\n\r\n";
  try {
    HttpMessage response(HttpMessage::kResponse);
    return response.take_head(line) ? response.head().status : 0;
  } catch (const BadRequest&) {
    return 0;
  }
}

std::string authorization_for(const Url& url) {
  if (url.credentials.empty()) return "";
  const bool has_password = url.credentials.find(':') != std::string::npos;
  return "Basic " + base64(url.credentials + (has_password ? "" : ":"));
}

HttpHead authorized(HttpHead request, const std::string& authorization) {
  if (!authorization.empty()) request.headers.push_back({"Proxy-Authorization", authorization});
  return request;
}

std::string connect_request(const std::string& authority, const std::string& authorization) {
  HttpHead request;
  request.method = "CONNECT";
  request.target = authority;
  request.headers = {{"Host", authority}};
  return authorized(request, authorization).text();
}

}  // namespace dshc::proxy
