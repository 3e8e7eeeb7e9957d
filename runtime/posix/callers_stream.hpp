// A descriptor on which dshc reports to its caller, and which the command must not be able to write to.
#pragma once

#include "runtime/launch/runtime.hpp"

namespace dshc::runtime {

/// See Runtime::callers_stream.
std::unique_ptr<CallersStream> adopt_callers_stream(int descriptor);

}  // namespace dshc::runtime
