#include "runtime/proxy/http_message.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <limits>
#include <utility>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::proxy {

std::string HttpHead::value(std::string_view name) const {
  std::vector<std::string> values;
  for (const Header& header : headers) {
    if (fold_case(header.name) == name) values.push_back(header.value);
  }
  return join(values, ", ");
}

void HttpHead::remove(std::string_view name) {
  std::erase_if(headers, [&](const Header& header) { return fold_case(header.name) == name; });
}

bool HttpHead::asks_for_upgrade() const {
  return !value("upgrade").empty() && fold_case(value("connection")).find("upgrade") != std::string::npos;
}

std::string HttpHead::text() const {
  std::string text = method.empty() ? sformat("HTTP/1.{} {} {}\r\n", minor_version, status, reason)
                                    : sformat("{} {} HTTP/1.{}\r\n", method, target, minor_version);
  for (const Header& header : headers) text += sformat("{}: {}\r\n", header.name, header.value);
  return text + "\r\n";
}

class HttpMessage::Parser {
 public:
  struct State {
    bool has_head = false;
    bool is_complete = false;
    bool is_chunked = false;
    bool ends_with_connection = false;
  };

  virtual ~Parser() = default;
  /// Parses at most one part of the message, such as the head or a chunk, and returns how many bytes that
  /// took.
  virtual std::size_t parse(std::string_view bytes) = 0;
  [[nodiscard]] virtual State state() const = 0;
};

template <bool IsRequest>
class HttpMessage::BeastParser final : public Parser, boost::beast::http::basic_parser<IsRequest> {
 public:
  BeastParser(HttpMessage& message, bool lacks_body) : head_(message.head_), body_(message.body_) {
    // take_head() enforces the limit on the head.
    this->header_limit(2 * kMostHeadBytes);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
    this->skip(lacks_body);
  }

  std::size_t parse(std::string_view bytes) override {
    Error error;
    const std::size_t size = this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
    if (error && error != boost::beast::http::error::need_more)
      throw BadRequest{400, "malformed HTTP: " + error.message()};
    return size;
  }

  [[nodiscard]] State state() const override {
    return {this->is_header_done(), this->is_done(), this->chunked(), this->need_eof()};
  }

 private:
  using Error = boost::beast::error_code;
  using Text = boost::beast::string_view;

  void on_request_impl(boost::beast::http::verb /*verb*/, Text method, Text target, int version,
                       Error& /*error*/) override {
    head_.method = std::string(method);
    head_.target = std::string(target);
    head_.minor_version = version % 10;
  }
  void on_response_impl(int status, Text reason, int version, Error& /*error*/) override {
    head_.status = static_cast<unsigned>(status);
    head_.reason = std::string(reason);
    head_.minor_version = version % 10;
  }
  void on_field_impl(boost::beast::http::field /*field*/, Text name, Text value, Error& /*error*/) override {
    if (!this->is_header_done()) head_.headers.push_back({std::string(name), std::string(value)});
  }
  std::size_t on_body_impl(Text part, Error& /*error*/) override {
    body_.append(part.data(), part.size());
    return part.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t /*rest*/, Text part, Error& error) override {
    return on_body_impl(part, error);
  }
  void on_header_impl(Error& /*error*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  HttpHead& head_;
  std::string& body_;
};

HttpMessage::HttpMessage(Kind kind) {
  if (kind == kRequest) {
    parser_ = std::make_unique<BeastParser<true>>(*this, false);
  } else {
    parser_ = std::make_unique<BeastParser<false>>(*this, kind == kResponseToHead);
  }
}

HttpMessage::~HttpMessage() = default;

bool HttpMessage::take_head(std::string& input) {
  const std::size_t size = parser_->parse(std::string_view(input).substr(0, kMostHeadBytes - head_bytes_));
  input.erase(0, size);
  head_bytes_ += size;
  if (!parser_->state().has_head) {
    if (head_bytes_ + input.size() < kMostHeadBytes) return false;
    throw BadRequest{431, sformat("the head is longer than {} bytes", kMostHeadBytes)};
  }
  // Programs disagree about where a body ends that has another transfer coding.
  const std::string coding = fold_case(head_.value("transfer-encoding"));
  if (!coding.empty() && (coding != "chunked" || head_.minor_version == 0))
    throw BadRequest{400, "malformed HTTP: the only transfer coding is `chunked`, in HTTP/1.1"};
  return true;
}

std::string HttpMessage::take_body(std::string& input) {
  std::string_view rest = input;
  while (!rest.empty() && !is_complete()) {
    const std::size_t size = parser_->parse(rest);
    if (size == 0) break;
    rest.remove_prefix(size);
  }
  if (!is_complete() && rest.size() > kMostHeadBytes)
    throw BadRequest{400, "malformed HTTP: the framing of a chunk is too long"};
  input.erase(0, input.size() - rest.size());
  return std::exchange(body_, {});
}

bool HttpMessage::is_complete() const { return parser_->state().is_complete; }

bool HttpMessage::ends_with_connection() const { return parser_->state().ends_with_connection; }

std::string HttpMessage::framed(std::string part) const {
  if (!parser_->state().is_chunked) return part;
  if (!part.empty()) part = sformat("{:x}\r\n{}\r\n", part.size(), part);
  return is_complete() ? part + "0\r\n\r\n" : part;
}

}  // namespace dshc::proxy
