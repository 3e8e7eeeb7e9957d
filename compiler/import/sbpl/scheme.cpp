#include "compiler/import/sbpl/scheme.hpp"

#include <utility>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

constexpr std::size_t kMostSteps = 20 * limits::kItems;
constexpr std::size_t kDeepestEvaluation = 300;

/// Whether a string with a parameter in it could be `other`. A parameter that is compared with a path is
/// taken for a directory that the profile does not name.
bool could_be(const std::string& symbolic, const std::string& other) {
  return symbolic.find(kAboveParameter) != std::string::npos && !other.empty() && !other.starts_with('/');
}

bool is_call_of(const Value& form, std::string_view name) {
  return form.kind == Value::Kind::kList && form.items().size() == 2 && form.items()[0].is_symbol(name);
}

void require_operands(Arguments operands, std::size_t least, const Span& span) {
  if (operands.size() < least) throw Invalid{span, "this form is incomplete"};
}

}  // namespace

void Scheme::spend(std::size_t steps, const Span& span) {
  if ((steps_ += steps) >= kMostSteps)
    throw Invalid{span, sformat("evaluating this passes the limit of {} steps", kMostSteps)};
}

void Scheme::descend(std::string_view what, const Span& span) {
  if (++depth_ > kDeepestEvaluation) throw Invalid{span, sformat("{} nest past the limit here", what)};
}

void Scheme::define_primitive(const std::string& name,
                              std::function<Value(Arguments, const Span&)> primitive) {
  frames_.front().names[name] = {
      .kind = Value::Kind::kProcedure,
      .procedure = std::make_shared<const Procedure>(Procedure{std::move(primitive)})};
}

void Scheme::evaluate_library(std::string_view text) {
  const Source source("library", text, true);
  for (const Datum& form : read(source)) evaluate(Value::of_datum(form));
}

Value Scheme::apply(const Value& procedure, Arguments arguments, const Span& call) {
  // A primitive may call this without passing through evaluate(), which limits the depth.
  descend("calls", call);
  Value result = finish(this->call(procedure, arguments, call));
  --depth_;
  return result;
}

Value Scheme::compare(const Value& a, const Value& b) {
  spend(1 + a.text.size() / 64, a.span);
  if (a.kind == Value::Kind::kUnknown || b.kind == Value::Kind::kUnknown) return {Value::Kind::kUnknown};
  if (a.kind != b.kind || a.number != b.number) return Value::of_boolean(false);
  if (a.kind == Value::Kind::kString && (could_be(a.text, b.text) || could_be(b.text, a.text)))
    return {Value::Kind::kUnknown};
  if (a.kind != Value::Kind::kList)
    return Value::of_boolean(a.text == b.text && a.procedure == b.procedure && a.filter == b.filter);
  Value result = Value::of_boolean(a.items().size() == b.items().size());
  for (std::size_t i = 0; !result.is_false() && i < a.items().size(); ++i) {
    if (Value same = compare(a.items()[i], b.items()[i]); same.number == 0) result = std::move(same);
  }
  return result;
}

Value Scheme::evaluate(const Value& form, Frame& frame) {
  descend("calls", form.span);
  Step next = step(form, frame);
  while (next.frame != nullptr) next = step(next.value, *next.frame);
  --depth_;
  // Give the result the span of the call, so that findings point at where the author named the path, and not
  // into the definition of a helper procedure.
  if (form.kind == Value::Kind::kList && form.span.source != nullptr) next.value.span = form.span;
  return std::move(next.value);
}

Frame* Scheme::owner_of(const Value& name, Frame& frame) {
  Frame* owner = &frame;
  for (; owner != nullptr && !owner->names.contains(name.symbol()); owner = owner->outer) spend(1, name.span);
  return owner;
}

Frame& Scheme::new_frame(Frame& outer, const Span& span) {
  constexpr std::size_t kCostOfKeeping = 16;
  spend(kCostOfKeeping, span);
  return frames_.emplace_back(Frame{&outer, frames_.size()});
}

