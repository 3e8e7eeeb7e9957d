// `dshc show`: what one mode of a policy allows, as an outline.
#pragma once

#include "compiler/queries/outline.hpp"
#include "driver/policies/choices.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct ShowRequest {
  /// A policy, or another tool's file.
  std::string path;
  Choices choices{};
  /// See PolicyLoader::load_any.
  std::optional<std::string> from{};
};

struct Overview {
  /// The other members point into this.
  std::unique_ptr<const Policy> policy;
  EffectivePolicy effective;
  /// Empty for an unconfined mode.
  std::vector<OutlineNode> paths;
};

/// Nothing if the policy does not resolve, exceeds its ceiling, or runs out of budget. The observer has then
/// been told why.
std::optional<Overview> show(const Context& context, const ShowRequest& request);

}  // namespace dshc::driver
