// Where a client of the proxy asks to go, and the exception for a request that is not served.
#pragma once

#include <string>

#include "grammar/support/error.hpp"

namespace dshc::proxy {

/// Where a client asks to go.
struct Destination {
  /// A name or an address as the client wrote it, with brackets round an IPv6 address. It has not been
  /// validated.
  std::string host;
  unsigned port = 0;

  [[nodiscard]] std::string text() const { return host + ":" + std::to_string(port); }
};

/// A request that cannot be served, with an HTTP status.
struct BadRequest : Error {
  /// `remark` is the part of a refusal's message that the rules alone do not show.
  BadRequest(unsigned http_status, std::string message, std::string remark = "")
      : Error(std::move(message), std::move(remark)), status(http_status) {}

  unsigned status;
};

}  // namespace dshc::proxy
