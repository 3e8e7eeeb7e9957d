// Finding the registries that a tool is set to use, and the settings that a sandbox would hide from it. A
// tool that misses its settings falls back on the public registry, and says nothing.
#pragma once

#include "driver/programs/toolchains.hpp"

namespace dshc::driver {

struct RegistrySetting {
  /// As it is written, so perhaps with a password.
  std::string url;
  /// The file that has the setting; "" if it is `variable` itself.
  std::string file{};
  /// The variable that has the same effect, if there is one.
  std::string variable{};
  bool is_hidden = false;
  /// See moved_settings().
  std::string moved_to{};
  /// If the file is hidden only in that the policy sets a variable which outranks it: that variable.
  std::string overridden_by{};
  /// What `variable` has to hold, if that is more than `url`.
  std::string value{};

  /// Whether the tool uses it in place of its usual registry, rather than beside that.
  [[nodiscard]] bool replaces_default() const;
};

/// `inside` is the command's environment. A setting that a variable or an earlier file overrides is left out.
std::vector<RegistrySetting> registry_settings(const User& user, const Toolchain& toolchain,
                                               const Environment& inside);

/// Whether anything but the project's files names a registry. This is much quicker than registry_settings().
bool has_users_settings(const User& user, const Toolchain& toolchain, const Environment& inside);

struct MovedSettings {
  std::string path;
  std::string sought;
};

/// If the command may read a regular file of settings, but has been told to look for it in a folder that is
/// the sandbox's own, as `std/own-caches` does with Cargo's: both paths.
std::optional<MovedSettings> moved_settings(const User& user, const SettingsFile& file,
                                            const Environment& inside);

/// The addresses in what a tool has printed.
std::vector<std::string> addresses_in(const std::string& answer, const RegistryQuery& query);

/// `SCHEME://HOST[:PORT]`, or "" if `url` is no http or https URL with a plain host.
std::string origin_of(const std::string& url);

/// The `setenv` that carries a hidden setting into the sandbox; "" if there is none, or it could disclose a
/// token.
std::string carrying_statement(const Policy& policy, const RegistrySetting& setting);
/// The statements that let the command read a setting's file.
std::vector<std::string> revealing_statements(const User& user, const RegistrySetting& setting);

}  // namespace dshc::driver
