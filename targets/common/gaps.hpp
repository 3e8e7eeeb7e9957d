// Where an artifact and its policy differ.
#pragma once

#include <functional>

#include "compiler/policy/catalogue.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

struct Gap {
  const Code* code;
  /// The item at fault, or the policy's start.
  Span span;
  std::vector<const Rule*> rules;
  std::optional<std::string> witness;
  std::string message;
  bool accepted;
};

/// Thrown when a target can make no artifact at all.
struct Refusal {
  Diagnostic error;
};

class Gaps {
 public:
  /// Given the witness as users spell it.
  using Message = std::function<std::string(const std::string&)>;

  Gaps(const EffectivePolicy& effective, std::string target)
      : effective_(effective), target_(std::move(target)) {}

  /// Records a gap unless `subjects` is empty, and says whether it did. `subjects` are what `accept ... for`
  /// has to cover. Without a `cause`, the gap belongs to every rule of `axis`.
  bool add(std::string_view code, const Term* cause, Axis axis, const Set& subjects, const Message& message);
  bool add(std::string_view code, const Term* cause, Axis axis, const Set& subjects,
           const std::string& message) {
    return add(code, cause, axis, subjects, [&](const std::string& /*witness*/) { return message; });
  }
  /// For a target that lowers differently once a gap is accepted.
  [[nodiscard]] bool accepts(std::string_view code, const Set& subjects, Axis axis) const;

  [[nodiscard]] const std::vector<Gap>& all() const { return gaps_; }
  /// One for each code, accepted and not, in the catalogue's order; the user's own rules speak first.
  [[nodiscard]] std::vector<Gap> merged() const;
  /// "late-path (at-launch, accepted)" for each of merged(), for an artifact's header.
  [[nodiscard]] std::vector<std::string> summary() const;

 private:
  [[nodiscard]] const Accepted& accepted(std::string_view code) const;

  const EffectivePolicy& effective_;
  std::string target_;
  std::vector<Gap> gaps_;
  mutable std::map<std::string, Accepted, std::less<>> accepted_;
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
