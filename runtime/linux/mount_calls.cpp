#include "runtime/linux/mount_calls.hpp"

#include <sys/syscall.h>

#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

Descriptor descriptor_from(long result) { return Descriptor(static_cast<int>(checked(result))); }

}  // namespace

Descriptor new_file_system(const char* type, std::uint64_t attributes,
                           std::initializer_list<std::pair<const char*, const char*>> settings) {
  const Descriptor context = descriptor_from(syscall(SYS_fsopen, type, FSOPEN_CLOEXEC));
  checked(syscall(SYS_fsconfig, context.get(), FSCONFIG_SET_STRING, "source", type, 0));
  for (const auto& [key, value] : settings) {
    checked(syscall(SYS_fsconfig, context.get(), value != nullptr ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
                    key, value, 0));
  }
  checked(syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0));
  return descriptor_from(syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes));
}

Descriptor copy_of_tree(const Descriptor& source, std::uint64_t attributes) {
  Descriptor copy = descriptor_from(syscall(
      SYS_open_tree, source.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE));
  change_mount(copy, {attributes, 0, 0, 0}, AT_RECURSIVE);
  return copy;
}

void change_mount(const Descriptor& mount, mount_attr change, int flags) {
  checked(syscall(SYS_mount_setattr, mount.get(), "", AT_EMPTY_PATH | flags, &change, sizeof change));
}

void move_mount_to(const Descriptor& mount, const Descriptor& place) {
  checked(syscall(SYS_move_mount, mount.get(), "", place.get(), "",
                  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}

Descriptor find_place(int directory, const std::string& path) {
  Descriptor file = open_file(directory, path, O_PATH, RESOLVE_NO_SYMLINKS);
  if (!file && errno != ENOENT && errno != ENOTDIR) throw SystemError(errno);
  return file;
}

}  // namespace dshc::runtime
