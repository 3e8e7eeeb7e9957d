// The system calls that make and attach mounts by descriptor. The functions throw SystemError.
#pragma once

#include <linux/mount.h>

#include <initializer_list>
#include <string>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

inline constexpr std::uint64_t kPlainMount = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

/// A new file system, which is mounted nowhere. A setting without a value is a flag.
Descriptor new_file_system(const char* type, std::uint64_t attributes,
                           std::initializer_list<std::pair<const char*, const char*>> settings = {});
/// A copy of the tree at `source`, with the mounts in it, which is mounted nowhere.
Descriptor copy_of_tree(const Descriptor& source, std::uint64_t attributes);
void change_mount(const Descriptor& mount, mount_attr change, int flags = 0);
void move_mount_to(const Descriptor& mount, const Descriptor& place);

/// Opens a path beneath `directory`, following no link. The result is empty if the path is missing.
Descriptor find_place(int directory, const std::string& path);

}  // namespace dshc::runtime
