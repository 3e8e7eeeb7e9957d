// Reading the policy that a request names. Every command loads its policies through PolicyLoader.
#pragma once

#include "compiler/import/files.hpp"
#include "compiler/resolve/load.hpp"
#include "driver/context.hpp"
#include "driver/policies/project.hpp"

namespace dshc::driver {

struct Loaded {
  /// Never null once loaded. It is kept at a fixed address, since bound policies refer to it.
  std::unique_ptr<const Policy> policy;
  /// If there are any, the policy must not be checked or lowered, and serves only to render them.
  Diagnostics errors;
};

/// Loads policies under the ceilings and the module path that dshc.yaml files and DSHC_PATH give them. It
/// reads each dshc.yaml once.
///
/// docs/teams.md says which of those files govern a policy, under "For an organisation".
class PolicyLoader {
 public:
  explicit PolicyLoader(const Host& host) : host_(host) {}

  /// Reads a project file of any name, which then governs the policies that it lists. Throws Failure.
  const Project& adopt(const std::string& path);

  /// Loads text that has been read already, and takes it for a policy whatever it looks like.
  Loaded load_text(const Input& input);
  /// The same, but for another tool's file this throws a Failure that points to `dshc import`.
  Loaded load(const Input& input);
  /// `path` may also be a pipe, or "-" for standard input.
  Loaded load(const std::string& path);
  /// Loads a policy or imports another tool's file. The tool is the one named by `from`, or else the one
  /// whose file this looks like. A file named *.dsh is always a policy. The loader supplies the host of
  /// `surroundings`.
  Loaded load_any(const std::string& path, const std::optional<std::string>& from,
                  import::Surroundings surroundings = {});

  /// The dshc.yaml files in and above the directory of the file `path`.
  std::vector<const Project*> projects_over(const std::string& path);

 private:
  const Project& project_at(const std::string& path);
  std::vector<const Project*> governing(const Input& input);
  void add_ceiling(const ProjectPolicy& entry, const ModulePath& module_path, Policy& policy,
                   Diagnostics& errors) const;

  const Host& host_;
  /// By the real path of the file's directory, and its name.
  std::map<std::string, Project> projects_;
  std::vector<const Project*> adopted_;
};

/// Reports the errors to the observer, and says whether there were none.
bool resolved_or_reported(const Context& context, const Loaded& loaded);

/// The names of the user's files that make up the policy and its ceilings.
std::vector<std::string> files_of(const Policy& policy);

}  // namespace dshc::driver
