// Opening files, and finding out what an open one is called.
#pragma once

#include <fcntl.h>
#include <linux/openat2.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

/// Opens `path` from the open `directory`, under the RESOLVE_ flags `resolve`, to be closed on exec. On
/// failure the result is empty, and errno says why.
Descriptor open_file(int directory, const std::string& path, int flags, std::uint64_t resolve = 0);

/// The text of the symbolic link `name` in `directory`. On failure there is none, and errno says why.
std::optional<std::string> link_text(int directory, const std::string& name);

/// A path that leads to an open file, for calls that take no descriptor.
std::string proc_fd_path(int descriptor);

/// The paths that the text of a link in /proc/self/fd may stand for. The kernel appends ` (deleted)` to a
/// name that has been removed, but a name may also end so. Such a text has two readings, and any other has
/// one.
std::vector<std::string> possible_paths(const std::string& text);

}  // namespace dshc::runtime
