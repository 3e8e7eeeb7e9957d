// Walks a real file system to find the topmost paths that patterns match. The walk never follows a symbolic
// link; it reports the links that patterns reach, so that the caller can decide whether to follow them.
#pragma once

#include <functional>
#include <set>

#include "compiler/host/file_system.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/search.hpp"
#include "compiler/sets/set.hpp"

namespace dshc {

using PathSet = std::set<std::string, TreeOrder>;

/// The paths of `trees`, and everything beneath them.
Set beneath_any(const PathSet& trees);

/// What a walk found. A pattern's number is its index in the list given to walk_patterns().
struct WalkResult {
  /// Existing paths that a pattern matches, links included. What lies beneath a match is not visited for
  /// that pattern.
  PathSet matches;
  /// The paths of the literal patterns that do not exist.
  PathSet missing;
  /// Directories that a pattern reaches into and that cannot be read.
  PathSet unreadable;
  /// Each link that a pattern matches or leads through, with the numbers of those patterns.
  std::map<std::string, std::vector<std::size_t>, TreeOrder> links;
};

struct WalkOptions {
  /// Says whether `**` should descend into a directory; if unset, it descends into every directory. It never
  /// descends in /proc or /sys.
  std::function<bool(const std::string&)> worth_entering;
  /// Whether to cache the listings in the FileSystem, for a later walk to reuse.
  bool remember = false;
  /// The numbers of the patterns that get an extra step: when one matches a directory, the links to files
  /// directly inside that directory are reported in WalkResult::links as well.
  std::set<std::size_t> look_inside{};
};

/// Searches for all of `patterns` in a single walk. A literal pattern is looked up directly, without a walk.
WalkResult walk_patterns(const FileSystem& files, const Patterns& patterns, const WalkOptions& options);

}  // namespace dshc
