// Finding policies in directories, and telling whole policies from the shared files that they `use`.
#pragma once

#include "driver/policies/loading.hpp"

namespace dshc::driver {

bool has_policy_extension(std::string_view name);

/// `path`, if it is where an agent or a sandbox keeps its settings, outside any dependency, and holds such
/// settings. For a link such as `.claude` to a directory, the settings in that. Throws SystemError.
std::vector<std::string> settings_at(const Host& host, const std::string& path);

struct PolicySearch {
  /// Whether other tools' files count too.
  bool with_settings = false;
  /// Files and directories to leave out, besides those that a dshc.yaml excludes.
  std::vector<std::string> excluded{};
  /// Whether to tell the observer of each that is left out.
  bool reports_excluded = false;
};

/// The *.dsh files beneath `path` if that is a directory, and else `path` itself, even if it is excluded.
/// Throws Failure if a directory holds none, or cannot be searched to its end: checking nothing must not
/// pass.
std::vector<std::string> policies_at(const Context& context, const std::string& path,
                                     const PolicySearch& search = {});

/// The policies that use one of the files with the real paths `identities`, or have one as a ceiling. They
/// are looked for in the git repository around `directory`, or in `directory` if there is no repository.
/// Throws Failure.
std::vector<Loaded> users_of(const Context& context, const std::set<std::string>& identities,
                             const std::string& directory);

/// The real paths of the files that the policy uses, apart from its own.
std::set<std::string> used_files(const Policy& policy);

/// Whether a finding only means that the file relies on the policy that uses it: to cover an axis, to declare
/// a name, or to settle a conflict.
bool is_incompleteness(const Diagnostic& finding);

/// Whether the file has such a finding. If another policy uses the file, it is then checked only as a part of
/// that policy.
bool is_incomplete(const Loaded& loaded);

}  // namespace dshc::driver
