// Reads the names in git's index. dshc does not ask git for them, since git would run the programs that the
// repository's configuration names, and would run them outside the sandbox.
#pragma once

#include <functional>

#include "compiler/host/file_system.hpp"

namespace dshc::git {

/// The files that git tracks in the work tree `top` or its submodules, and whose last component is `wanted`,
/// as paths from `top`.
///
/// The list may be incomplete, so it is fit only for advice, and nothing that protects may rest on it. It
/// ends where an index is damaged, after 16 MiB or 10,000 names of one, and lacks the shared part of a split
/// index.
std::vector<std::string> tracked_files(const FileSystem& files, const std::string& top,
                                       const std::function<bool(std::string_view)>& wanted);

}  // namespace dshc::git
