#include "compiler/resolve/load.hpp"

#include "compiler/policy/credentials.hpp"
#include "compiler/resolve/resolver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

using syntax::Kind, syntax::Statement;

/// Visits `statement` and every statement nested in its block.
void for_each_statement(const Statement& statement, const std::function<void(const Statement&)>& visit) {
  visit(statement);
  for (const Statement& inner : statement.body) for_each_statement(inner, visit);
}

/// Compiles the `secret value` patterns into `policy.secret_values`, and records in
/// `policy.literal_credentials` where they match in the user's files. This runs before resolution, because
/// even the report of a syntax error quotes a line, and must not print a credential.
void locate_credentials(const Units& units, Policy& policy, Diagnostics& errors) {
  std::size_t instructions = 0;
  std::set<Span> patterns;
  std::vector<Span> texts;
  for (const Statement* top : units.statements()) {
    for_each_statement(*top, [&](const Statement& statement) {
      if (!statement.value) return;
      const Span& span = statement.value->span;
      // Each statement's string is also searched on its own, without its quotes, so that a pattern anchored
      // with `^` or `$` can match it.
      if (statement.kind != Kind::kSecretValue)
        return texts.push_back({span.source, span.begin + 1, span.end - 1});
      patterns.insert(span);
      const CredentialPattern regex(statement.value->text);
      if (!span.standard() && instructions > limits::kRegexInstructions) return;
      if (!span.standard() && (instructions += 100 + regex.compiled_size()) > limits::kRegexInstructions) {
        // Over the limit, drop the user's `secret value` patterns, because searching with them would take too
        // long. Drop earlier errors too, because their source lines can no longer be redacted.
        std::erase_if(policy.secret_values, [](const SecretValue& value) { return !value.span.standard(); });
        errors.clear();
        errors.push_back(
            {Code::kLimitExceeded, span,
             sformat("the regular expressions pass the limit of {} instructions", limits::kRegexInstructions),
             "join or simplify them"});
      } else if (const auto error = span.standard() ? std::nullopt : regex.error()) {
        if (errors.size() < limits::kErrors)
          errors.push_back({Code::kInvalidPattern, span, "this regular expression cannot be used: " + *error,
                            "write an RE2 pattern that only credentials match"});
      } else {
        policy.secret_values.push_back({statement.span, regex});
      }
    });
  }
  for (const auto& file : policy.files) texts.push_back({file.get(), 0, file->text().size()});
  for (const Span& text : texts) {
    if (text.standard()) continue;
    for (const std::string_view value : find_credentials(policy, text.text())) {
      const auto begin = static_cast<std::size_t>(value.data() - text.source->text().data());
      // A match that starts inside a `secret value` pattern is the pattern's own text, not a credential.
      const auto next = patterns.upper_bound({text.source, begin, text.end});
      const bool in_pattern =
          next != patterns.begin() && std::prev(next)->source == text.source && begin < std::prev(next)->end;
      if (!in_pattern) policy.literal_credentials.add({text.source, begin, begin + value.size()});
    }
  }
}

/// Loads a policy and, recursively, its ceilings. They all share one list of errors and one limit on size.
class Loader {
 public:
  Loader(const Host* host, const ModulePath& module_path, Diagnostics& errors)
      : host_(host), module_path_(module_path), errors_(errors) {}

  Policy load(const Input& input) {
    Policy policy;
    const std::size_t errors_before = errors_.size();
    const Units units(input, host_, module_path_, policy, input_size_, errors_);
    const bool parsed = errors_.size() == errors_before;
    locate_credentials(units, policy, errors_);
    const auto is_limit = [](const Diagnostic& error) { return error.code == Code::kLimitExceeded; };
    if (std::ranges::any_of(errors_, is_limit)) return policy;
    try {
      Diagnostics unresolved;
      resolve(units, policy, parsed ? errors_ : unresolved);
      // After a syntax error, keep only the resolution errors that do not depend on declarations. The
      // statement that failed to parse may have declared any name, so an "unknown name" error could be false.
      std::ranges::copy_if(unresolved, std::back_inserter(errors_), [](const Diagnostic& error) {
        return error.code == Code::kUnknownWord || error.code == Code::kInvalidPattern ||
               error.code == Code::kInvalidEndpoint;
      });
    } catch (const ResolutionAborted&) {
      return policy;
    }
    open_.push_back(input.identity);
    for (const Statement* statement : units.statements()) {
      if (statement->kind == Kind::kCeiling && errors_.size() <= limits::kErrors)
        add_ceiling(units, *statement, policy);
    }
    open_.pop_back();
    return policy;
  }

 private:
  static void resolve(const Units& units, Policy& policy, Diagnostics& errors) {
    Resolver resolver{units, policy, errors};
    resolve_declarations(resolver);
    resolve_rules(resolver);
  }

  /// Loads the policy that a `ceiling` statement names, and adds it and its own ceilings to `policy`.
  void add_ceiling(const Units& units, const Statement& statement, Policy& policy) {
    const syntax::Word& path = statement.value.value();
    const auto input =
        units.open(path, [&](const std::string& identity) { return ceilings_.contains(identity); });
    if (!input) return;
    if (std::ranges::count(open_, input->identity) != 0) {
      return errors_.push_back({Code::kCycle, path.span, sformat("`{}` is its own ceiling", input->name),
                                "keep `ceiling` out of the files that the ceiling uses"});
    }
    if (open_.size() > limits::kDepth) {
      return errors_.push_back({Code::kLimitExceeded, path.span,
                                sformat("ceilings nest deeper than the limit of {}", limits::kDepth),
                                "name the ceilings side by side"});
    }
    auto& ceiling = ceilings_[input->identity];
    if (!ceiling) ceiling = std::make_shared<const Policy>(load(*input));
    std::vector<Ceiling> all = ceiling->ceilings;
    all.insert(all.begin(), {statement.span, ceiling});
    for (const Ceiling& each : all) {
      if (std::ranges::count(policy.ceilings, each.policy, &Ceiling::policy) == 0)
        policy.ceilings.push_back(each);
    }
  }

  const Host* host_;
  const ModulePath& module_path_;
  Diagnostics& errors_;
  InputSize input_size_;
  /// The identities of the policies whose ceilings are being loaded, outermost first, for detecting cycles.
  std::vector<std::string> open_;
  /// The ceilings loaded so far, by identity, so that each is loaded once.
  std::map<std::string, std::shared_ptr<const Policy>> ceilings_;
};

}  // namespace

Policy load_policy(const Input& input, const Host* host, Diagnostics& errors, const ModulePath& module_path) {
  return Loader(host, module_path, errors).load(input);
}

}  // namespace dshc
