// Compares two policies by what they allow rather than by their text.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Stands in Change::axis for an acceptance that lets a sandbox allow more.
inline constexpr std::string_view kAcceptAxis = "accept";

/// Something that one policy allows and the other does not.
struct Change {
  /// An axis's name; "escalation" for an `escalate`; "credential"; "accept" for an acceptance of a wider
  /// gap; or, for an agent's settings, "tool" or "escape".
  std::string axis;
  std::string mode;
  Os os;
  std::string witness;
  /// The statements that allow the witness in the policy that allows it.
  std::vector<Span> allowing{};
  /// The statements that withhold the witness in the other policy.
  std::vector<Span> forbidding{};
};

/// How the later policy compares with the earlier one. Incomparable means that it both gains and loses.
enum class Relation { kEquivalent, kNarrower, kWider, kIncomparable };
std::string_view name_of(Relation relation);

/// The result of a comparison: `gained` is allowed only by the later policy, and `lost` only by the earlier.
struct Difference {
  std::vector<Change> gained;
  std::vector<Change> lost;
  /// Set if some axis had more causes of change than are listed.
  bool truncated = false;
  /// The added and removed statements that have effects which relation() does not fully account for, such as
  /// `setenv` and `accept`. They are compared by their text.
  std::vector<Span> added_statements;
  std::vector<Span> removed_statements;

  [[nodiscard]] Relation relation() const;
};

struct DiffOptions {
  Values values;
  Systems systems = kAllSystems;
  std::optional<std::string> mode{};
  /// The values for the earlier policy, if they are not `values`.
  std::optional<Values> old_values{};
  /// In place of `mode`: the index of one mode of the earlier policy and of one of the later, for comparing
  /// two artifacts, each of which holds one mode. No escalation is then compared.
  std::optional<std::pair<std::size_t, std::size_t>> modes{};
};

/// Compares the two default modes, and the modes of each name that either policy declares. A policy that has
/// no mode of some name is represented by its default mode. Throws OutOfBudget.
Difference diff(const Policy& before, const Policy& after, const DiffOptions& options);

/// Difference::gained alone.
std::vector<Change> gains(const Policy& before, const Policy& after, const DiffOptions& options);

/// Calls `visit` with each pair of effective policies that diff() compares on a system that both are meant
/// for.
void for_each_counterpart(
    const Policy& before, const Policy& after, const DiffOptions& options,
    const std::function<void(const EffectivePolicy& before, const EffectivePolicy& after)>& visit);

/// Compares two modes of the same bound policy in one direction: `gained` lists what `wider` allows and
/// `narrower` does not, and `lost` is left empty.
Difference diff_modes(const EffectivePolicy& narrower, const EffectivePolicy& wider);

}  // namespace dshc
