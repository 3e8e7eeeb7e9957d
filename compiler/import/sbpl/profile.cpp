#include "compiler/import/sbpl/profile.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/import/sbpl/preludes.hpp"
#include "compiler/import/sbpl/scheme.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

bool has_same_effect(const Rule& a, const Rule& b) {
  return a.allows == b.allows && a.operations == b.operations && a.only_if == b.only_if &&
         std::ranges::equal(a.filters, b.filters, is_same_filter) && a.leaves_sandbox() == b.leaves_sandbox();
}

bool is_version(const Datum& form) { return !form.items.empty() && form.items[0].text == "version"; }

/// Adds Seatbelt's own forms to Scheme, and collects the rules that they make.
class Interpreter : public Scheme {
 public:
  /// `is_strict` selects the checks of read_profile(). A parameter without a value is then not set.
  Interpreter(const Launch& launch, bool is_strict) : launch_(launch), is_strict_(is_strict) {
    add_standard_library(*this);
    for (const bool allows : {true, false}) {
      define_primitive(allows ? "allow" : "deny", [this, allows](Arguments given, const Span& call) {
        rules_.push_back(rule(allows, given, call));
        return Value{};
      });
    }
    for (const char* name :
         {"debug", "trace", "display", "newline", "disable-full-symbolication", "disable-callouts"})
      define_primitive(name, [](Arguments /*given*/, const Span& /*call*/) { return Value{}; });
    define_unary("version", [](const Value& number, const Span& call) {
      if (number.integer() != 1) throw Invalid{call, "dshc knows only `(version 1)`, and later ones differ"};
      return Value{};
    });
    define_unary("param",
                 [this](const Value& name, const Span& call) { return parameter(name.string(), call); });
    define_unary("import",
                 [this](const Value& name, const Span& call) { return import(name.string(), call); });
    define_unary("defined?", [this](const Value& name, const Span& /*call*/) {
      if (find_operation(name.symbol()) != nullptr || is_defined(name.text)) return Value::of_boolean(true);
      // It may be an operation or a filter of a later macOS.
      tested_names_.insert(name.text);
      const bool may_be_apples = !is_strict_ && name.text.find('-') != std::string::npos;
      return may_be_apples ? Value{Value::Kind::kUnknown} : Value::of_boolean(false);
    });
    define_unary("regex-quote", [this](const Value& text, const Span& /*call*/) {
      if (text.kind == Value::Kind::kUnknown) return text;
      spend(text.string().size() / 8, text.span);
      return Value::of_string(regex_quoted(text.string()));
    });
    define_primitive("call-with-filter", [this](Arguments given, const Span& call) {
      if (given.size() != 2) throw Invalid::wrong_arity(call);
      return limit_rules(given[0], given[1], call);
    });
    evaluate_library("(define getenv param)");
    evaluate_library("(define-macro (with-filter f . body) `(call-with-filter ,f (lambda () ,@body)))");
  }

  Profile read_all(const Source& source) {
    const std::vector<Datum> forms = read(source);
    is_fragment_ = std::ranges::none_of(forms, is_version);
    if (forms.empty() || (is_strict_ && !is_version(forms[0])))
      throw Invalid{{&source}, "a profile starts with `(version 1)`"};
    if (is_fragment_) evaluate_library(kUsualHelpers);
    run_all(forms);
    if (!unused_calls_.empty()) {
      const Filter& call = *std::ranges::min(unused_calls_, {}, [](const auto& each) { return each->span; });
      throw Invalid::undefined(call.span, call.name);
    }
    return {std::move(rules_), is_fragment_};
  }

 private:
  void define_unary(const std::string& name, const std::function<Value(const Value&, const Span&)>& compute) {
    define_primitive(name, [compute](Arguments given, const Span& call) {
      if (given.size() != 1) throw Invalid::wrong_arity(call);
      return compute(given[0], call);
    });
  }

  void run_all(const std::vector<Datum>& forms) {
    for (const Datum& form : forms) {
      statement_ = form.span;
      try {
        if (form.kind == Datum::Kind::kSymbol && !is_defined(form.text))
          throw Invalid::undefined(form.span, form.text);
        const Value result = evaluate(Value::of_datum(form));
        if (result.filter && !unused_calls_.contains(result.filter))
          throw Invalid{form.span, "this filter belongs to no rule"};
      } catch (Invalid& invalid) {
        invalid.span = placed(invalid.span);
        throw;
      }
    }
  }

  /// `span`, or for code of the built-in library, the statement that has called it.
  [[nodiscard]] Span placed(const Span& span) const { return span.source != nullptr ? span : statement_; }

