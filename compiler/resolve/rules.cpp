// Resolves blocks and the statements that may stand in them: rules, sets, assertions, `secret`, `expose`,
// `create`, `setenv` and `accept`. Blocks are flattened first, so that each statement carries the systems and
// modes in which it holds.
#include "compiler/policy/catalogue.hpp"
#include "compiler/resolve/credential_statement.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc {
namespace {

using syntax::Kind, syntax::Statement;

/// A statement, with the scope that the blocks around it give it.
struct Scoped {
  const Statement* statement;
  Scope scope;
};

bool is_top_level_only(Kind kind) {
  return kind == Kind::kVersion || kind == Kind::kUse || kind == Kind::kSystems || kind == Kind::kCeiling ||
         kind == Kind::kParam || kind == Kind::kMode || kind == Kind::kDefaultMode ||
         kind == Kind::kEscalate || kind == Kind::kApproval;
}

/// The statements behind Policy::personal, host_code, worktree_pointer, own_files and
/// secrets_of_dependencies, in that order. Every policy carries them apart from its own rules. The first two
/// only give the checks the members of those sets.
const std::vector<Statement>& built_in_rules() {
  static const Source source(
      "built-in",
      "deny read personal\ndeny write host-code\ndeny write \".git\"\n"
      "deny write any # the policy's own files\n"
      "secret \"**/.env\"\nsecret \"**/.env.*\" except \"**/.env.{example,sample,template,dist}\"\n",
      true);
  static const std::vector<Statement> statements = [] {
    Diagnostics none;
    return parse(source, none);
  }();
  return statements;
}

class RuleResolver {
 public:
  explicit RuleResolver(Resolver& resolver)
      : resolver_(resolver), policy_(resolver.policy), items_(resolver) {}

  void run() {
    for (const Statement* statement : resolver_.units.statements()) flatten(*statement, {});
    for (const Scoped& scoped : flat_) {
      if (scoped.statement->kind == Kind::kSet) items_.declare_set(*scoped.statement, scoped.scope);
    }
    for (const Scoped& scoped : flat_) resolve(scoped);
    for (const auto& [variable, statements] : setenvs_) resolve_setenv(statements);
    for (const auto& [statement, scope] : flat_) {
      if (statement->kind == Kind::kCredential) add_credential(resolver_, items_, *statement, scope);
    }
    policy_.personal = rule({&built_in_rules().at(0), {}}, Axis::kRead);
    policy_.host_code = rule({&built_in_rules().at(1), {}}, Axis::kWrite);
    policy_.worktree_pointer = rule({&built_in_rules().at(2), {}}, Axis::kWrite);
    policy_.own_files = rule({&built_in_rules().at(3), {}}, Axis::kWrite);
    policy_.secrets_of_dependencies = {rule({&built_in_rules().at(4), {}}, Axis::kRead),
                                       rule({&built_in_rules().at(5), {}}, Axis::kRead)};
    items_.finish();
  }

 private:
  /// Appends `statement` and the statements nested in it to `flat_`, each with its scope. Reports a block
  /// that contradicts the block around it, and a top-level statement inside a block.
  void flatten(const Statement& statement, const Scope& outer) {
    flat_.push_back({&statement, outer});
    Scope own;
    if (statement.kind == Kind::kWhenSystem) own.systems = resolver_.systems(statement.words);
    if (statement.kind == Kind::kMode) own.modes = {policy_.mode_or_default(statement.name.text)};
    if (statement.kind == Kind::kWhenMode) {
      own.modes.emplace();
      for (const syntax::Word& word : statement.words) {
        if (const auto mode = resolver_.mode(word)) own.modes->insert(*mode);
      }
    }
    const Scope scope = outer & own;
    if ((scope.systems.none() && own.systems.any() && outer.systems.any()) ||
        (own.modes && !own.modes->empty() && scope.modes && scope.modes->empty() && outer.modes &&
         !outer.modes->empty())) {
      resolver_.report({Code::kMisplacedStatement, statement.span, "the block around this one rules it out",
                        "move it out of that block"});
    }
    for (const Statement& inner : statement.body) {
      if (!is_top_level_only(inner.kind)) {
        flatten(inner, scope);
        continue;
      }
      resolver_.report({Code::kMisplacedStatement, inner.span,
                        "this statement can only stand at the top level",
                        inner.kind == Kind::kMode ? "declare the mode outside, and write `when mode` here"
                                                  : "move it out of the block"});
    }
  }

  void resolve(const Scoped& scoped) {
    const Statement& statement = *scoped.statement;
    if (statement.reason && statement.reason->text.find_first_not_of(' ') == std::string::npos) {
      resolver_.report({Code::kEmptyReason, statement.reason->span, "this reason is empty",
                        "say why, for whoever reviews the policy"});
    }
    switch (statement.kind) {
      case Kind::kAllow:
      case Kind::kDeny:
        return add_per_axis(scoped, policy_.rules);
      case Kind::kAssertAllow:
      case Kind::kAssertDeny:
        return add_per_axis(scoped, policy_.assertions);
      case Kind::kSecret:
        return policy_.secrets.push_back(classification(scoped));
      case Kind::kExpose:
        policy_.reasons[statement.span] = statement.reason.value().text;
        return policy_.exposes.push_back(classification(scoped));
      case Kind::kCreate:
        return add_create(scoped);
      case Kind::kSetenv:
        return setenvs_[fold_case(statement.name.text)].push_back(scoped);
      case Kind::kAccept:
        return add_acceptance(scoped);
      default:
        return;
    }
  }

