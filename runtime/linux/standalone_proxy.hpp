// The proxy of `dshc proxy`, which serves sandboxes that dshc has not started.
#pragma once

#include "runtime/launch/runtime.hpp"
#include "runtime/proxy/server.hpp"

namespace dshc::runtime {

/// See Runtime::open_proxy.
std::unique_ptr<StandaloneProxy> listen_as_proxy(const EffectivePolicy& effective, proxy::Settings settings,
                                                 unsigned port);

}  // namespace dshc::runtime
