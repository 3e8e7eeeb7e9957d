// Limits on the size and complexity of a policy. docs/language.md lists them under "Limits".
#pragma once

#include <cstddef>

namespace dshc::limits {

inline constexpr std::size_t kFileBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kItems = 200'000;
/// These two limits apply to all the files of a policy and its ceilings together. Each statement, each item
/// and each name in a list counts as one word.
inline constexpr std::size_t kPolicyBytes = 4 * kFileBytes;
inline constexpr std::size_t kPolicyWords = 4 * kItems;
/// The most RE2 instructions that all the `secret value` patterns of a policy may compile to.
inline constexpr std::size_t kRegexInstructions = 1'000'000;
/// The deepest nesting of `use`, ceilings, blocks, sets, defaults and braces.
inline constexpr std::size_t kDepth = 64;
inline constexpr std::size_t kPatternBytes = 4096;
/// The most alternatives that a pattern's braces may expand to, and the most names in one list.
inline constexpr std::size_t kAlternatives = 1024;
inline constexpr std::size_t kModes = 256;
/// The budget of one task on a file, such as checking it. compiler/sets/budget.hpp says what a step is.
inline constexpr std::size_t kSteps = 2'500'000'000;
/// After this many errors dshc stops reading a policy, which it would reject in any case.
inline constexpr std::size_t kErrors = 50;
/// The endpoints of all the `credential` statements of a policy.
inline constexpr std::size_t kCredentialEndpoints = 256;

}  // namespace dshc::limits
