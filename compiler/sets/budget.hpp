// Bounds the work that dshc does on one file.
//
// Many comparisons are between every pair of a file's rules, so a file within the limits on size could still
// take hours. Each task on a file (importing, checking, lowering or comparing it) therefore runs under a
// WorkBudget, and the operations on patterns and sets, in which its time goes, call spend(). Work is counted
// rather than timed, so that the result is the same on every machine.
#pragma once

#include <cstddef>

#include "grammar/diagnostics/source.hpp"
#include "grammar/support/error.hpp"
#include "grammar/support/limits.hpp"

namespace dshc {

/// Thrown when a WorkBudget, or the smaller budget of a single question, runs out, so that the answer is
/// unknown. This is an exception rather than a return value so that no caller can mistake it for a proof that
/// a set is empty.
class OutOfBudget : public Error {
 public:
  OutOfBudget(std::string message, std::string help, Span culprit = {})
      : Error(std::move(message), std::move(help)), culprit_(culprit) {}
  /// The origin of the pattern that is most to blame. Its `source` is null if there is no such pattern.
  [[nodiscard]] const Span& culprit() const { return culprit_; }

 private:
  Span culprit_;
};

/// Limits the work of the calling thread for as long as it lives. A budget that is made while another is in
/// force draws on that one too.
class WorkBudget {
 public:
  explicit WorkBudget(std::size_t steps = limits::kSteps);
  ~WorkBudget();
  WorkBudget(const WorkBudget&) = delete;
  WorkBudget& operator=(const WorkBudget&) = delete;

 private:
  /// What the enclosing budget has left, beyond the steps that this one took from it.
  std::size_t reserve_;
};

/// Counts work against the calling thread's budget, if it has one, and throws OutOfBudget once that has run
/// out. A step is about a nanosecond on the machine of docs/performance.md. Memory that stays in use counts
/// as four steps for each byte, which makes the budget a bound on memory too.
void spend(std::size_t steps);

/// Whether the calling thread's innermost WorkBudget has run out. After an OutOfBudget, this tells that cause
/// from the limit on a single question.
bool is_out_of_work();

}  // namespace dshc
