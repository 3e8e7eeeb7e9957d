// Reads git's configuration files, as far as dshc has to know where git finds code and settings.
#pragma once

#include "compiler/host/file_system.hpp"

namespace dshc::git {

struct Setting {
  /// `section.name` in lower case.
  std::string key;
  /// The quoted part of `[section "subsection"]`, or "".
  std::string subsection;
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// The settings of one file, in order. A line that is neither a section's header nor a setting is skipped.
std::vector<Setting> parse_config(std::string_view text);

/// The last value of `key` in the configuration file at `path`, without its includes; "" if there is none.
std::string own_value(const FileSystem& files, const std::string& path, std::string_view key);

/// A file that `include.path` or `includeIf.CONDITION.path` names. It need not exist.
struct Include {
  std::string path;
  std::string included_by;
  /// Empty for an `include`, unless the including file has a condition itself.
  std::string condition;
};

/// Some configuration files together with all that they include, whether or not its condition holds.
class Configuration {
 public:
  /// `home` is what `~` stands for.
  Configuration(const FileSystem& files, std::string home) : files_(&files), home_(std::move(home)) {}

  /// Adds the system's and the user's files, and the settings in the caller's variables.
  void add_global();
  /// Adds the file at the absolute `path`, if it can be read. Throws Failure if it passes a limit.
  void add(const std::string& path) { add(path, "", 0); }

  [[nodiscard]] const std::vector<Include>& includes() const { return includes_; }
  /// Every value that `key` is given.
  [[nodiscard]] std::vector<std::string> values(std::string_view key) const;
  /// The absolute paths that some version of git takes a setting's `value` for. They may still hold links and
  /// `..`, and a relative value starts at `directory`. Throws Failure if dshc cannot expand the value.
  [[nodiscard]] std::vector<std::string> paths_from(std::string_view directory, std::string_view value) const;
  /// The program that a shell would start for the `command` in `core.fsmonitor`, without quotes. Throws
  /// Failure if its name needs any expansion but that of a leading variable whose value dshc knows.
  [[nodiscard]] std::string program_of(std::string_view command, const std::string& git_directory) const;
  /// Throws Failure if git may follow an include in `git_directory` whose path dshc cannot expand.
  void require_includes_placed(const std::string& git_directory) const;
  /// Whether git may follow the include in the repository `git_directory`. Only `gitdir:` is evaluated.
  [[nodiscard]] bool may_apply(const Include& include, const std::string& git_directory) const;

 private:
  void add(const std::string& path, const std::string& condition, int depth);
  /// `path` is the file that the setting stands in.
  void add_setting(Setting setting, const std::string& path, const std::string& condition, int depth);
  /// Records the include and adds its file, unless it is known already.
  void add_include(Include include, int depth);
  /// `value` as an absolute path, with `~`, `~user` and `%(prefix)` expanded. Nothing for a user whose home
  /// is not known, or for a path in git's own installation.
  [[nodiscard]] std::optional<std::string> expanded(std::string_view directory, std::string_view value) const;
  /// paths_from(), but with an empty list in place of its Failure.
  [[nodiscard]] std::vector<std::string> known_paths_from(std::string_view directory,
                                                          std::string_view value) const;

  const FileSystem* files_;
  std::string home_;
  std::vector<Setting> settings_;
  std::vector<Include> includes_;
  /// The includes whose paths cannot be expanded, and so are still as written.
  std::vector<Include> unplaced_;
  /// How many settings have named a file.
  std::size_t paths_ = 0;
};

}  // namespace dshc::git
