// The HTTP that a forward proxy reads and writes. No socket is touched here.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

inline constexpr std::size_t kMostHeadBytes = 65536;

/// An incremental parser for one request. The proxy serves only one request on a connection, since a second
/// could be for a host that has not been checked.
class HttpRequest {
 public:
  HttpRequest();
  HttpRequest(const HttpRequest&) = delete;
  HttpRequest& operator=(const HttpRequest&) = delete;
  ~HttpRequest();

  /// Consumes bytes up to the end of the head, or once the head is complete up to the end of the body, and
  /// returns how many it consumed. Throws BadRequest.
  std::size_t read(std::string_view bytes);
  [[nodiscard]] bool has_head() const { return has_head_; }
  [[nodiscard]] bool is_complete() const { return complete_; }

  /// The methods from here on may be called only once has_head() is true.
  [[nodiscard]] const Destination& destination() const { return destination_; }
  [[nodiscard]] bool is_connect() const;
  /// Whether this is CONNECT, or asks to go on in another protocol.
  [[nodiscard]] bool is_tunnel() const;
  /// The head to send to the origin server. For an upstream proxy, give the `authority` to put in the
  /// absolute URL, and any `headers` meant for that proxy.
  [[nodiscard]] std::string forwarded(const std::string& authority = "",
                                      const std::string& headers = "") const;

 private:
  /// The HTTP library's state, which only http.cpp knows.
  struct Parser;

  void read_target();

  std::unique_ptr<Parser> parser_;
  std::string url_;
  std::vector<std::pair<std::string, std::string>> headers_;
  bool in_value_ = true;
  std::size_t head_bytes_ = 0;
  bool has_head_ = false;
  bool complete_ = false;
  Destination destination_;
  std::string path_;
};

/// A whole response from the proxy itself. `message` is both the body and the reason phrase, since many
/// clients show only the phrase.
std::string http_response(unsigned status, const std::string& message);

/// The head of a server's final response, changed to say that the connection closes after it.
std::string with_connection_close(std::string_view head);

/// The status code in a response's head, or 0 if the head is malformed.
unsigned http_status_of(std::string_view head);

struct Url {
  std::string scheme;
  /// `USER:PASSWORD`, decoded.
  std::string credentials;
  /// The port is 0 if there is none.
  Destination destination;
  /// The path, with the query if there is one.
  std::string path;
};

/// Parses an absolute URL, or with `authority_only` the `HOST:PORT` of a CONNECT request.
std::optional<Url> parse_url(const std::string& text, bool authority_only = false);

/// The `Proxy-Authorization` header line for the credentials in `url`, or "" if it has none.
std::string authorization_for(const Url& url);
std::string connect_request(const std::string& authority, const std::string& headers);

}  // namespace dshc::proxy
