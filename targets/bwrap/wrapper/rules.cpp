#include "targets/bwrap/wrapper/rules.hpp"

#include "compiler/files/link_closure.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/bwrap/wrapper/globs.hpp"

namespace dshc::bwrap {
namespace {

using TermList = std::vector<Term>;

/// Joins shell conditions with `connective`. Returns `if_none` for an empty list.
std::string combined(const std::vector<std::string>& conditions, const char* connective,
                     const char* if_none) {
  if (conditions.size() < 2) return conditions.empty() ? if_none : conditions.front();
  return "{ " + join(conditions, connective) + "; }";
}
std::string any_holds(const std::vector<std::string>& conditions) {
  return combined(conditions, " || ", "false");
}
std::string all_hold(const std::vector<std::string>& conditions) {
  return combined(conditions, " && ", "true");
}

/// Whether the term excepts everything, wherever the parameters lie.
bool is_cancelled(const Term& term) {
  return std::ranges::any_of(term.except.members(), [](const Set& member) {
    return member.kind() == Set::Kind::kPattern && member.pattern().is_literal() && member.base().empty();
  });
}

/// Splits `terms` into lists that share their exceptions.
std::vector<TermList> by_exception(const TermList& terms) {
  std::vector<TermList> lists;
  for (const Term& term : terms) {
    if (is_cancelled(term)) continue;
    const auto same =
        std::ranges::find_if(lists, [&](const TermList& list) { return list.front().except == term.except; });
    (same == lists.end() ? lists.emplace_back() : *same).push_back(term);
  }
  return lists;
}

TermList list_of(const Terms& terms) { return {terms.begin(), terms.end()}; }

/// The terms that the script must deny on `axis`: the deny rules, the `assert deny` statements, and for
/// reading the secrets.
TermList forbidden(const EffectivePolicy& effective, Axis axis) {
  TermList terms = list_of(effective.denies(axis));
  if (axis == Axis::kRead) {
    for (const Term& secret : effective.secrets(Domain::kPath)) {
      if (std::ranges::count(terms, secret.set, &Term::set) == 0) terms.push_back(secret);
    }
  }
  for (const Rule& assertion : effective.policy().assertions) {
    if (!assertion.allows && assertion.axis == axis)
      std::ranges::move(effective.terms_of(assertion), std::back_inserter(terms));
  }
  return terms;
}

class RuleWriter {
 public:
  RuleWriter(const EffectivePolicy& effective, LaunchParameters& parameters)
      : effective_(effective), parameters_(parameters) {}

