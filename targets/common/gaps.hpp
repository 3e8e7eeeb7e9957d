// Where an artifact and its policy differ.
#pragma once

#include <functional>

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

struct Gap {
  Code code;
  /// The item at fault, or the policy's start.
  Span span;
  std::vector<const Rule*> rules;
  std::optional<std::string> witness;
  std::string message;
  bool accepted = false;

  [[nodiscard]] Verdict verdict() const { return info_of(code).verdict; }
};

/// Thrown when a target can make no artifact at all.
struct Refusal : Error {
  explicit Refusal(Diagnostic cause) : Error(cause.message, cause.help), error(std::move(cause)) {}

  Diagnostic error;
};

class Gaps {
 public:
  /// Given the witness as users spell it.
  using Message = std::function<std::string(const std::string&)>;

  Gaps(const EffectivePolicy& effective, TargetId target) : effective_(effective), target_(target) {}

  /// Records a gap unless `subjects` is empty, and says whether it did. `subjects` are what `accept ... for`
  /// has to cover. Without a `cause`, the gap belongs to every rule of `axis`.
  bool add(Code code, const Term* cause, Axis axis, const Set& subjects, const Message& message);
  bool add(Code code, const Term* cause, Axis axis, const Set& subjects, const std::string& message) {
    return add(code, cause, axis, subjects, [&](const std::string& /*witness*/) { return message; });
  }
  /// For a target that lowers differently once a gap is accepted.
  [[nodiscard]] bool accepts(Code code, const Set& subjects, Axis axis) const;

  [[nodiscard]] const std::vector<Gap>& all() const { return gaps_; }
  /// One for each code, accepted and not, in the catalogue's order; the user's own rules speak first.
  [[nodiscard]] std::vector<Gap> merged() const;
  /// "late-path (at-launch, accepted)" for each of merged(), for an artifact's header.
  [[nodiscard]] std::vector<std::string> summary() const;

 private:
  [[nodiscard]] const Accepted& accepted(Code code) const;

  const EffectivePolicy& effective_;
  TargetId target_;
  std::vector<Gap> gaps_;
  mutable std::map<Code, Accepted> accepted_;
};

/// Something that takes subjects away: a deny's term, or an allow's exceptions.
struct Restriction {
  const Term* term;
  Set subjects;
};

/// Everything that takes subjects of `axis` away.
std::vector<Restriction> restrictions(const EffectivePolicy& effective, Axis axis);

/// The gap `environment`, for formats that cannot filter variables.
void add_environment_gap(const EffectivePolicy& effective, Gaps& gaps);

}  // namespace dshc
