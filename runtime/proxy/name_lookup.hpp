// Asking the system for a host's addresses.
#pragma once

#include <string>
#include <vector>

#include "runtime/proxy/asio.hpp"

namespace dshc::proxy {

/// The addresses of `name` as text, perhaps with repetitions. There are none if it does not resolve within
/// `timeout` seconds.
Task<std::vector<std::string>> look_up_name(std::string name, unsigned timeout);

}  // namespace dshc::proxy