  [[nodiscard]] Value parameter(const std::string& name, const Span& call) const {
    const auto value = launch_.value_of(name, placed(call));
    return value        ? Value::of_string(*value)
           : is_strict_ ? Value::of_boolean(false)
                        : Value{Value::Kind::kUnknown};
  }

  Value import(const std::string& name, const Span& call) {
    if (is_strict_) throw Invalid{call, "this form is not understood"};
    if (const Source* file = is_apple_profile(name) ? nullptr : launch_.open(name, placed(call))) {
      const Span statement = statement_;
      spend(file->text().size(), call);
      if (!importing_.insert(file).second) throw Invalid{call, "this file imports itself"};
      run_all(read(*file));
      importing_.erase(file);
      statement_ = statement;
      return {};
    }
    if (!is_apple_profile(name)) throw Invalid{call, sformat("`{}` cannot be found here", abbreviated(name))};
    has_apples_base_ = true;
    return add_uncertain_rules(kApplesBase, call);
  }

  /// Adds the rules of `text`, which approximates what `call` does, and marks each as possibly not in force.
  Value add_uncertain_rules(std::string_view text, const Span& call) {
    const std::size_t first = rules_.size();
    spend(text.size(), call);
    evaluate_library(text);
    for (std::size_t i = first; i < rules_.size(); ++i) rules_[i].only_if = placed(call);
    return {};
  }

  /// Calls `body`, and limits the rules that it makes to what `limit` matches.
  Value limit_rules(const Value& limit, const Value& body, const Span& call) {
    const std::size_t first = rules_.size();
    const Filter outer = take_filter(limit, call);
    apply(body, {}, call);
    for (std::size_t i = first; i < rules_.size(); ++i) {
      Filter both{"require-all", rules_[i].span, {}, {outer}};
      if (!rules_[i].filters.empty())
        both.filters.push_back({"require-any", both.span, {}, rules_[i].filters});
      pay_for_copy(both, 0);
      rules_[i].filters = {std::move(both)};
    }
    return {};
  }

  /// Rules that both branches start or end with are certain. The others depend on the condition.
  void run_both(const Span& test, const std::function<void()>& one,
                const std::function<void()>& other) override {
    std::vector<Rule> before = std::exchange(rules_, {});
    one();
    std::vector<Rule> first = std::exchange(rules_, {});
    other();
    std::vector<Rule> second = std::exchange(rules_, std::move(before));
    const auto starts = std::ranges::mismatch(first, second, has_same_effect);
    const auto ends = std::mismatch(first.rbegin(), std::make_reverse_iterator(starts.in1), second.rbegin(),
                                    std::make_reverse_iterator(starts.in2), has_same_effect);
    const auto doubt = [&](Rule& rule) { rule.only_if = placed(test); };
    std::for_each(starts.in1, ends.first.base(), doubt);
    std::for_each(starts.in2, ends.second.base(), doubt);
    std::move(first.begin(), ends.first.base(), std::back_inserter(rules_));
    std::move(starts.in2, second.end(), std::back_inserter(rules_));
  }

  /// Any call of an undefined name makes a filter. If no rule takes it, it was a call of a missing procedure.
  Value call_undefined(const std::string& name, Arguments arguments, const Span& call) override {
    if ((has_apples_base_ || is_fragment_) && (name == "system-network" || name == "system-graphics"))
      return add_uncertain_rules(kApplesHelpers, call);
    Filter result{canonical_filter_name(name), placed(call)};
    const bool is_logical = name == "require-all" || name == "require-any" || name == "require-not";
    const bool is_known = is_logical || is_known_filter(result.name);
    if ((is_known && arguments.empty()) || (name == "require-not" && arguments.size() != 1))
      throw Invalid{call, "this filter is malformed"};
    for (const Value& argument : arguments) {
      if (is_logical || argument.filter) {
        result.filters.push_back(take_filter(argument, call));
      } else if (!result.arguments.empty() && result.arguments[0] == "unix-socket") {
        result.filters.push_back({"literal", result.span, {argument.string()}});
      } else if (auto text = argument_text(result.name, argument)) {
        result.arguments.push_back(std::move(*text));
      } else if (name != "with") {
        return {Value::Kind::kUnknown, call};
      }
    }
    if (is_known && !is_logical && result.arguments.empty()) throw Invalid{call, "this filter is malformed"};
    check_arguments(result);
    const auto filter = std::make_shared<const Filter>(std::move(result));
    if (!is_known) unused_calls_.insert(filter);
    return {.kind = Value::Kind::kFilter, .span = call, .filter = filter};
  }

