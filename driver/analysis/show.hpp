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

/// A policy that has resolved and stays within its ceilings, so that it really grants what its rules say.
struct Shown {
  Loaded loaded;
  /// What a reader has to know about how far dshc can follow another tool's file.
  std::vector<std::string> caveats;
  /// The system and the mode that the user has chosen, or the defaults.
  Os os;
  std::size_t mode;
};

/// Tells the observer the caveats. Nothing if the policy does not resolve or exceeds its ceiling; the
/// observer has then been told why.
std::optional<Shown> load_to_show(const Context& context, const ShowRequest& request);

struct Overview {
  /// The other members point into this.
  std::unique_ptr<const Policy> policy;
  EffectivePolicy effective;
  /// Empty for an unconfined mode.
  std::vector<OutlineNode> paths;
};

/// Nothing if load_to_show() gives nothing, or a search runs out of budget. The observer has then been told
/// why.
std::optional<Overview> show(const Context& context, const ShowRequest& request);

}  // namespace dshc::driver
