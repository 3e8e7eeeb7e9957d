// An evaluator for as much of Scheme as Seatbelt profiles use, within a budget. It knows nothing of rules.
//
// A condition whose value is unknown takes both branches, and what differs between them is unknown in turn.
#pragma once

#include <deque>
#include <optional>

#include "compiler/import/sbpl/value.hpp"

namespace dshc::sbpl {

/// Every method throws Invalid for a mistake in the code, and when the budget runs out.
class Scheme {
 public:
  Scheme(const Scheme&) = delete;
  Scheme& operator=(const Scheme&) = delete;
  virtual ~Scheme() = default;

  /// Evaluates `form` at the top level.
  Value evaluate(const Value& form) { return evaluate(form, frames_.front()); }
  /// Evaluates text that is part of dshc.
  void evaluate_library(std::string_view text);
  Value apply(const Value& procedure, Arguments arguments, const Span& call);
  void define_primitive(const std::string& name, std::function<Value(Arguments, const Span&)> primitive);
  [[nodiscard]] bool is_defined(const std::string& name) const {
    return frames_.front().names.contains(name);
  }

  /// Whether two values are alike, as a boolean or as an unknown value.
  Value compare(const Value& a, const Value& b);
  /// Counts `steps` against the budget.
  void spend(std::size_t steps, const Span& span);

 protected:
  Scheme() = default;

  /// The value of a call of `name`, which has no definition.
  virtual Value call_undefined(const std::string& name, Arguments arguments, const Span& call) = 0;
  /// Runs both branches of the condition at `test`.
  virtual void run_both(const Span& test, const std::function<void()>& one,
                        const std::function<void()>& other) = 0;

 private:
  /// The result of one step: a value, or if `frame` is set, a form to evaluate there. Returning the form lets
  /// a loop that is written as recursion run in constant stack.
  struct Step {
    Value value;
    Frame* frame = nullptr;
  };
  using Branch = std::function<Step()>;

  /// Increments `depth_`, and throws Invalid if that passes its limit. `what` names the things that nest, for
  /// the message. The caller decrements `depth_` again.
  void descend(std::string_view what, const Span& span);
  Value evaluate(const Value& form, Frame& frame);
  Value finish(const Step& step) {
    return step.frame != nullptr ? evaluate(step.value, *step.frame) : step.value;
  }
  Step step(const Value& form, Frame& frame);
  std::optional<Step> special_form(const std::string& name, Arguments operands, const Span& span,
                                   Frame& frame);
  Step call(const Value& procedure, Arguments arguments, const Span& span);
  Step sequence(Arguments forms, Frame& frame);
  Step branch(const Value& test, const Span& span, const Branch& if_true, const Branch& if_false);
  Step cond(Arguments clauses, Frame& frame);
  Step connective(bool is_and, Arguments operands, Frame& frame);
  Step let(bool is_sequential, Arguments operands, const Span& span, Frame& frame);
  void define(Arguments operands, bool is_macro, Frame& frame);
  void assign(Frame& owner, const std::string& name, Value value);
  Value quasiquote(const Value& form, Frame& frame);
  Value closure(const Value& parameters, Arguments body, Frame& frame, bool is_macro = false);
  Frame& new_frame(Frame& outer, const Span& span);
  /// The innermost frame that binds `name`, or null.
  Frame* owner_of(const Value& name, Frame& frame);

  /// Frames last as long as the evaluator, so closures cannot make cycles of owners.
  std::deque<Frame> frames_{{nullptr, 0}};
  /// The frames whose Frame::age is at least this were made inside the innermost branch of an unknown
  /// condition.
  std::size_t frames_outside_branch_ = 0;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
};

/// Defines the standard procedures on strings, numbers and lists.
void add_standard_library(Scheme& scheme);

}  // namespace dshc::sbpl