  /// The text of a filter's argument, or nothing if it is unknown. In a fragment, a name that is not defined
  /// is taken for a parameter.
  [[nodiscard]] std::optional<std::string> argument_text(const std::string& filter,
                                                         const Value& argument) const {
    const bool needs_string = filter == "literal" || filter == "subpath" || filter == "prefix" ||
                              filter == "regex" || filter.starts_with("global-name");
    if (argument.kind == Value::Kind::kUnknown) return std::nullopt;
    if (argument.kind == Value::Kind::kSymbol && needs_string && is_fragment_)
      return launch_.value_of(argument.text, placed(argument.span));
    if (argument.is_false()) throw Invalid{argument.span, "this parameter has no value"};
    return needs_string ? argument.string() : argument.text;
  }

  /// Counts a copy of `filter` against the budget, and enforces the limit on how deeply filters nest.
  void pay_for_copy(const Filter& filter, std::size_t depth) {
    if (depth > limits::kDepth)
      throw Invalid{filter.span, sformat("filters nest past the limit of {} levels here", limits::kDepth)};
    spend(2, filter.span);
    for (const std::string& argument : filter.arguments) spend(argument.size() / 64, filter.span);
    for (const Filter& inner : filter.filters) pay_for_copy(inner, depth + 1);
  }

  /// The filter that `value` is, for use in a rule or in another filter.
  Filter take_filter(const Value& value, const Span& user) {
    if (value.kind == Value::Kind::kUnknown) return {kUnknownFilter, placed(value.span)};
    if (value.kind == Value::Kind::kSymbol) throw Invalid::undefined(value.span, value.text);
    if (!value.filter) throw Invalid{value.span.source != nullptr ? value.span : user, "expected a filter"};
    unused_calls_.erase(value.filter);
    pay_for_copy(*value.filter, 0);
    Filter filter = *value.filter;
    filter.span = placed(value.span);
    return filter;
  }

  Rule rule(bool allows, Arguments given, const Span& call) {
    Rule result{placed(call), allows};
    for (const Value& item : given) {
      if (item.kind != Value::Kind::kSymbol) {
        Filter filter = take_filter(item, call);
        (filter.name == "with" ? result.modifiers : result.filters).push_back(std::move(filter));
      } else if (const Operation* operation = find_operation(item.text)) {
        result.operations.push_back(operation);
      } else if (!is_strict_ && (is_of_no_axis(item.text) || tested_names_.contains(item.text))) {
        // Represent the unknown operation by `signal`, a known operation that no axis governs either.
        result.operations.push_back(find_operation("signal"));
      } else {
        throw Invalid{item.span, sformat("unknown operation `{}`", abbreviated(item.text))};
      }
    }
    if (result.operations.empty()) throw Invalid{call, "this rule names no operation"};
    if ((filters_ += 1 + result.filters.size()) > limits::kItems)
      throw Invalid{call, sformat("more than the limit of {} filters", limits::kItems)};
    for (const Filter& filter : result.filters) {
      if (is_strict_) require_fit(filter, result.operations);
    }
    return result;
  }

  const Launch& launch_;
  bool is_strict_;
  bool is_fragment_ = false;
  bool has_apples_base_ = false;
  /// The top-level form that is being evaluated.
  Span statement_;
  std::set<const Source*> importing_;
  std::vector<Rule> rules_;
  std::set<std::shared_ptr<const Filter>> unused_calls_;
  /// The unknown names that `defined?` has been asked about.
  std::set<std::string> tested_names_;
  std::size_t filters_ = 0;
};

}  // namespace

bool Rule::leaves_sandbox() const {
  return allows && std::ranges::any_of(modifiers, [](const Filter& modifier) {
           return !modifier.arguments.empty() &&
                  (modifier.arguments[0] == "no-sandbox" || modifier.arguments[0] == "no-profile");
         });
}

std::string regex_quoted(std::string_view text) {
  std::string quoted;
  for (const char c : text) {
    if (std::string_view("$()*+.?[\\]^{|}").find(c) != std::string_view::npos) quoted += '\\';
    quoted += c;
  }
  return quoted;
}

std::vector<Rule> read_profile(const Source& source, const std::map<std::string, std::string>& parameters) {
  const auto value_of = [&](const std::string& name, const Span& /*span*/) {
    return parameters.contains(name) ? std::optional(parameters.at(name)) : std::nullopt;
  };
  const Launch launch{value_of, {}};
  return Interpreter(launch, true).read_all(source).rules;
}

Profile read_hand_written(const Source& source, const Launch& launch) {
  return Interpreter(launch, false).read_all(source);
}

}  // namespace dshc::sbpl
