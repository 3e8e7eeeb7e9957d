// Paths as users write them, which may be relative and may hold `.`, `..` and links. compiler/sets/path.hpp
// is for paths that are canonical already.
#pragma once

#include "compiler/host/host.hpp"

namespace dshc {

// The next three functions work on the text alone, and never look at a file.

/// `path` without its last component; "" if it has only one.
std::string directory_of(std::string_view path);
/// `path` as seen from `directory`: `path` itself if it is absolute, or if `directory` is "".
std::string path_from(std::string_view directory, std::string_view path);
/// `path` without `.`, repeated slashes, a final slash, or a `..` that follows a name.
std::string normalized(std::string_view path);

/// `path` made absolute by starting at the current directory. Throws Failure if `path` is relative and the
/// current directory has been removed.
std::string absolute_path(const Host& host, std::string_view path);

/// Host::real_path, or nothing if that fails.
std::optional<std::string> find_real_path(const Host& host, const std::string& path);

/// The real path of a file that need not exist: the longest part that exists is resolved, and the rest is
/// normalized. A relative path may stay relative if the current directory has been removed.
std::string eventual_path(const Host& host, const std::string& path);

/// Whether both paths exist and lead to one file or directory.
bool is_same_file(const Host& host, const std::string& a, const std::string& b);

/// Whether `path` leads to a regular file whose contents are `bytes`.
bool holds_exactly(const Host& host, const std::string& path, std::string_view bytes);

/// Makes `path` and the missing directories above it. Each directory is added to `made` as soon as it is
/// made, so that the caller can remove it again even after a failure. Throws SystemError.
void make_directories(Host& host, const std::string& path, std::vector<std::string>& made);

}  // namespace dshc
