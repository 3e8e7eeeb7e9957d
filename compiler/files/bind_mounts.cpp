#include "compiler/files/bind_mounts.hpp"

#include <set>

#include "compiler/host/path_text.hpp"
#include "compiler/sets/path.hpp"

namespace dshc {

std::vector<Alias> mount_aliases(const FileSystem& files) {
  if (!files.root().empty()) return {};
  std::map<std::string, std::vector<Mount>> by_device;
  for (Mount& mount : files.host().mounts()) by_device[mount.device].push_back(std::move(mount));

  std::set<Alias> aliases;
  for (const auto& [device, mounts] : by_device) {
    for (const Mount& part : mounts) {
      for (const Mount& whole : mounts) {
        if (!is_within(part.source, whole.source)) continue;
        const std::string origin =
            normalized(Os::kLinux, child_of(whole.place, part.source.substr(whole.source.size())));
        // Container runtimes hide files by mounting /dev/null on them, which gives no secret a new name.
        if (origin == part.place || is_kernel_interface(origin)) continue;
        // A later mount may cover either name.
        if (!files.status(origin).exists() || files.status(origin).inode != files.status(part.place).inode)
          continue;
        aliases.insert({{origin, part.place}, {part.place, origin}});
      }
    }
  }
  return {aliases.begin(), aliases.end()};
}

}  // namespace dshc
