#include "compiler/files/letter_case.hpp"

#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

bool ignores_case(const FileSystem& files, const std::string& directory) {
  const Listing listing = files.list(directory);
  if (!listing) return false;
  for (const DirectoryEntry& entry : *listing) {
    const std::string upper = upper_case(entry.name);
    const std::string other = upper == entry.name ? fold_case(entry.name) : upper;
    if (other == entry.name) continue;
    return files.status(child_of(directory, other)).exists() &&
           std::ranges::count(*listing, other, &DirectoryEntry::name) == 0;
  }
  return false;
}

}  // namespace

PathSet directories_ignoring_case(const FileView& view) {
  PathSet found;
  // Files under `--root` are an image, which will lie on another file system when it is used.
  if (!view.files->root().empty()) return found;
  std::set<std::uint64_t> tried_devices;
  view.root.for_each([&](const FileNode& node) {
    const auto differs = [&](const FileNode& child) { return child.rights != node.rights; };
    const bool matters = node.path == view.effective.bound().directory("WORKSPACE") ||
                         !node.missing.empty() || std::ranges::any_of(node.children, differs);
    if (!matters || !node.rights.has(Axis::kRead) || belongs_to_kernel(node.path)) return;
    if (tried_devices.insert(view.files->status(node.path).inode.first).second &&
        ignores_case(*view.files, node.path))
      found.insert(node.path);
  });
  return found;
}

}  // namespace dshc
