#include "driver/policies/places.hpp"

namespace dshc::driver {
namespace {

constexpr std::array kSharedByPrograms{"~/.cache",
                                       "~/.config",
                                       "~/.local/bin",
                                       "~/.local/lib",
                                       "~/.local/opt",
                                       "~/.local/share",
                                       "~/.local/state",
                                       "~/.var/app",
                                       "~/bin",
                                       "~/snap",
                                       "~/Applications",
                                       "~/Library/Application Support",
                                       "~/Library/Caches",
                                       "~/Library/Containers",
                                       "~/Library/Group Containers",
                                       "~/Library/Logs",
                                       "~/Library/Preferences",
                                       "/Applications",
                                       "/Library/Application Support",
                                       "/Library/Caches",
                                       "/Library/Preferences",
                                       "/etc/xdg",
                                       "/nix/store",
                                       "/opt",
                                       "/sys/class",
                                       "/sys/devices",
                                       "/sys/fs",
                                       "/sys/kernel",
                                       "/tmp",
                                       "/usr/local",
                                       "/var/cache",
                                       "/var/db",
                                       "/var/folders",
                                       "/var/lib",
                                       "/var/log",
                                       "/var/opt",
                                       "/var/run",
                                       "/var/spool",
                                       "/var/tmp"};

/// Each entry of these is a user's or a disk's.
constexpr std::array<std::string_view, 6> kHoldersOfShared{"/home",  "/Users", "/Volumes",
                                                           "/media", "/mnt",   "/run/user"};

void add_with_ancestors(std::string_view path, PathSet& into) {
  while (into.emplace(path).second) path = parent_of(path);
}

}  // namespace

Places::Places(const User& user) {
  const auto add = [&](const std::string& path, PathSet& into) {
    if (!path.starts_with('/')) return;
    add_with_ancestors(path, into);
    add_with_ancestors(user.files.real_path("/", path), into);
  };
  for (const char* written : kSharedByPrograms) add(user.path(written), of_programs_);
  for (const char* name : {"CACHE_HOME", "CONFIG_HOME", "DATA_HOME", "STATE_HOME", "RUNTIME_DIR"})
    add(canonical_path(user.variable(std::string("XDG_") + name), user.effective.os()).value_or(""),
        of_programs_);
  add(user.path("~"), of_user_);
  add(std::string(parent_of(user.path("$WORKSPACE"))), of_user_);

  for (const auto& [name, parameter] : user.effective.policy().parameters) {
    const std::string directory = parameter.in_path ? user.path("$" + name) : "";
    if (!directory.starts_with('/')) continue;
    if (const std::string real = user.files.real_path("/", directory); real != directory && real != "/")
      named_.emplace(real, directory);
  }
}

bool Places::is_shared(std::string_view path) const {
  const std::string_view parent = parent_of(path);
  const auto is_holder = [](std::string_view directory) {
    return std::ranges::count(kHoldersOfShared, directory) != 0;
  };
  return of_programs_.contains(path) || of_user_.contains(path) || is_holder(path) || is_holder(parent) ||
         path == "/run" || path == "/dev";
}

std::string_view Places::top_of(std::string_view path) const {
  std::string_view top;
  for (; !is_shared(path); path = parent_of(path)) top = path;
  return top;
}

bool Places::is_of_a_program(std::string_view path) const {
  const std::string_view top = top_of(path);
  return !top.empty() && (name_of(top).starts_with('.') ||
                          (of_programs_.contains(parent_of(top)) && !of_user_.contains(parent_of(top))));
}

std::string Places::as_named(const std::string& path) const {
  for (const auto& [real, named] : named_) {
    if (is_within(path, real)) return named + path.substr(real.size());
  }
  return path;
}

}  // namespace dshc::driver
