// The contents of an input file, together with the names by which it is shown and recognised.
#pragma once

#include <memory>
#include <string>

#include "grammar/diagnostics/source.hpp"

namespace dshc {

/// A file that has been read, or text that stands in for one.
struct Input {
  /// The name to show in messages: the path as the user spelled it.
  std::string name;
  /// A file over limits::kFileBytes is cut one byte past that limit, so that its reader can tell.
  std::string bytes;
  /// The file's real path, by which two names for one file are recognised. It is empty for a pipe or for
  /// text in memory, which have no directory in which to look for the files that they `use`.
  std::string identity{};
  /// Set in place of `bytes` for a policy that was translated from another tool's file.
  std::shared_ptr<const Source> translation{};
};

}  // namespace dshc
