// Collects gaps: the differences between what a policy says and what a target's artifact enforces.
#pragma once

#include <functional>

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// One difference between the policy and the artifact.
struct Gap {
  Code code;
  /// Where to report the gap: the item that cannot be enforced, or the start of the policy if no single item
  /// is the cause.
  Span span;
  /// The rules whose verdict the gap affects.
  std::vector<const Rule*> rules;
  /// An example of a subject on which the artifact and the policy differ, as a user would write it.
  std::optional<std::string> witness;
  std::string message;
  /// Whether the policy's `accept` statements cover every subject of the gap.
  bool accepted = false;
  /// All the subjects of the gap, which are of this axis.
  Axis axis = Axis::kService;
  Set subjects{};
  /// If the witness is a secret, how a message names it.
  std::optional<std::string> secret{};
  /// In a gap of Gaps::merged, the place and message of each gap that it stands for.
  std::vector<Related> parts{};

  [[nodiscard]] Verdict verdict() const { return info_of(code).verdict; }
};

/// Thrown when a target cannot produce an artifact at all. Unlike a gap, a refusal cannot be accepted.
struct Refusal : Error {
  explicit Refusal(Diagnostic cause) : Error(cause.message, cause.help), error(std::move(cause)) {}

  Diagnostic error;
};

/// The gaps found while lowering one effective policy for one target.
class Gaps {
 public:
  /// Builds a gap's message from its witness or, if that has made-up names, from the pattern that it matches.
  /// Either is spelled as a user would write it.
  using Message = std::function<std::string(const std::string&)>;

  Gaps(const EffectivePolicy& effective, TargetId target) : effective_(effective), target_(target) {}

  /// Records a gap and returns true, unless `subjects` is empty. The gap counts as accepted only if the
  /// policy's `accept` statements cover all of `subjects`. `cause` is the term that cannot be enforced; if it
  /// is null, the gap is attributed to every rule of `axis` that is in scope.
  bool add(Code code, const Term* cause, Axis axis, const Set& subjects, const Message& message);
  bool add(Code code, const Term* cause, Axis axis, const Set& subjects, const std::string& message) {
    return add(code, cause, axis, subjects, [&](const std::string& /*witness*/) { return message; });
  }
  /// Records a gap in something that no axis governs, and that therefore changes no rule's verdict. Only an
  /// `accept` without `for` covers it.
  void add_for_policy(Code code, const std::string& message);
  /// Records the gaps that `find` records for `other`, which is the same policy in another layout.
  void add_in(const EffectivePolicy& other, const std::function<void(const EffectivePolicy&, Gaps&)>& find);
  /// Whether the policy accepts the gap `code` for all of `subjects`. Nothing is recorded. A target asks this
  /// when acceptance changes the artifact that it produces.
  [[nodiscard]] bool accepts(Code code, const Set& subjects, Axis axis) const;
  /// What the policy accepts of `code` on this target. The result is cached.
  [[nodiscard]] const Accepted& accepted(Code code) const;

  [[nodiscard]] const std::vector<Gap>& all() const { return gaps_; }
  /// Combines the gaps into at most two for each code, one accepted and one not, in the catalogue's order.
  /// Each takes its location from the user's own rules in preference to the standard library's. If a message
  /// leaves gaps out, it still names a secret that they put at risk.
  [[nodiscard]] std::vector<Gap> merged() const;
  /// A line of comment for each gap of merged(), such as "# Gap: late-path (at-launch, accepted)", for an
  /// artifact's header. `marker` is the character that starts a comment.
  [[nodiscard]] std::string as_comments(char marker) const;

 private:
  const EffectivePolicy& effective_;
  TargetId target_;
  std::vector<Gap> gaps_;
  mutable std::map<Code, Accepted> accepted_;
};

/// A part of the policy that withholds access: a term of a deny rule, or the exceptions of an allow rule.
struct Restriction {
  const Term* term;
  Set subjects;
};

/// All the restrictions that apply to `axis`, including those on related axes, such as
/// `deny read` for `write`.
std::vector<Restriction> restrictions(const EffectivePolicy& effective, Axis axis);

/// Records the gap `no-credential`, which every artifact has.
void add_credential_gaps(const EffectivePolicy& effective, Gaps& gaps);

/// Records the gap `environment`, for an output format that can neither filter nor set variables.
void add_environment_gap(const EffectivePolicy& effective, Gaps& gaps);

}  // namespace dshc
