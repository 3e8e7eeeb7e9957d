// Resolves the top-level declarations that rules refer to: systems, modes, escalations and parameters.
#include "compiler/resolve/resolver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

using syntax::Kind, syntax::Statement;

/// The top-level statements of one kind, from all the files of the policy.
std::vector<const Statement*> all(const Resolver& resolver, Kind kind) {
  std::vector<const Statement*> found;
  std::ranges::copy_if(resolver.units.statements(), std::back_inserter(found),
                       [&](const Statement* statement) { return statement->kind == kind; });
  return found;
}

/// Sets the policy's systems. The names in overridden `systems` statements are still checked.
void resolve_systems(Resolver& resolver) {
  const auto statements = all(resolver, Kind::kSystems);
  const Statement* winner = resolver.decide(statements, "the systems");
  for (const Statement* statement : statements) {
    const Systems systems = resolver.systems(statement->words);
    if (statement != winner) continue;
    resolver.policy.systems = systems;
    resolver.policy.systems_span = statement->span;
  }
}

/// Declares the modes and chooses the default mode. A policy that declares no mode gets one named "default".
void resolve_modes(Resolver& resolver) {
  Policy& policy = resolver.policy;
  for (const Statement* statement : all(resolver, Kind::kMode)) {
    const std::string& name = statement->name.text;
    if (const auto earlier = policy.find_mode(name)) {
      resolver.report_clash(Code::kDuplicateName, sformat("mode `{}` is declared twice", name),
                            statement->name.span, policy.modes[*earlier].span,
                            sformat("add to it with `when mode {} {{ ... }}`", name));
    } else if (policy.modes.size() == limits::kModes) {
      resolver.report({Code::kLimitExceeded, statement->span,
                       sformat("more than the limit of {} modes", limits::kModes), "split the policy"});
      throw ResolutionAborted{};
    } else {
      policy.modes.push_back({name, statement->span, statement->reason.has_value()});
      if (statement->reason) policy.reasons[statement->span] = statement->reason->text;
    }
  }
  if (policy.modes.empty()) policy.modes.push_back({"default", policy.start()});
  policy.default_mode_span = policy.modes.front().span;

  const auto defaults = all(resolver, Kind::kDefaultMode);
  const Statement* winner = resolver.decide(defaults, "the default mode");
  for (const Statement* statement : defaults) {
    const auto mode = resolver.mode(statement->name);
    if (!mode || statement != winner) continue;
    policy.default_mode = *mode;
    policy.default_mode_span = statement->span;
  }
}

/// Resolves the `escalate` and `approval` statements. The modes must have been declared already.
void resolve_escalations(Resolver& resolver) {
  for (const Statement* statement : all(resolver, Kind::kEscalate)) {
    const auto from = resolver.mode(statement->name);
    for (const syntax::Word& word : statement->words) {
      const auto to = resolver.mode(word);
      if (from && to) resolver.policy.escalations.push_back({statement->span, *from, *to});
    }
  }
  for (const Statement* statement : all(resolver, Kind::kApproval)) {
    const std::string word = fold_case(statement->name.text);
    if (word == "never") resolver.policy.approval_never = statement->span;
    if (word != "never" && word != "ask") {
      resolver.report_unknown(Code::kUnknownWord, "approval", statement->name, {"ask", "never"});
    }
  }
}

/// Declares the built-in parameters and the policy's own, and chooses the default of each. The defaults are
/// parsed later, by ItemResolver.
void resolve_parameters(Resolver& resolver) {
  auto& parameters = resolver.policy.parameters;
  for (const char* name : {"HOME", "WORKSPACE", "TMPDIR", "GIT_DIR"}) parameters[name].in_path = true;
  std::map<std::string, std::vector<const Statement*>> defaults;
  for (const Statement* statement : all(resolver, Kind::kParam)) {
    const syntax::Word& name = statement->name;
    const auto [entry, fresh] = parameters.emplace(name.text, Parameter{statement->span});
    if (!is_parameter_name(name.text)) {
      resolver.report({Code::kInvalidName, name.span,
                       sformat("`{}` cannot name a parameter", abbreviated(name.text)),
                       "use capitals, digits and `_`, as in `CACHE_DIR`"});
    } else if (entry->second.is_built_in()) {
      // Secrets are listed relative to HOME, so a policy that could give HOME another default could hide them
      // all from the checks.
      resolver.report({Code::kDuplicateName, name.span, sformat("`{}` is built in", name.text),
                       sformat("remove this; to give it a value, pass `-D {}=...`", name.text)});
    }
    if (statement->from_env && !entry->second.from_env && !entry->second.is_built_in())
      entry->second.span = statement->span;
    entry->second.from_env |= statement->from_env;
    if (statement->value) defaults[name.text].push_back(statement);
  }
  for (const auto& [name, statements] : defaults) {
    const Statement* winner = resolver.decide(statements, sformat("the default of `{}`", name));
    resolver.defaults.emplace(name, winner->value.value());
  }
}

}  // namespace

void resolve_declarations(Resolver& resolver) {
  resolve_modes(resolver);
  resolve_systems(resolver);
  resolve_escalations(resolver);
  resolve_parameters(resolver);
}

}  // namespace dshc
