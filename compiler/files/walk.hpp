// Finds where patterns begin to match on a real file system. It follows no link; it reports those in the way.
#pragma once

#include <functional>
#include <set>

#include "compiler/host/file_system.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/search.hpp"

namespace dshc {

using PathSet = std::set<std::string, TreeOrder>;

struct WalkResult {
  /// Existing paths that a pattern matches, links included. What lies beneath a match is not visited for
  /// that pattern.
  PathSet matches;
  /// Literal patterns that name nothing.
  PathSet missing;
  /// Directories that a pattern reaches into and that cannot be read.
  PathSet unreadable;
  /// Each link that a pattern matches or leads through, with the numbers of those patterns.
  std::map<std::string, std::vector<std::size_t>, TreeOrder> links;
};

struct WalkOptions {
  /// Whether `**` should descend into a directory. It never does in /proc and /sys.
  std::function<bool(const std::string&)> worth_entering;
  /// Keep the listings for a later walk.
  bool remember = false;
  /// The numbers of the patterns for which the links to files directly inside a matched directory count too.
  std::set<std::size_t> look_inside{};
};

/// All patterns share one walk, and literal ones cause none.
WalkResult walk_patterns(const FileSystem& files, const Patterns& patterns, const WalkOptions& options);

}  // namespace dshc
