// The limits of the language. docs/language.md states each one.
#pragma once

#include <cstddef>

namespace dshc::limits {

inline constexpr std::size_t kFileBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kItems = 200'000;
/// Of all the files of a policy and its ceilings together. Words are statements, items and names in lists.
inline constexpr std::size_t kPolicyBytes = 4 * kFileBytes;
inline constexpr std::size_t kPolicyWords = 4 * kItems;
/// RE2's, for all the `secret value`s of a policy.
inline constexpr std::size_t kRegexInstructions = 1'000'000;
inline constexpr std::size_t kDepth = 64;
inline constexpr std::size_t kPatternBytes = 4096;
inline constexpr std::size_t kAlternatives = 1024;
inline constexpr std::size_t kModes = 256;
/// After this many errors the rest of a policy is not read; it is refused anyway.
inline constexpr std::size_t kErrors = 50;

}  // namespace dshc::limits
