// Turns the paths that a command needs into the few that a person would write rules for.
#pragma once

#include <span>

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// The makings of one `allow` of a path.
struct Grant {
  Set subjects;
  /// As a policy spells them.
  std::string item;
  std::vector<std::string> exceptions{};
  /// Whether it is a missing directory, which `run` has to make first.
  bool needs_creating = false;
  /// What `run` cannot do for this path, or "".
  std::string caveat{};
};

inline constexpr std::size_t kMostGrants = 200;

/// `needs` are on one axis, in tree order, and not banned. No grant covers a shared directory or anything
/// banned. A need is left uncovered only if each grant for it would, or if there are kMostGrants already.
std::vector<Grant> generalise(std::span<const Need> needs, const FileView& view, const Bans& bans,
                              const Places& places);

}  // namespace dshc::driver