Scheme::Step Scheme::step(const Value& form, Frame& frame) {
  spend(1 + form.text.size() / 16, form.span);
  if (form.kind == Value::Kind::kSymbol) {
    Frame* owner = owner_of(form, frame);
    const Value& value = owner != nullptr ? owner->names.at(form.text) : form;
    spend(value.text.size() / 16, form.span);
    return {value};
  }
  if (form.kind != Value::Kind::kList || form.items().empty()) return {form};
  const Value& head = form.items().front();
  const Arguments operands = form.items().subspan(1);
  if (head.kind == Value::Kind::kSymbol) {
    if (auto special = special_form(head.text, operands, form.span, frame)) return std::move(*special);
  }
  const Value procedure = evaluate(head, frame);
  if (procedure.procedure && procedure.procedure->is_macro)
    return {apply(procedure, operands, form.span), &frame};
  std::vector<Value> arguments;
  arguments.reserve(operands.size());
  for (const Value& operand : operands) arguments.push_back(evaluate(operand, frame));
  return call(procedure, arguments, form.span);
}

Scheme::Step Scheme::call(const Value& procedure, Arguments arguments, const Span& span) {
  if (procedure.kind == Value::Kind::kSymbol) return {call_undefined(procedure.text, arguments, span)};
  if (!procedure.procedure) throw Invalid{span, "this calls something that is not a procedure"};
  const Procedure& called = *procedure.procedure;
  if (called.primitive) return {called.primitive(arguments, span)};

  Frame& frame = new_frame(*called.frame, span);
  const bool takes_list = called.parameters.kind == Value::Kind::kSymbol;
  const Arguments names = takes_list ? Arguments(&called.parameters, 1) : called.parameters.items();
  const bool has_rest = takes_list || (names.size() >= 2 && names[names.size() - 2].is_symbol("."));
  const std::size_t fixed = takes_list ? 0 : has_rest ? names.size() - 2 : names.size();
  if (has_rest ? arguments.size() < fixed : arguments.size() != fixed) throw Invalid::wrong_arity(span);
  spend(4 * arguments.size(), span);
  for (std::size_t i = 0; i < fixed; ++i) frame.names[names[i].symbol()] = arguments[i];
  if (has_rest) {
    const Arguments rest = arguments.subspan(fixed);
    frame.names[names.back().symbol()] = Value::of_list({rest.begin(), rest.end()}, span);
  }
  return sequence(called.body, frame);
}

std::optional<Scheme::Step> Scheme::special_form(const std::string& name, Arguments operands,
                                                 const Span& span, Frame& frame) {
  if (name == "begin") return sequence(operands, frame);
  if (name == "cond") return cond(operands, frame);
  if (name == "and" || name == "or") return connective(name == "and", operands, frame);
  if (name == "quote" || name == "quasiquote") {
    require_operands(operands, 1, span);
    return Step{name == "quote" ? operands[0] : quasiquote(operands[0], frame)};
  }
  constexpr std::array kOthers{"if", "lambda", "define", "define-macro", "set!", "let", "let*", "letrec"};
  if (std::ranges::count(kOthers, name) == 0) return std::nullopt;
  require_operands(operands, 2, span);
  if (name == "if") {
    return branch(
        evaluate(operands[0], frame), operands[0].span,
        [&] {
          return Step{operands[1], &frame};
        },
        [&] { return sequence(operands.subspan(2), frame); });
  }
  if (name == "lambda") return Step{closure(operands[0], operands.subspan(1), frame)};
  if (name.starts_with("let")) return let(name != "let", operands, span, frame);
  if (name == "set!") {
    Frame* owner = owner_of(operands[0], frame);
    if (owner == nullptr) throw Invalid{span, "this sets a name that is not defined"};
    assign(*owner, operands[0].text, evaluate(operands[1], frame));
  } else {
    define(operands, name == "define-macro", frame);
  }
  return Step{};
}

Scheme::Step Scheme::sequence(Arguments forms, Frame& frame) {
  if (forms.empty()) return {};
  for (const Value& form : forms.first(forms.size() - 1)) evaluate(form, frame);
  return {forms.back(), &frame};
}

Scheme::Step Scheme::branch(const Value& test, const Span& span, const Branch& if_true,
                            const Branch& if_false) {
  // `cond`, `and` and `or` recurse through this function once for each operand, so limit the depth here too.
  descend("conditions", span);
  if (test.kind == Value::Kind::kSymbol && test.span == span) throw Invalid::undefined(span, test.text);
  Step result;
  if (test.kind != Value::Kind::kUnknown) {
    result = test.is_false() ? if_false() : if_true();
  } else {
    const std::size_t outside = std::exchange(frames_outside_branch_, frames_.size());
    Value other;
    run_both(
        span, [&] { result.value = finish(if_true()); }, [&] { other = finish(if_false()); });
    frames_outside_branch_ = outside;
    if (compare(result.value, other).number == 0) result.value = {Value::Kind::kUnknown, span};
  }
  --depth_;
  return result;
}

