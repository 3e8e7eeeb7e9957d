// Taking a Host's paths apart and joining them, as text: nothing here looks at a file.
//
// Such a path has forward slashes, and may be relative or hold `.` and `..`. It is absolute if it starts with
// a root, which on Windows is a drive, `C:/`, or a network share, `//server/share/`. compiler/sets/path.hpp
// is for the canonical paths of policies.
#pragma once

#include <string>
#include <string_view>

#include "compiler/policy/system.hpp"

namespace dshc {

/// Converts a path from a user or the system to the spelling that a Host takes. This changes only Windows
/// paths: backslashes, the prefix `\\?\`, and a drive in lower case.
std::string host_path(Os os, std::string_view text);

/// The root at which `path` starts, with its final slash if it has one; "" for a relative path.
std::string_view root_of(Os os, std::string_view path);
inline bool has_root(Os os, std::string_view path) { return !root_of(os, path).empty(); }

/// `path` without its last component; "" if it has only one. A root is its own directory.
std::string directory_of(Os os, std::string_view path);
/// `path` as seen from `directory`: `path` itself if it is absolute, or if `directory` is "". On Windows, a
/// path that starts with one slash starts at the root of `directory`.
std::string path_from(Os os, std::string_view directory, std::string_view path);
/// Resolves `written`, a path that a user has written in `file`, from the directory of that file.
std::string path_beside(Os os, std::string_view file, std::string_view written);
/// `path` without `.`, repeated slashes, a final slash, or a `..` that follows a name.
std::string normalized(Os os, std::string_view path);

/// The relative path that leads from `directory` to `path`, which are both absolute and normalized; `path`
/// itself if they have different roots.
std::string relative_path(Os os, std::string_view directory, std::string_view path);

/// The `file:` URI of an absolute path.
std::string file_uri(Os os, std::string_view path);
/// The path that a `file:` URI names, or "" for any other URI.
std::string path_of_uri(Os os, std::string_view uri);

}  // namespace dshc
