// The HTTP that is particular to a forward proxy. No socket is touched here.
#pragma once

#include <optional>

#include "runtime/proxy/http_message.hpp"

namespace dshc::proxy {

struct Url {
  std::string scheme;
  /// `USER:PASSWORD`, decoded.
  std::string credentials;
  /// The port is 0 if there is none.
  Destination destination;
  /// The path and the query. It starts with a slash.
  std::string path;
};

std::optional<Url> parse_url(std::string_view text);
/// Parses `HOST[:PORT]`. The port is 0 if there is none.
std::optional<Destination> parse_authority(std::string_view text);

/// Where a request to a proxy asks to go. Throws BadRequest.
Url requested_url(const HttpHead& request);

/// The head to send on for `request`, which is for `url`. The connection carries no second request, since
/// that could be for a host that has not been checked.
HttpHead forwarded(HttpHead request, const Url& url);

/// A whole response from the proxy itself. `message` is both the body and the reason phrase, since many
/// clients show only the phrase.
std::string http_response(unsigned status, const std::string& message);

/// The head of a server's final response, changed to say that the connection closes after it.
std::string with_connection_close(std::string_view head);

/// The status code in a response's head, or 0 if its first line is malformed.
unsigned http_status_of(std::string_view head);

/// The value of `Proxy-Authorization` for the credentials in `url`, or "" if it has none.
std::string authorization_for(const Url& url);
/// Adds that header to `request`, unless `authorization` is empty.
HttpHead authorized(HttpHead request, const std::string& authorization);
std::string connect_request(const std::string& authority, const std::string& authorization);

}  // namespace dshc::proxy
