// Translates globs into Seatbelt's dialect of regular expressions, which has only plain groups, no counted
// repeats and no flags.
#pragma once

#include <string>

#include "compiler/sets/segment.hpp"

namespace dshc::seatbelt {

struct RegexStyle {
  /// Match each letter in both cases, and in composed and decomposed Unicode form, because it is not known
  /// whether Seatbelt's regexes do so themselves.
  bool fold;
  /// Where a bracket expression cannot be translated exactly, match too much rather than too little. This is
  /// the safe direction for a deny.
  bool over_approximate;
};

/// The regex for one path component, without anchors or slashes.
std::string regex_of(const Segment& segment, RegexStyle style);
/// Whether regex_of can only approximate the segment on names that are not ASCII.
bool is_approximate(const Segment& segment);

}  // namespace dshc::seatbelt
