// Spelling a pattern's segments as globs for the shell's `case` and for `find -name`.
//
// Both match bytes, while `?` and brackets in a policy match characters. They agree on ASCII names; for
// others, a pattern is made to match more or less, whichever is safe.
#pragma once

#include "compiler/sets/segment.hpp"

namespace dshc::bwrap {

/// Which way to err where a glob cannot be exact: less for an allow, and more for a deny.
enum class Leaning { kMatchLess, kMatchMore };

inline Leaning opposite(Leaning leaning) {
  return leaning == Leaning::kMatchLess ? Leaning::kMatchMore : Leaning::kMatchLess;
}

/// Whether the shell matches `segments` exactly, whatever the names.
bool is_exact_in_shell(const Segments& segments);

/// Alternatives that together match `segments`. Each has one glob or `**` for each segment.
std::vector<std::vector<std::string>> shell_globs(const Segments& segments, Leaning leaning);

/// A glob for `find -name` that matches at least the names that `segment` does.
std::string find_glob(const Segment& segment);

}  // namespace dshc::bwrap
