// Questions about a Host's paths that need its files or its current directory.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/host/path_text.hpp"

namespace dshc {

/// `path` made absolute by starting at the current directory. Throws Failure if `path` is relative and the
/// current directory has been removed.
std::string absolute_path(const Host& host, std::string_view path);

/// The real path `path` as a user would name it: relative to the current directory, if that is possible.
std::string from_current_directory(const Host& host, const std::string& path);

/// Host::real_path, or nothing if that fails.
std::optional<std::string> find_real_path(const Host& host, const std::string& path);

/// The real path of a file that need not exist: the longest part that exists is resolved, and the rest is
/// normalized. A relative path may stay relative if the current directory has been removed.
std::string eventual_path(const Host& host, const std::string& path);

/// eventual_path(), in a form that is equal for all spellings that the system takes for one name. By default,
/// macOS and Windows ignore case, and Windows also ignores dots and spaces at the end of a name.
std::string comparable_path(const Host& host, const std::string& path);

/// Whether both paths exist and lead to one file or directory.
bool is_same_file(const Host& host, const std::string& a, const std::string& b);

/// Whether `directory` has no other directory above it.
bool is_top_directory(const Host& host, const std::string& directory);

/// The real path of the nearest of `directory` and those above it that holds `.git`. A Unix system's root
/// does not count.
std::optional<std::string> repository_around(const Host& host, const std::string& directory);

/// The directories that the variable `name` lists, as PATH does. Empty entries are left out.
std::vector<std::string> directories_in(const Host& host, const std::string& name);

/// Whether `path` leads to a regular file whose contents are `bytes`.
bool holds_exactly(const Host& host, const std::string& path, std::string_view bytes);

/// Makes `path` and the missing directories above it. Each directory is added to `made` as soon as it is
/// made, so that the caller can remove it again even after a failure. Throws SystemError.
void make_directories(Host& host, const std::string& path, std::vector<std::string>& made);

}  // namespace dshc
