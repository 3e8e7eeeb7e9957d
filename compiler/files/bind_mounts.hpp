// Finds the files that bind mounts have given a second name, through which a deny must hold as well.
#pragma once

#include "compiler/host/file_system.hpp"

namespace dshc {

/// Two real paths that lead to one file or directory.
struct Alias {
  std::string from;
  std::string to;

  auto operator<=>(const Alias&) const = default;
};

/// The aliases among the host's mounts, each in both directions. The list is empty if `files` has a root of
/// its own, as with `--root`.
std::vector<Alias> mount_aliases(const FileSystem& files);

}  // namespace dshc
