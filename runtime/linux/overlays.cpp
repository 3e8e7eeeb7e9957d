#include "runtime/linux/overlays.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "grammar/support/text.hpp"
#include "runtime/linux/mount_calls.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// An overlay of `lower`, whose changes go into `store` under names that start with `name`.
Descriptor new_overlay(const Descriptor& lower, const Descriptor& store, const std::string& name) {
  const std::string upper = proc_fd_path(store.get()) + "/" + name;
  const std::string work = upper + "-work";
  // The overlay's top takes its mode from the upper directory.
  const struct stat status = stat_of(lower.get());
  checked(mkdir(upper.c_str(), 0700));
  checked(chmod(upper.c_str(), status.st_mode & 07777U));
  checked(mkdir(work.c_str(), 0700));
  return new_file_system("overlay", kPlainMount,
                         {{"lowerdir", proc_fd_path(lower.get()).c_str()},
                          {"upperdir", upper.c_str()},
                          {"workdir", work.c_str()},
                          {"userxattr", nullptr}});
}

/// Throws SystemError.
void mount_overlays(const std::vector<std::string>& trees) {
  // A tree may lie in another, so all are opened before any is covered.
  std::vector<Descriptor> lowers;
  lowers.reserve(trees.size());
  for (const std::string& tree : trees) lowers.push_back(find_place(AT_FDCWD, tree));
  // `store` holds the upper directories. Before Linux 6.15 it has to be mounted somewhere, so it is put on
  // the first tree, whose own overlay will then cover it.
  const Descriptor store = new_file_system("tmpfs", kPlainMount);
  std::vector<Descriptor> read_only;
  read_only.reserve(trees.size());
  for (const Descriptor& lower : lowers) read_only.push_back(copy_of_tree(lower, MOUNT_ATTR_RDONLY));
  move_mount_to(store, lowers.at(0));

  for (std::size_t i = 0, failures = 0; i < trees.size(); ++i) {
    Descriptor cover;
    try {
      cover = new_overlay(lowers[i], store, std::to_string(i));
    } catch (const SystemError&) {
      if (++failures == trees.size()) throw;
      cover = std::move(read_only[i]);
    }
    move_mount_to(cover, find_place(AT_FDCWD, trees[i]));
  }
}

}  // namespace

void mount_throwaway_layer(const ThrowawayLayer& layer) {
  if (layer.trees.empty()) return;
  try {
    std::map<std::string, Descriptor, TreeOrder> of_host;
    const auto keep = [&](const std::string& path, std::uint64_t attributes) {
      if (const Descriptor source = find_place(AT_FDCWD, path))
        of_host[path] = copy_of_tree(source, attributes);
    };
    for (const std::string& path : layer.read_through) keep(path, MOUNT_ATTR_RDONLY);
    for (const std::string& path : layer.written_through) keep(path, 0);
    mount_overlays(layer.trees);
    for (const auto& [path, copy] : of_host) move_mount_to(copy, find_place(AT_FDCWD, path));
  } catch (const SystemError& error) {
    throw Failure("cannot mount an overlay: " + error.message());
  }
}

}  // namespace dshc::runtime
