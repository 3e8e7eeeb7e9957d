// Shared by the portable artifacts of bwrap and Landlock, which are made without seeing a machine's files.
// They can give rights only at the paths that rules name literally. Parameters stay symbolic, and whatever
// else the rules say is recorded as a gap.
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

/// One mount or rule of an artifact, which gives or withdraws a right at and beneath `path`. A later step
/// overrides an earlier one.
struct Step {
  std::string path;
  bool grants;
};

/// Records how an artifact differs from the policy on `axis`, in Layout::kApart and in Layout::kNested.
/// `steps` give its rights in the order in which they take effect.
void add_portable_gaps(const EffectivePolicy& effective, Axis axis, const std::vector<Step>& steps,
                       Gaps& gaps);

}  // namespace dshc
