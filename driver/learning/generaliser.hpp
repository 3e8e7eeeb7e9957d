// Turns the paths that a command needs into the few that a person would write rules for.
#pragma once

#include <span>

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// The parts of one proposed `allow` of a path.
struct Grant {
  Set subjects;
  /// As a policy spells them.
  std::string item;
  std::vector<std::string> exceptions{};
  /// The item of a missing directory that `run` has to make first, or "".
  std::string created{};
  /// What `run` cannot do for this path, or "".
  std::string caveat{};

  [[nodiscard]] std::string statement(Axis axis) const;
};

struct GrantContext {
  const FileView& view;
  const Bans& bans;
  const Places& places;
  /// The statements that have been tried already, and so are no use.
  const std::set<std::string>& tried;
};

/// Returns grants that cover `needs`, which are on one axis, in tree order, and not banned. No grant covers a
/// shared directory or anything banned. A need is left uncovered only if every grant for it would, or if
/// there are `most` grants already.
std::vector<Grant> generalise(std::span<const Need> needs, const GrantContext& context, std::size_t most);

}  // namespace dshc::driver
