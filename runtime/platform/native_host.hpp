// The real machine. CMake chooses the source files that implement this for the system being built for.
#pragma once

#include "compiler/host/host.hpp"

namespace dshc::platform {

/// The host that this process runs on. Its directory and variables are those at the time of this call.
std::unique_ptr<Host> native_host();

}  // namespace dshc::platform
