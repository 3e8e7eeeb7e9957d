// The sandbox settings of sandbox-runtime (srt). Claude Code embeds srt, so the readers of both
// tools share this.
#pragma once

#include "compiler/import/draft.hpp"

namespace dshc::import {

/// Collects lists of paths and hosts from the settings of srt or Claude Code, and then writes rules that
/// reproduce srt's precedence among those lists.
class SrtRules {
 public:
  enum List { kDenyRead, kAllowRead, kAllowWrite, kDenyWrite, kLists };

  /// `base_of` gives the item at which a relative path starts, from the place of its setting.
  SrtRules(Draft& draft, std::function<std::string(const Span&)> base_of)
      : draft_(draft), base_of_(std::move(base_of)) {}

  /// Adds a path from the settings to `list`. `entry` is a string, or an object with the key `path`.
  void add_path(List list, const Node& entry);
  void add_path(List list, const std::string& path, const Node& setting, const std::string& base,
                bool globs = true);
  void add_host(bool allows, const std::string& host, const Node& setting);
  /// Adds paths that the tool puts in `list` by default. `items` is in the policy language,
  /// separated by spaces.
  void add_implicit(List list, std::string_view items);
  /// Leaves the public files of ~/.ssh out of the tool's own deny of that directory.
  void spare_public_keys() { spares_public_keys_ = true; }

  /// These four read the settings that srt and Claude Code have in common.
  void read_filesystem(const Node& filesystem);
  void read_network(const Node& network);
  void read_credentials(const Node& credentials);
  /// Reads the switches that weaken the sandbox, such as `enableWeakerNestedSandbox`.
  void read_weakenings(const Node& settings);

  /// Allows writing everywhere and leaves out srt's built-in write denies,
  /// as `filesystem.default: allow` does.
  void write_anywhere(const Span& cause) { writable_anywhere_ = cause; }
  /// Writes the rules for all that has been collected to the draft.
  void write();

 private:
  /// An entry of a list. `macos_only` marks a glob that srt skips on Linux.
  struct Path {
    Entry entry;
    bool macos_only;
  };

  /// The entries of `list` that hold only on macOS if `macos` is set, and otherwise those that hold
  /// on both systems.
  [[nodiscard]] Entries entries(List list, bool macos) const;
  void add_entry(List list, const Entry& entry);
  void write_reads();
  void write_writes();
  void warn_of_covered_writes();

  Draft& draft_;
  std::function<std::string(const Span&)> base_of_;
  std::array<std::vector<Path>, kLists> paths_;
  /// `credential_files_` holds the read denies from `credentials.files`, which no allow can override.
  Entries credential_files_, allowed_hosts_, denied_hosts_, denied_variables_;
  /// Further rules to write unchanged, each as its heading, items and systems.
  std::vector<std::tuple<std::string, Entries, Systems>> extras_;
  /// The setting that allows writing everywhere, if there is one.
  std::optional<Span> writable_anywhere_;
  /// The setting that turns off all rules on files, if there is one.
  std::optional<Span> files_unconfined_;
  /// Whether `allowGitConfig` lifts the built-in protection of .git/config.
  bool git_config_ = false;
  bool spares_public_keys_ = false;
  /// Whether a proxy of the user's own takes the place of the lists of hosts.
  bool has_other_proxy_ = false;
};

}  // namespace dshc::import
