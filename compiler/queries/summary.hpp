// Short answers about an effective policy, for people to read: what it grants on an axis, and which secrets
// it lets the program reach. All of these throw OutOfBudget.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// A pattern, or the name of a set, as a statement lists it.
struct Listed {
  /// Empty for `any`.
  std::string name;
  /// The statement's exceptions, as it writes them, or "".
  std::string exceptions;
  /// Where the statement refers to it, and where it is spelled out. See Item::mention.
  Span mention;
  Span origin;
};

/// The program may do what `allowed` covers and `denied` does not.
struct AxisSummary {
  /// The items of the allows, except those that are wholly denied and those that an `any` makes needless. The
  /// widest come first, and the system's own paths last.
  std::vector<Listed> allowed{};
  /// Empty if nothing is allowed.
  std::vector<Listed> denied{};
};

/// `effective` must confine `axis`.
AxisSummary summary_of(const EffectivePolicy& effective, Axis axis);

/// The secret files, sockets, variables and services that the program can get at.
struct SecretsInReach {
  /// On purpose, by `expose`.
  std::vector<Listed> exposed{};
  std::vector<Listed> unprotected{};
};
SecretsInReach secrets_in_reach(const EffectivePolicy& effective);

/// The text of an item, less its quotes if it is a string.
std::string without_quotes(const Span& span);

/// Those of `items` that are in scope, as their statement writes them but without quotes. The members of a
/// set stand under its name.
std::vector<std::string> mentions_of(const EffectivePolicy& effective, const std::vector<Item>& items);

}  // namespace dshc
