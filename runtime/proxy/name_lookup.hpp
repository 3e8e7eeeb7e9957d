// Asking the system for a host's addresses. CMake chooses the implementation, in runtime/linux/ or
// runtime/generic/.
#pragma once

#include "runtime/proxy/asio.hpp"
#include "runtime/proxy/settings.hpp"

namespace dshc::proxy {

/// The addresses of `name` as text, perhaps with repetitions. There are none if it does not resolve within
/// the timeout. Throws BadRequest if no name can be looked up.
Task<std::vector<std::string>> look_up_name(std::string name, const Settings& settings);

}  // namespace dshc::proxy
