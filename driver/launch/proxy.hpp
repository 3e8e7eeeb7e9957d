// `dshc proxy`: holding a policy's host rules for a sandbox that dshc does not start itself.
#pragma once

#include "driver/policies/choices.hpp"

namespace dshc::driver {

struct ProxyRequest {
  std::string policy;
  Choices choices{};
  /// The loopback port to listen on, or 0 for any that is free.
  unsigned port = 0;
  /// Seconds to wait for the head of a request, for a look-up and for dialling.
  std::optional<unsigned> timeout{};
};

/// Serves until the process is ended. Returns only if the policy is refused, after telling the observer why.
Status serve_proxy(const Context& context, const ProxyRequest& request);

}  // namespace dshc::driver
