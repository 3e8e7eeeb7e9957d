// The path rules of a effective policy as a tree, for people to read.
#pragma once

#include "compiler/files/view.hpp"

namespace dshc {

struct OutlineNode {
  /// As the policy language writes it, from the node above if the pattern starts there.
  std::string name;
  /// Of the paths that the pattern matches and no node beneath it does.
  Rights rights{};
  /// The item that brought the pattern in; null for a directory that only holds other nodes.
  const Item* item = nullptr;
  std::vector<OutlineNode> children{};
};

/// A node for each pattern at which rights change. Throws OutOfBudget.
std::vector<OutlineNode> outline(const EffectivePolicy& effective);

}  // namespace dshc
