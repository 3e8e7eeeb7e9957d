#include "compiler/files/served.hpp"

#include "compiler/sets/solver.hpp"

namespace dshc {

PathSet trees_to_serve(const EffectivePolicy& effective, const FileSystem& files, PathSet granted) {
  if (const Listing top = granted.erase("/") != 0 ? files.list("/") : nullptr) {
    for (const DirectoryEntry& entry : *top) granted.insert(child_of("/", entry.name));
  }
  PathSet trees;
  for (const std::string& path : granted) {
    if (belongs_to_kernel(path) || files.status(path).kind != FileKind::kDirectory ||
        (!trees.empty() && is_within(path, *trees.rbegin())))
      continue;
    const auto narrows = [&](Axis axis) {
      return effective.allowed(axis).contains(path) &&
             !is_subset(Set::beneath(path), effective.allowed(axis));
    };
    if (narrows(Axis::kRead) || narrows(Axis::kWrite)) trees.insert(path);
  }
  return trees;
}

}  // namespace dshc