Scheme::Step Scheme::cond(Arguments clauses, Frame& frame) {
  if (clauses.empty()) return {};
  const Arguments clause = clauses.front().items();
  require_operands(clause, 1, clauses.front().span);
  const Value test = clause[0].is_symbol("else") ? Value::of_boolean(true) : evaluate(clause[0], frame);
  return branch(
      test, clause[0].span,
      [&] { return clause.size() == 1 ? Step{test} : sequence(clause.subspan(1), frame); },
      [&] { return cond(clauses.subspan(1), frame); });
}

Scheme::Step Scheme::connective(bool is_and, Arguments operands, Frame& frame) {
  if (operands.size() <= 1)
    return operands.empty() ? Step{Value::of_boolean(is_and)} : Step{operands[0], &frame};
  const Value first = evaluate(operands[0], frame);
  const Branch stop = [&] { return Step{is_and ? Value::of_boolean(false) : first}; };
  const Branch go_on = [&] { return connective(is_and, operands.subspan(1), frame); };
  return branch(first, operands[0].span, is_and ? go_on : stop, is_and ? stop : go_on);
}

Scheme::Step Scheme::let(bool is_sequential, Arguments operands, const Span& span, Frame& frame) {
  const bool is_loop = operands[0].kind == Value::Kind::kSymbol;
  Frame& inner = new_frame(frame, span);
  std::vector<Value> names;
  std::vector<Value> values;
  for (const Value& binding : operands[is_loop ? 1 : 0].items()) {
    require_operands(binding.items(), 2, binding.span);
    names.push_back(binding.items()[0]);
    values.push_back(evaluate(binding.items()[1], is_sequential ? inner : frame));
    if (!is_loop) inner.names[names.back().symbol()] = values.back();
  }
  if (!is_loop) return sequence(operands.subspan(1), inner);
  Value& loop = inner.names[operands[0].text];
  loop = closure(Value::of_list(std::move(names), span), operands.subspan(2), inner);
  return call(loop, values, span);
}

Value Scheme::closure(const Value& parameters, Arguments body, Frame& frame, bool is_macro) {
  spend(4 + body.size(), parameters.span);
  return {.kind = Value::Kind::kProcedure,
          .span = parameters.span,
          .procedure = std::make_shared<const Procedure>(
              Procedure{{}, parameters, {body.begin(), body.end()}, &frame, is_macro})};
}

void Scheme::define(Arguments operands, bool is_macro, Frame& frame) {
  const Value& target = operands[0];
  if (target.kind != Value::Kind::kList) return assign(frame, target.symbol(), evaluate(operands[1], frame));
  require_operands(target.items(), 1, target.span);
  const Value parameters = Value::of_list({target.items().begin() + 1, target.items().end()}, target.span);
  assign(frame, target.items()[0].symbol(), closure(parameters, operands.subspan(1), frame, is_macro));
}

void Scheme::assign(Frame& owner, const std::string& name, Value value) {
  const auto old = owner.names.find(name);
  const bool may_not_happen = old != owner.names.end() && owner.age < frames_outside_branch_;
  if (may_not_happen && compare(old->second, value).number == 0) value = {Value::Kind::kUnknown, value.span};
  owner.names[name] = std::move(value);
}

Value Scheme::quasiquote(const Value& form, Frame& frame) {
  if (form.kind != Value::Kind::kList) return form;
  if (is_call_of(form, "unquote")) return evaluate(form.items()[1], frame);
  descend("calls", form.span);
  std::vector<Value> items;
  for (const Value& item : form.items()) {
    const Value part = is_call_of(item, "unquote-splicing")
                           ? evaluate(item.items()[1], frame)
                           : Value::of_list({quasiquote(item, frame)}, item.span);
    for (const Value& each : part.items()) {
      spend(2 + each.text.size() / 16, form.span);
      items.push_back(each);
    }
  }
  --depth_;
  return Value::of_list(std::move(items), form.span);
}

}  // namespace dshc::sbpl
