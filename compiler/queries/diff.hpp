// Comparing what two policies mean.
#pragma once

#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Stands in Change::axis for an acceptance of a wider gap.
inline constexpr std::string_view kAcceptAxis = "accept";

/// Something that one policy allows and the other does not.
struct Change {
  /// An axis's name; "escalation" for an `escalate`; or "accept" for an acceptance of a wider gap.
  std::string axis;
  std::string mode;
  Os os;
  std::string witness;
  /// The statements that allow it in the one policy, and those that keep it from the other.
  std::vector<Span> allowing{};
  std::vector<Span> forbidding{};
};

enum class Relation { kEquivalent, kNarrower, kWider, kIncomparable };
std::string_view name_of(Relation relation);

struct Difference {
  std::vector<Change> gained;
  std::vector<Change> lost;
  /// Some axis had more causes than are listed.
  bool truncated = false;
  /// Statements whose effect is, or goes, beyond what the relation covers, such as `setenv` and `accept`.
  std::vector<Span> added_statements;
  std::vector<Span> removed_statements;

  [[nodiscard]] Relation relation() const;
};

struct DiffOptions {
  Values values;
  Systems systems = kAllSystems;
  std::optional<std::string> mode{};
};

/// Compares the default modes, and then each name that either policy has for a mode; in a policy that lacks
/// the name, it means the default mode. Throws OutOfBudget.
Difference diff(const Policy& before, const Policy& after, const DiffOptions& options);

/// What `wider` allows and `narrower`, another mode in the same bound policy, does not; all of it is in
/// `gained`.
Difference diff_modes(const EffectivePolicy& narrower, const EffectivePolicy& wider);

}  // namespace dshc
