// `dshc check`: proving that policies are complete and expose no secret.
#pragma once

#include <variant>

#include "driver/policies/choices.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct CheckRequest {
  /// Policies, other tools' files, and directories to search for policies.
  std::vector<std::string> paths;
  /// Without a mode or a system, all are checked.
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
  /// The targets whose gaps to add.
  TargetIds targets{};
  std::optional<unsigned> abi{};
  /// Whether to check again with this machine's values and files.
  bool here = false;
  /// Whether to check the repository's policies that use one of `paths` too.
  bool with_users = false;
  /// Whether a search of a directory finds other tools' files too.
  bool agents = false;
  /// What such a search leaves out, besides what dshc.yaml excludes.
  std::vector<std::string> excluded{};
  /// Whether a finding that stands for several gaps lists them all as its related places.
  bool lists_every_gap = false;
};

struct CheckedPolicy {
  std::unique_ptr<const Policy> policy;
  /// Sorted. A finding in a file that several policies use is listed for the first of them only.
  Diagnostics findings;
  /// False if the policy could not be resolved. The findings are then its errors, and its acceptances are
  /// void.
  bool resolved = false;
  /// For another tool's file, the entries of dshc.yaml that have accepted a finding, and the files that they
  /// are in.
  std::vector<ProjectAcceptance> accepted{};
  std::vector<std::shared_ptr<const Source>> project_files{};
};

struct CheckResult {
  /// kCannotAnswer if any file could not be checked, whatever the others gave.
  Status status = Status::kCannotAnswer;
  /// Each policy that was checked, and why each other file was not.
  std::vector<std::variant<CheckedPolicy, Failure>> entries{};
  /// A file of another tool's that has no policy beside it, and from which `import` could start one.
  std::optional<std::string> importable{};
};

CheckResult check(const Context& context, const CheckRequest& request);

/// What check() finds in one policy that is loaded already, in every mode and on every system.
CheckedPolicy check_loaded(const Context& context, Loaded loaded, const Values& values);

}  // namespace dshc::driver
