// How the portable wrapper gives parameters their values at launch, as `dshc run` would. The shell functions
// that this code calls are in values.sh.
#pragma once

#include <set>

#include "compiler/semantics/effective_policy.hpp"

namespace dshc::bwrap {

/// Hands out shell words for paths and text that depend on parameters, and collects the code that those words
/// need. The variable `dshc_NAME` holds the value that the caller gave to the parameter NAME.
class LaunchParameters {
 public:
  /// `own` and every other BoundPolicy given to this object must be in Layout::kAtLaunch.
  explicit LaunchParameters(const BoundPolicy& own);

  /// The shell word for a canonical path of the policy or of one of its ceilings. The root is the empty
  /// string.
  std::string path_word(const BoundPolicy& bound, std::string_view path);
  /// The word for a parameter in a `setenv`, which is valid once the mounts are planned.
  std::string text_word(const std::string& name);

  /// Code for the start of the script, which reads `-D` options and variables.
  [[nodiscard]] std::string reading() const;
  /// Code that must run before any path_word() is used.
  [[nodiscard]] const std::string& binding() const { return binding_; }

 private:
  /// The variable for a parameter's directory. A ceiling has its own, since it has its own defaults.
  std::string directory_variable(const BoundPolicy& bound, const std::string& name);

  const BoundPolicy& own_;
  std::map<std::pair<const Policy*, std::string>, std::string> variables_;
  std::string binding_;
  /// The parameters in a `setenv` that have no default.
  std::set<std::string> required_;
};

}  // namespace dshc::bwrap
