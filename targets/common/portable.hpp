// What bwrap's options and Landlock's rules can say of a policy's paths without a machine: the rights at each
// path that a rule names literally. Parameters stay symbolic, and the rest is recorded as gaps.
#pragma once

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

struct NamedPath {
  /// Canonical, in Layout::kApart.
  std::string path;
  Rights rights;
};

/// The literal paths in the policy's path rules. A directory comes before what lies beneath it in either
/// layout.
std::vector<NamedPath> named_paths(const EffectivePolicy& effective);

/// `path` with `${NAME}` for its parameter, and `$$` for a dollar sign.
std::string symbolic_path(const BoundPolicy& bound, std::string_view path);

/// From here on, everything at and beneath `path` has or lacks a right.
struct Step {
  std::string path;
  bool grants;
};

/// Records how an artifact differs from the policy on `axis`, if `steps` give its rights in the order in
/// which they take effect. Both layouts count.
void add_portable_gaps(const EffectivePolicy& effective, Axis axis, const std::vector<Step>& steps,
                       Gaps& gaps);

}  // namespace dshc