  std::string write() {
    add_layer(effective_, "grant");
    for (const Ceiling& ceiling : effective_.policy().ceilings) {
      const EffectivePolicy limit = effective_.limit_of(ceiling);
      if (!limit.mode().unconfined) add_layer(limit, "permit");
    }
    add_exec_filter();
    protections_ += sformat("  start_group {} protect\n  look_for \"$script\"\n", ++groups_);
    writing_.push_back(sformat("! holds {}", groups_));

    const std::string first = possibly_writable() + creations();
    std::string names;
    for (const std::string& name : searched_names_) names += " -o -name " + shell_word(name);
    return sformat(R"({}look_for_patterns() {{
{}{}{}}}

find_candidates() {{
  "$find" "$@" \( -type l{} \) -print
}}

may_read() {}
may_write() {}
may_connect() {}
)",
                   exceptions_, first, grants_, protections_, names, body(reading_), body(writing_),
                   body(connecting_));
  }

 private:
  static std::string body(const std::vector<std::string>& conditions) {
    return "{\n  " + join(conditions, " &&\n    ") + "\n}";
  }

  /// Adds the conditions under which `layer`, the policy or a ceiling, allows each access. The formulas are
  /// in docs/language.md, under "Axes". `kind` is the kind of group for its allows; see search.sh.
  void add_layer(const EffectivePolicy& layer, const char* kind) {
    const BoundPolicy& bound = layer.bound();
    const std::string reads = allowing(bound, list_of(layer.allows(Axis::kRead)), kind);
    const std::string writes = allowing(bound, list_of(layer.allows(Axis::kWrite)), kind);
    const std::string not_concealed = "! " + protecting(bound, forbidden(layer, Axis::kRead), true);
    reading_.push_back(all_hold({any_holds({reads, writes}), not_concealed}));
    writing_.push_back(
        all_hold({writes, not_concealed, "! " + protecting(bound, forbidden(layer, Axis::kWrite), true)}));
    connecting_.push_back(
        all_hold({allowing(bound, list_of(layer.allows(Axis::kSocket)), kind), not_concealed,
                  "! " + protecting(bound, forbidden(layer, Axis::kSocket), false)}));
  }

  /// bwrap runs whatever can be read. So what may not be run stays hidden, unless the policy accepts that
  /// gap.
  void add_exec_filter() {
    const Accepted accepted(effective_, Code::kExecFilter, {TargetId::kBwrap});
    if (accepted.is_unlimited()) return;
    TermList excused;
    for (const Acceptance* acceptance : accepted.touching(effective_.everything(Axis::kExec), Axis::kExec))
      std::ranges::move(effective_.terms_of(acceptance->rule), std::back_inserter(excused));
    const BoundPolicy& bound = effective_.bound();
    const std::string runs = all_hold({allowing(bound, list_of(effective_.allows(Axis::kExec)), "permit"),
                                       "! " + protecting(bound, forbidden(effective_, Axis::kExec), false)});
    reading_.push_back(excused.empty() ? runs : any_holds({runs, allowing(bound, excused, "permit")}));
  }

  /// Code that finds what any confined mode may write, which decides which links can be trusted.
  std::string possibly_writable() {
    TermList terms;
    for (std::size_t mode = 0; mode < effective_.policy().modes.size(); ++mode) {
      const EffectivePolicy other(effective_.shared_bound(), mode);
      if (!other.mode().unconfined) std::ranges::copy(other.allows(Axis::kWrite), std::back_inserter(terms));
    }
    return "  start_group 0 writable\n" + searches(effective_.bound(), terms, Leaning::kMatchMore);
  }

  /// Code that makes the directories of the user's `create` statements.
  std::string creations() {
    std::string code;
    for (const Rule& rule : effective_.policy().creates) {
      // The script starts bwrap once for each directory, which is too slow for the standard library's many
      // caches.
      if (rule.span.standard()) continue;
      for (const Term& term : effective_.terms_of(rule))
        code +=
            "  create " + parameters_.path_word(effective_.bound(), term.head.pattern().base_path()) + "\n";
    }
    return code;
  }

  /// The condition under which one of the allows `terms` covers a path. An exception protects what its links
  /// lead to, as a deny does.
  std::string allowing(const BoundPolicy& bound, const TermList& terms, const char* kind) {
    std::vector<std::string> conditions;
    for (const TermList& list : by_exception(terms)) {
      const std::size_t group = ++groups_;
      grants_ += start(bound, group, kind, list.front().except, Leaning::kMatchMore);
      grants_ += searches(bound, list, Leaning::kMatchLess);
      const TermList exceptions = exceptions_as_terms(list.front());
      conditions.push_back(sformat("holds {}", group));
      if (!exceptions.empty())
        conditions.back() = all_hold({conditions.back(), "! " + protecting(bound, exceptions, true)});
    }
    return any_holds(conditions);
  }

  /// The condition under which one of the denies or exceptions `terms` covers a path. For `may_look_inside`,
  /// see LinkClosure::look_inside.
  std::string protecting(const BoundPolicy& bound, const TermList& terms, bool may_look_inside) {
    std::string groups;
    for (const TermList& list : by_exception(terms)) {
      groups += sformat(" {}", ++groups_);
      for (const bool inside : {false, true}) {
        TermList part = list;
        std::erase_if(part,
                      [&](const Term& term) { return (may_look_inside && looks_inside(term)) != inside; });
        if (part.empty()) continue;
        protections_ +=
            start(bound, groups_, inside ? "conceal" : "protect", list.front().except, Leaning::kMatchLess);
        protections_ += searches(bound, part, Leaning::kMatchMore);
      }
      // Rights change where an exception begins, so its matches need nodes. They belong to no group.
      TermList boundaries;
      list.front().except.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
        boundaries.emplace_back(*list.front().rule, *list.front().item, Set(pattern), Set());
      });
      const std::string code = searches(bound, boundaries, Leaning::kMatchMore);
      if (!code.empty() && boundaries_.insert(code).second)
        protections_ += "  start_group 0 protect\n" + code;
    }
    return groups.empty() ? "false" : "holds" + groups;
  }

  /// The call that starts a group of patterns. Defines a function that tests `except`, if that is new.
  std::string start(const BoundPolicy& bound, std::size_t group, const char* kind, const Set& except,
                    Leaning leaning_of_exception) {
    if (except.is_nothing()) return sformat("  start_group {} {}\n", group, kind);
    const auto [known, is_new] =
        exception_names_.try_emplace(membership(bound, except, leaning_of_exception),
                                     sformat("exception_{}", exception_names_.size() + 1));
    if (is_new) exceptions_ += sformat("{}() {{\n  {}\n}}\n\n", known->second, known->first);
    return sformat("  start_group {} {} {}\n", group, kind, known->second);
  }

  /// A condition that holds if the path in "$1" is in `set`.
  std::string membership(const BoundPolicy& bound, const Set& set, Leaning leaning) {
    if (set.kind() == Set::Kind::kDifference) {
      return all_hold({membership(bound, set.operands()[0], leaning),
                       "! " + membership(bound, set.operands()[1], opposite(leaning))});
    }
    std::vector<std::string> conditions;
    if (set.kind() == Set::Kind::kPattern) {
      for (const std::string& words : pattern_words(bound, set.pattern(), leaning))
        conditions.push_back("covers \"$1\" " + words);
    } else {
      for (const Set& operand : set.operands()) conditions.push_back(membership(bound, operand, leaning));
    }
    return set.kind() == Set::Kind::kIntersection ? all_hold(conditions)
                                                  : combined(conditions, " ||\n    ", "false");
  }

  /// A `look_for` call for the head of each term. Also notes the names that `find` has to list.
  std::string searches(const BoundPolicy& bound, const TermList& terms, Leaning leaning) {
    std::string code;
    std::set<std::string> written;
    for (const Term& term : terms) {
      const Segments& tail = term.head.pattern().tail();
      for (std::size_t at = 1; at < tail.size(); ++at) {
        if (tail[at - 1].is_deep() && !tail[at].is_deep()) add_once(searched_names_, find_glob(tail[at]));
      }
      const bool in_worktree_only = term.rule == &bound.policy().worktree_pointer;
      const char* condition = in_worktree_only ? R"([ "$dshc_GIT_DIR" = "$dshc_WORKSPACE/.git" ] || )" : "";
      for (const std::string& words : pattern_words(bound, term.head.pattern(), leaning)) {
        const std::string line = sformat("  {}look_for {}\n", condition, words);
        if (written.insert(line).second) code += line;
      }
    }
    return code;
  }

  /// For each alternative of the pattern, its base and its segments as shell words.
  std::vector<std::string> pattern_words(const BoundPolicy& bound, const Pattern& pattern, Leaning leaning) {
    std::vector<std::string> alternatives;
    for (const std::vector<std::string>& globs : shell_globs(pattern.tail(), leaning)) {
      std::string& words = alternatives.emplace_back(parameters_.path_word(bound, pattern.base_path()));
      for (const std::string& glob : globs) words += " " + shell_word(glob);
    }
    return alternatives;
  }

  const EffectivePolicy& effective_;
  LaunchParameters& parameters_;
  std::size_t groups_ = 0;
  /// Shell code. Grants are looked for first, since they limit the search for protections.
  std::string exceptions_;
  std::string grants_;
  std::string protections_;
  /// The name of each function in `exceptions_`, by its body.
  std::map<std::string, std::string> exception_names_;
  std::set<std::string> boundaries_;
  std::vector<std::string> searched_names_;
  /// The conditions that must all hold for each access.
  std::vector<std::string> reading_;
  std::vector<std::string> writing_;
  std::vector<std::string> connecting_;
};

}  // namespace

std::string write_rules(const EffectivePolicy& effective, LaunchParameters& parameters) {
  return RuleWriter(effective, parameters).write();
}

}  // namespace dshc::bwrap