  Rule rule(const Scoped& scoped, Axis axis) {
    const Statement& statement = *scoped.statement;
    return {statement.span,
            scoped.scope,
            axis,
            statement.kind == Kind::kAllow || statement.kind == Kind::kAssertAllow,
            items_.resolve(statement.items, domain_of(axis), scoped.scope),
            items_.resolve(statement.excepts, domain_of(axis), scoped.scope)};
  }

  /// Adds to `rules` one rule for each distinct axis that the statement names.
  void add_per_axis(const Scoped& scoped, std::vector<Rule>& rules) {
    std::set<Axis> seen;
    for (const syntax::Word& word : scoped.statement->words) {
      const auto axis = find_axis(word.text);
      if (!axis) resolver_.report_unknown(Code::kUnknownWord, "axis", word, axis_names());
      if (axis && seen.insert(*axis).second) rules.push_back(rule(scoped, *axis));
    }
  }

  /// Resolves a `secret` or `expose` statement. Without `env` or `service`, its items are paths, and the rule
  /// is filed under the `read` axis.
  Rule classification(const Scoped& scoped) {
    const auto& qualifier = scoped.statement->words;
    Rule result = rule(scoped, qualifier.empty() ? Axis::kRead : find_axis(qualifier.front().text).value());
    for (const auto* items : {&result.items, &result.excepts}) {
      for (const Item& item : *items) {
        if (item.kind != Item::Kind::kSecrets) continue;
        resolver_.report(
            {Code::kCycle, item.mention, "`secrets` cannot help to define itself", "name the items instead"});
      }
    }
    return result;
  }

  void add_create(const Scoped& scoped) {
    for (const Item& item : policy_.creates.emplace_back(rule(scoped, Axis::kWrite)).items) {
      if (item.paths && std::ranges::all_of(*item.paths, &PathPattern::is_literal)) continue;
      resolver_.report({Code::kInvalidPattern, item.span, "`create` cannot make what a wildcard matches",
                        "name each directory"});
    }
  }

  /// Resolves all the `setenv` statements of one variable. If there are several, the one that takes effect is
  /// chosen separately for each system and mode, because their scopes may differ.
  void resolve_setenv(const std::vector<Scoped>& statements) {
    std::map<const Statement*, Text> values;
    for (const Scoped& scoped : statements) {
      values[scoped.statement] = items_.resolve_text(scoped.statement->value.value());
    }
    if (const Statement& only = *statements.front().statement; statements.size() == 1)
      return policy_.setenvs.push_back({only.span, statements.front().scope, only.name.text, values[&only]});
    for (const Os os : kSystems) {
      for (std::size_t mode = 0; mode < policy_.modes.size(); ++mode) {
        std::vector<const Statement*> here;
        for (const Scoped& scoped : statements) {
          if (scoped.scope.has(os, mode)) here.push_back(scoped.statement);
        }
        if (here.empty()) continue;
        const Statement* winner =
            resolver_.decide(here, sformat("the value of `{}`", here.front()->name.text));
        policy_.setenvs.push_back(
            {winner->span, {only(os), std::set{mode}}, winner->name.text, values[winner]});
      }
    }
  }

  void add_acceptance(const Scoped& scoped) {
    const Statement& statement = *scoped.statement;
    const auto code = find_code(fold_case(statement.name.text));
    if (!code)
      return resolver_.report_unknown(Code::kUnknownCode, "code", statement.name, acceptable_codes());
    const CodeInfo& info = info_of(*code);
    if (!info.is_acceptable()) {
      return resolver_.report({Code::kNotAcceptable, statement.name.span,
                               sformat("`{}` is an error of the policy, and cannot be accepted", info.name),
                               info.name.starts_with("secret-")
                                   ? "write `expose ITEMS because \"...\"` instead"
                                   : "remove this, and mend the error"});
    }
    Acceptance acceptance{
        *code, {}, statement.items.empty(), rule(scoped, info.items), statement.reason.value().text};
    for (const syntax::Word& word : statement.words) {
      if (const auto target = find_target(word.text)) {
        acceptance.targets.push_back(*target);
      } else {
        resolver_.report_unknown(Code::kUnknownWord, "target", word, target_names());
      }
    }
    policy_.acceptances.push_back(std::move(acceptance));
  }

  Resolver& resolver_;
  Policy& policy_;
  ItemResolver items_;
  std::vector<Scoped> flat_;
  /// The `setenv` statements, by the case-folded name of their variable.
  std::map<std::string, std::vector<Scoped>> setenvs_;
};

}  // namespace

void resolve_rules(Resolver& resolver) { RuleResolver(resolver).run(); }

}  // namespace dshc
