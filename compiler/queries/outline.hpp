// Arranges the path rules of an effective policy as a tree, for people to read.
#pragma once

#include "compiler/files/view.hpp"

namespace dshc {

struct OutlineNode {
  /// The pattern in the syntax of the policy language, relative to the parent node if it starts at that path.
  std::string name;
  /// The rights of the paths that the pattern matches and that no child node covers.
  Rights rights{};
  /// The item that the pattern comes from, or null for a directory that is shown only to hold other nodes.
  const Item* item = nullptr;
  std::vector<OutlineNode> children{};
};

/// Returns the top-level nodes of a tree with a node for each pattern at which rights
/// change. Throws OutOfBudget.
std::vector<OutlineNode> outline(const EffectivePolicy& effective);

}  // namespace dshc
