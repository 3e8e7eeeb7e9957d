#include "compiler/import/sbpl/operations.hpp"

#include <algorithm>
#include <array>

#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

constexpr std::array<Operation, 84> kOperations{{
    {"default", ""},
    {"file*", "default"},
    {"process*", "default"},
    {"network*", "default"},
    {"mach*", "default"},
    {"ipc*", "default"},
    {"sysctl*", "default"},
    {"system*", "default"},
    {"iokit*", "default"},
    {"user-preference*", "default"},
    {"signal", "default"},
    {"pseudo-tty", "default"},
    {"lsopen", "default"},
    {"appleevent-send", "default"},
    {"hid-control", "default"},
    {"distributed-notification-post", "default"},
    {"authorization-right-obtain", "default"},
    {"device*", "default"},
    {"job-creation", "default"},
    {"file-write-setugid", "default"},
    {"process-info*", "default", true},
    {"nvram*", "default", true},
    {"iokit-get-properties", "default", true},
    {"file-map-executable", "default", true},
    {"file-link", "default", true},
    {"file-clone", "default", true},
    {"file-test-existence", "default", true},
    {"dynamic-code-generation", "default", true},
    {"darwin-notification-post", "default", true},
    {"socket-ioctl", "default", true},
    {"system-privilege", "default", true},
    {"system-fcntl", "default", true},
    {"file-read*", "file*"},
    {"file-write*", "file*"},
    {"file-ioctl", "file*"},
    {"file-search", "file*"},
    {"file-mknod", "file*"},
    {"file-mount", "file*"},
    {"file-unmount", "file*"},
    {"file-chroot", "file*"},
    {"file-revoke", "file*"},
    {"file-issue-extension", "file*"},
    {"file-read-data", "file-read*"},
    {"file-read-metadata", "file-read*"},
    {"file-read-xattr", "file-read*"},
    {"file-write-create", "file-write*"},
    {"file-write-data", "file-write*"},
    {"file-write-unlink", "file-write*"},
    {"file-write-mode", "file-write*"},
    {"file-write-owner", "file-write*"},
    {"file-write-flags", "file-write*"},
    {"file-write-times", "file-write*"},
    {"file-write-xattr", "file-write*"},
    {"file-write-acl", "file-write*"},
    {"file-write-finderinfo", "file-write*"},
    {"process-exec*", "process*"},
    {"process-fork", "process*"},
    {"process-exec-interpreter", "process-exec*"},
    {"process-info-pidinfo", "process-info*"},
    {"process-info-listpids", "process-info*"},
    {"network-outbound", "network*"},
    {"network-inbound", "network*"},
    {"network-bind", "network-inbound"},
    {"mach-lookup", "mach*"},
    {"mach-register", "mach*"},
    {"mach-task-name", "mach*"},
    {"mach-priv*", "mach*"},
    {"mach-priv-host-port", "mach-priv*"},
    {"mach-priv-task-port", "mach-priv*"},
    {"ipc-posix*", "ipc*"},
    {"ipc-sysv*", "ipc*"},
    {"ipc-sysv-sem", "ipc-sysv*"},
    {"ipc-posix-sem*", "ipc-posix*"},
    {"ipc-posix-shm*", "ipc-posix*"},
    {"ipc-posix-shm-read-data", "ipc-posix-shm*"},
    {"ipc-posix-shm-write*", "ipc-posix-shm*"},
    {"sysctl-read", "sysctl*"},
    {"system-socket", "system*"},
    {"system-fsctl", "system*"},
    {"system-info", "system*"},
    {"iokit-open", "iokit*"},
    {"iokit-set-properties", "iokit*"},
    {"user-preference-read", "user-preference*"},
    {"user-preference-write", "user-preference*"},
}};

}  // namespace

const Operation* find_operation(std::string_view name) {
  if (name == "process-exec") name = "process-exec*";
  if (name == "ipc-posix-sem") name = "ipc-posix-sem*";
  if (name == "ipc-posix-shm") name = "ipc-posix-shm*";
  if (name == "file-unlink") name = "file-write-unlink";
  if (name == "file-write-mount") name = "file-mount";
  if (name == "file-write-unmount" || name == "file-write-umount") name = "file-unmount";
  if (name == "sysctl-write") name = "sysctl*";
  const auto found = std::ranges::find(kOperations, name, &Operation::name);
  return found == kOperations.end() ? nullptr : &*found;
}

bool falls_under(const Operation* operation, const Operation* general) {
  while (operation != nullptr && operation != general) operation = find_operation(operation->parent);
  return operation != nullptr;
}

bool is_of_no_axis(const std::string& operation) {
  constexpr std::array kFamilies{"ipc-",
                                 "sysctl-",
                                 "system-",
                                 "iokit-",
                                 "user-preference-",
                                 "mach-",
                                 "process-info",
                                 "nvram-",
                                 "device-",
                                 "managed-preference-",
                                 "generic-issue-",
                                 "process-codesigning",
                                 "syscall",
                                 "process-legacy",
                                 "process-iopolicy",
                                 "darwin-notification",
                                 "distributed-notification",
                                 "boot-arg",
                                 "necp-",
                                 "qtn-",
                                 "load-unsigned",
                                 "file-graft",
                                 "file-ungraft",
                                 "file-lock",
                                 "file-mount",
                                 "file-fsctl",
                                 "file-issue-extension",
                                 "pseudo-",
                                 "storage-",
                                 "socket-option",
                                 "fs-"};
  return !closest(operation, {"mach-lookup"}) &&
         std::ranges::any_of(kFamilies, [&](const char* family) { return operation.starts_with(family); });
}

}  // namespace dshc::sbpl
