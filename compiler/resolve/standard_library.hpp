// The standard library: the policy modules that are embedded in dshc when it is built.
#pragma once

#include <span>
#include <string_view>

namespace dshc {

struct Module {
  /// As `use` spells it: "std/base".
  std::string_view name;
  std::string_view text;
};

/// One module for each policy file in stdlib-policies/.
std::span<const Module> standard_modules();

}  // namespace dshc
