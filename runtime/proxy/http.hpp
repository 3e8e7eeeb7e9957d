// The HTTP that a forward proxy reads and writes. No socket is touched here.
#pragma once

#include <http_parser.h>

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

inline constexpr std::size_t kMostHeadBytes = 65536;

/// One request. A connection carries no second one, which might be for another host.
class HttpRequest {
 public:
  HttpRequest();
  HttpRequest(const HttpRequest&) = delete;
  HttpRequest& operator=(const HttpRequest&) = delete;
  ~HttpRequest() = default;

  /// Takes bytes up to the end of the head, or if that is past, of the body, and returns how many. Throws
  /// BadRequest.
  std::size_t read(std::string_view bytes);
  [[nodiscard]] bool has_head() const { return has_head_; }
  [[nodiscard]] bool is_complete() const { return complete_; }

  /// These need the head.
  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] bool is_connect() const { return parser_.method == HTTP_CONNECT; }
  /// Whether this is CONNECT, or asks to go on in another protocol.
  [[nodiscard]] bool is_tunnel() const { return parser_.upgrade != 0; }
  /// The head for the origin or, with the `authority` to ask it for and its own `headers`, for another proxy.
  [[nodiscard]] std::string forwarded(const std::string& authority = "",
                                      const std::string& headers = "") const;

 private:
  static const http_parser_settings& settings();
  void read_target();

  http_parser parser_{};
  std::string url_;
  std::vector<std::pair<std::string, std::string>> headers_;
  bool in_value_ = true;
  std::size_t head_bytes_ = 0;
  bool has_head_ = false;
  bool complete_ = false;
  Destination destination_;
  std::string path_;
};

/// A whole response of the proxy's own. `message` is the reason phrase too, since clients often show no more.
std::string http_response(unsigned status, const std::string& message);

/// A server's final head, saying that the connection ends with this response.
std::string with_connection_close(std::string_view head);

/// The status of a response's head, or 0.
unsigned http_status_of(std::string_view head);

struct Url {
  std::string scheme;
  /// `USER:PASSWORD`, decoded.
  std::string credentials;
  /// The port is 0 if there is none.
  Destination destination;
  /// With the query.
  std::string path;
};

/// An absolute URL, or with `authority_only` the target of CONNECT.
std::optional<Url> parse_url(const std::string& text, bool authority_only = false);

/// The line of `Proxy-Authorization` for the proxy at `url`, or nothing.
std::string authorization_for(const Url& url);
std::string connect_request(const std::string& authority, const std::string& headers);

}  // namespace dshc::proxy
