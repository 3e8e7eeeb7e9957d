// The rules that keep `compile` and `build` from overwriting what the user would lose.
#pragma once

#include "compiler/host/host.hpp"
#include "targets/target.hpp"

namespace dshc::driver {

/// Whether writing the file `output` would replace the file `other`. Neither has to exist yet. Writing to
/// standard output, a device or a pipe replaces nothing.
bool would_replace(const Host& host, const std::string& output, const std::string& other);
bool would_replace_any(const Host& host, const std::string& output, const std::vector<std::string>& others);

/// Throws Failure if `output` is the settings file of the target's tool, and holds settings that dshc does
/// not write.
void require_replaceable(const Host& host, const Target& target, const std::string& output);

}  // namespace dshc::driver
