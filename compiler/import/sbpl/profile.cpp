#include "compiler/import/sbpl/profile.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "compiler/import/sbpl/scheme.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

/// Each known filter, with the prefixes of the names of the operations that it may be used with.
constexpr std::array<std::pair<std::string_view, std::string_view>, 25> kFilters{{
    {"literal", "file process-exec network"},
    {"subpath", "file process-exec network"},
    {"prefix", "file process-exec network"},
    {"regex", "file process-exec network"},
    {"path-ancestors", "file process-exec network"},
    {"vnode-type", "file process-exec"},
    {"extension", "file"},
    {"ioctl-command", "file-ioctl"},
    {"fcntl-command", "system-fcntl"},
    {"global-name", "mach"},
    {"global-name-prefix", "mach"},
    {"global-name-regex", "mach"},
    {"local-name", "mach"},
    {"ipc-posix-name", "ipc"},
    {"ipc-posix-name-prefix", "ipc"},
    {"target", "signal process"},
    {"local", "network"},
    {"remote", "network"},
    {"control-name", "network"},
    {"socket-domain", "system-socket network"},
    {"socket-protocol", "system-socket network"},
    {"sysctl-name", "sysctl"},
    {"sysctl-name-prefix", "sysctl"},
    {"sysctl-name-regex", "sysctl"},
    {"iokit-registry-entry-class", "iokit"},
}};

