// Recognises the parts of file names that change from run to run, such as process numbers and hashes.
#pragma once

#include <optional>

#include "compiler/sets/segment.hpp"

namespace dshc::driver {

enum class NameAge {
  /// The file was there before the run, and is likely to be there again. Only a hash or a long number counts.
  kOld,
  /// The name has just been made. Any number but a version counts too, and so do random letters.
  kNew,
};

/// The glob of `name` with one `*` from its first volatile word to its last, or nothing if it has none.
std::optional<Segment> generalised_name(std::string_view name, NameAge age);

}  // namespace dshc::driver
