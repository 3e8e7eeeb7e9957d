// Parses the path items of a policy. The result still refers to parameters by name; BoundPolicy substitutes
// their directories later.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "compiler/sets/segment.hpp"

namespace dshc {

struct PathPattern {
  /// The parameter whose directory the pattern starts at. If this is empty, the pattern starts at the root,
  /// and a Windows drive, if there is one, is the first segment.
  std::string parameter;
  Segments segments;
  bool has_drive = false;
  /// Whether the pattern was written as a relative path. `parameter` is then WORKSPACE.
  bool relative = false;

  /// Whether the pattern has no wildcard.
  [[nodiscard]] bool is_literal() const { return std::ranges::all_of(segments, &Segment::is_literal); }
};

/// Parses a path item into one pattern for each alternative of its braces. `windows_only` says that the item
/// applies to Windows alone, so that a backslash separates components. Throws BadItem.
std::vector<PathPattern> parse_path_pattern(std::string_view text, bool windows_only);

/// Whether `text` is a Windows drive such as `C:`, alone or followed by a slash or backslash.
bool starts_with_drive(std::string_view text);

/// Whether `text` is a capital letter followed by any number of capitals, digits and underscores.
bool is_parameter_name(std::string_view text);

/// A reference to a parameter, written `$NAME` or `${NAME}`.
struct ParameterUse {
  std::string name;
  /// The length of the whole reference, including the `$` and any braces.
  std::size_t length;
};

/// Parses the parameter reference at the start of `text`, whose first character must be `$`. Throws BadItem.
ParameterUse parse_parameter_use(std::string_view text);

}  // namespace dshc