/// Stands in for Apple's base profiles, whose text is private and changes: what they may allow on an axis.
constexpr std::string_view kApplesBase = R"(
(allow file-read* (literal "/") (subpath "/System") (subpath "/usr/lib") (subpath "/usr/share") (subpath "/dev")
  (subpath "/Library/Apple") (subpath "/Library/Filesystems") (subpath "/Library/Preferences")
  (subpath "/private/var/db") (regex #"^/private/etc/[^/]*$"))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow network-outbound (literal "/private/var/run/syslog") (literal "/private/var/run/asl_input"))
(allow mach-lookup (global-name-prefix "com.apple.system.") (global-name-prefix "com.apple.logd")
  (global-name-prefix "com.apple.cfprefsd.") (global-name-prefix "com.apple.trustd"))
)";

/// The same for the helpers that those profiles define. They open system services, but no host and no file of
/// the user's.
constexpr std::string_view kApplesHelpers = R"sb(
(allow mach-lookup (global-name-regex #"^com\.apple\.(network|ne|dnssd|u?symptoms|cfnetwork|SystemConfiguration|AppSSO)")
  (global-name-regex #"^com\.apple\.(cvms|gpu|CARenderServer|CoreDisplay|windowserver|MTL)"))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
)sb";

/// The helpers that fragments usually expect from the part before them.
constexpr std::string_view kUsualHelpers = R"(
(define (home-subpath rest) (subpath (string-append (param "HOME") rest)))
(define (home-literal rest) (literal (string-append (param "HOME") rest)))
(define (home-prefix rest) (prefix (string-append (param "HOME") rest)))
(define (home-regex rest) (regex (string-append "^" (regex-quote (param "HOME")) rest)))
)";

bool is_apple_profile(const std::string& name) {
  static const RE2 kNames(R"((/System/Library/Sandbox/Profiles/|/usr/share/sandbox/)?)"
                          R"((system|bsd|dyld-support|com\.apple\.corefoundation)\.sb)");
  return RE2::FullMatch(name, kNames);
}

std::string canonical_filter_name(const std::string& name) {
  const std::map<std::string, std::string> aliases{
      {"path", "literal"},     {"path-literal", "literal"}, {"path-subpath", "subpath"},
      {"path-regex", "regex"}, {"path-prefix", "prefix"},   {"from", "local"},
      {"to", "remote"}};
  return aliases.contains(name) ? aliases.at(name) : name;
}

bool is_same_filter(const Filter& a, const Filter& b) {
  return a.name == b.name && a.name != kUnknownFilter && a.arguments == b.arguments &&
         std::ranges::equal(a.filters, b.filters, is_same_filter);
}

bool has_same_effect(const Rule& a, const Rule& b) {
  return a.allows == b.allows && a.operations == b.operations && a.only_if == b.only_if &&
         std::ranges::equal(a.filters, b.filters, is_same_filter);
}

bool is_version(const Datum& form) { return !form.items.empty() && form.items[0].text == "version"; }

/// Throws Invalid unless `filter`, and each filter in it, is known and can be used with the rule's
/// operations.
void require_fit(const Filter& filter, const Rule& rule) {
  for (const Filter& inner : filter.filters) require_fit(inner, rule);
  if (filter.name.starts_with("require-")) return;
  const auto known = std::ranges::find(kFilters, filter.name, [](const auto& entry) { return entry.first; });
  if (known == kFilters.end()) throw Invalid{filter.span, sformat("unknown filter `{}`", filter.name)};
  for (const Operation* operation : rule.operations) {
    const auto fits = [&](const std::string& start) { return operation->name.starts_with(start); };
    if (std::ranges::none_of(split(known->second, ' '), fits))
      throw Invalid{filter.span, sformat("`{}` does not fit `{}`", filter.name, operation->name)};
  }
  if (filter.name == "subpath" && filter.arguments.back().size() > 1 &&
      filter.arguments.back().ends_with('/'))
    throw Invalid{filter.span, "a subpath may not end in `/`"};
}

void check_arguments(const Filter& filter) {
  const std::string last = filter.arguments.empty() ? "" : filter.arguments.back();
  if (filter.name.ends_with("regex") && last.find("(?i)") != std::string::npos)
    throw Invalid{filter.span, "a regex takes no flags"};
  // A parameter may stand for the port, or for the whole address.
  if ((filter.name != "remote" && filter.name != "local") || filter.arguments.size() < 2 ||
      last.find(kAboveParameter) != std::string::npos)
    return;
  const auto parts = split(last, ':');
  if (parts.size() != 2 || (parts[0] != "*" && parts[0] != "localhost") || parts[1].empty() ||
      (parts[1] != "*" && parts[1].find_first_not_of("0123456789") != std::string::npos)) {
    throw Invalid{filter.span, "the host must be `*` or `localhost`, and the port a number or `*`"};
  }
}

/// Whether an unknown operation belongs to a family that no axis of a policy governs, and so can be
/// tolerated. A probable misspelling of `mach-lookup`, which the `service` axis does govern,
/// is not tolerated.
bool is_of_no_axis(const std::string& operation) {
  constexpr std::array kFamilies{"ipc-",
                                 "sysctl-",
                                 "system-",
                                 "iokit-",
                                 "user-preference-",
                                 "mach-",
                                 "process-info",
                                 "nvram-",
                                 "device-",
                                 "managed-preference-",
                                 "generic-issue-",
                                 "process-codesigning",
                                 "syscall",
                                 "process-legacy",
                                 "process-iopolicy",
                                 "darwin-notification",
                                 "distributed-notification",
                                 "boot-arg",
                                 "necp-",
                                 "qtn-",
                                 "load-unsigned",
                                 "file-graft",
                                 "file-ungraft",
                                 "file-lock",
                                 "file-mount",
                                 "file-fsctl",
                                 "file-issue-extension",
                                 "pseudo-",
                                 "storage-",
                                 "socket-option",
                                 "fs-"};
  return !closest(operation, {"mach-lookup"}) &&
         std::ranges::any_of(kFamilies, [&](const char* family) { return operation.starts_with(family); });
}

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
      if (given.size() != 2) throw Invalid{call, "this call has the wrong number of arguments"};
      return limit_rules(given[0], given[1], call);
    });
    evaluate_library(
        "(define getenv param) (define-macro (with-filter f . body) `(call-with-filter ,f (lambda () "
        ",@body)))");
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
      throw Invalid{call.span, sformat("`{}` is not defined", abbreviated(call.name))};
    }
    return {std::move(rules_), is_fragment_};
  }

 private:
  void define_unary(const std::string& name, const std::function<Value(const Value&, const Span&)>& compute) {
    define_primitive(name, [compute](Arguments given, const Span& call) {
      if (given.size() != 1) throw Invalid{call, "this call has the wrong number of arguments"};
      return compute(given[0], call);
    });
  }

  void run_all(const std::vector<Datum>& forms) {
    for (const Datum& form : forms) {
      statement_ = form.span;
      try {
        if (form.kind == Datum::Kind::kSymbol && !is_defined(form.text))
          throw Invalid{form.span, sformat("`{}` is not defined", abbreviated(form.text))};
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
    return guess(kApplesBase, call);
  }

  /// Adds the rules of `text`, as ones that `call` may or may not make.
  Value guess(std::string_view text, const Span& call) {
    const std::size_t first = rules_.size();
    spend(text.size(), call);
    evaluate_library(text);
    for (std::size_t i = first; i < rules_.size(); ++i) rules_[i].only_if = placed(call);
    return {};
  }

  /// Calls `body`, and limits the rules that it makes to what `limit` matches.
  Value limit_rules(const Value& limit, const Value& body, const Span& call) {
    const std::size_t first = rules_.size();
    const Filter outer = taken(limit, call);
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
      return guess(kApplesHelpers, call);
    Filter result{canonical_filter_name(name), placed(call)};
    const bool is_logical = name == "require-all" || name == "require-any" || name == "require-not";
    const bool is_known = is_logical || std::ranges::count(kFilters, result.name, [](const auto& entry) {
                                          return entry.first;
                                        }) != 0;
    if ((is_known && arguments.empty()) || (name == "require-not" && arguments.size() != 1))
      throw Invalid{call, "this filter is malformed"};
    for (const Value& argument : arguments) {
      if (is_logical || argument.filter) {
        result.filters.push_back(taken(argument, call));
      } else if (!result.arguments.empty() && result.arguments[0] == "unix-socket") {
        result.filters.push_back({"literal", result.span, {argument.string()}});
      } else if (auto text = word(result.name, argument)) {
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
  [[nodiscard]] std::optional<std::string> word(const std::string& filter, const Value& argument) const {
    const bool needs_string = filter == "literal" || filter == "subpath" || filter == "prefix" ||
                              filter == "regex" || filter.starts_with("global-name");
    if (argument.kind == Value::Kind::kUnknown) return std::nullopt;
    if (argument.kind == Value::Kind::kSymbol && needs_string && is_fragment_)
      return launch_.value_of(argument.text, placed(argument.span));
    if (argument.is_false()) throw Invalid{argument.span, "this parameter has no value"};
    return needs_string ? argument.string() : argument.text;
  }

  void pay_for_copy(const Filter& filter, std::size_t depth) {
    if (depth > limits::kDepth)
      throw Invalid{filter.span, sformat("filters nest past the limit of {} levels here", limits::kDepth)};
    spend(2, filter.span);
    for (const std::string& argument : filter.arguments) spend(argument.size() / 64, filter.span);
    for (const Filter& inner : filter.filters) pay_for_copy(inner, depth + 1);
  }

  /// The filter that `value` is, for use in a rule or in another filter.
  Filter taken(const Value& value, const Span& user) {
    if (value.kind == Value::Kind::kUnknown) return {kUnknownFilter, placed(value.span)};
    if (value.kind == Value::Kind::kSymbol)
      throw Invalid{value.span, sformat("`{}` is not defined", abbreviated(value.text))};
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
        Filter filter = taken(item, call);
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
      if (is_strict_) require_fit(filter, result);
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

std::string description_of(const Filter& filter) {
  std::string text = filter.name == kUnknownFilter ? std::string(filter.span.text()) : filter.name;
  for (const std::string& argument : filter.arguments) text += sformat(" {}", policy_string(argument));
  for (const Filter& inner : filter.filters) text += sformat(" ({})", description_of(inner));
  return text;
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
