#include "compiler/queries/summary.hpp"

#include <unordered_set>

#include "compiler/items/glob.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// A list in which no two entries read the same.
class EntryList {
 public:
  explicit EntryList(const EffectivePolicy& effective) : effective_(effective) {}

  /// Lists the term's own pattern, even if the statement reaches it through a set.
  void add_pattern(const Term& term) {
    const Span& origin = term.head.pattern().origin();
    const Span& spelled = origin.source != nullptr ? origin : term.item->span;
    if (term.item->kind == Item::Kind::kAny) return add(term, "", spelled);
    const Domain domain = domain_of(term.rule->axis);
    if (domain == Domain::kEndpoint) return add(term, without_quotes(spelled), spelled);
    const Pattern& pattern = term.head.pattern();
    if (domain == Domain::kPath) return add(term, effective_.bound().spell(pattern), spelled);
    // A name is held as a path of one component.
    add(term, effective_.bound().segments_of(pattern).at(0).spelling(), spelled);
  }

  /// Lists the set that the term is a member of, or else its own pattern.
  void add_mention(const Term& term) {
    const Item& item = *term.item;
    if (item.kind != Item::Kind::kSecrets && item.span == item.mention) return add_pattern(term);
    add(term, std::string(item.mention.text()), item.mention);
  }

  std::vector<Listed> take() { return std::move(entries_); }

 private:
  void add(const Term& term, std::string name, const Span& origin) {
    if (term.rule != last_rule_) exceptions_ = join(mentions_of(effective_, term.rule->excepts), ", ");
    last_rule_ = term.rule;
    if (seen_.insert(name + '\n' + exceptions_).second)
      entries_.push_back({std::move(name), abbreviated(exceptions_), term.item->mention, origin});
  }

  const EffectivePolicy& effective_;
  std::vector<Listed> entries_;
  std::unordered_set<std::string> seen_;
  /// The exceptions of the last rule, which all its terms share.
  const Rule* last_rule_ = nullptr;
  std::string exceptions_;
};

bool grants_some_of(const Term& term, const Set& allowed) {
  const Pattern& pattern = term.head.pattern();
  // Most terms grant their own path, which is found out without a search.
  if (pattern.is_literal() && allowed.contains(pattern.base_path()) &&
      !term.except.contains(pattern.base_path()))
    return true;
  return overlap(term.set, allowed);
}

/// What a reader should see first.
enum class Prominence { kEverything, kWholeRoot, kUsersOwn, kBeneathParameter, kSystem };

Prominence prominence_of(const Term& term, const BoundPolicy& bound) {
  const Pattern& pattern = term.head.pattern();
  const BoundPolicy::Rooted rooted = bound.split(pattern.base());
  if (term.item->kind == Item::Kind::kAny) return Prominence::kEverything;
  if (pattern.is_literal() && rooted.rest.empty()) return Prominence::kWholeRoot;
  if (!term.item->mention.standard()) return Prominence::kUsersOwn;
  return rooted.parameter.empty() ? Prominence::kSystem : Prominence::kBeneathParameter;
}

/// What the program can get at on `axis`. A variable's value may also arrive through a `setenv`.
Set obtainable(const EffectivePolicy& effective, Axis axis) {
  std::vector<Set> subjects{effective.allowed(axis)};
  for (const Setenv& setenv : effective.policy().setenvs) {
    if (axis != Axis::kEnv || !effective.in_scope(setenv.scope)) continue;
    for (const std::string& name : effective.policy().variables_in(setenv.value))
      subjects.push_back(Set::exactly(name_subject(name), Folding::kCase));
  }
  return Set::of(subjects);
}

}  // namespace

std::string without_quotes(const Span& span) {
  const std::string_view text = span.text();
  return std::string(text.starts_with('"') || text.starts_with('\'') ? text.substr(1, text.size() - 2)
                                                                     : text);
}

std::vector<std::string> mentions_of(const EffectivePolicy& effective, const std::vector<Item>& items) {
  std::vector<std::string> names;
  std::set<Span> seen;
  for (const Item& item : items) {
    if (effective.in_scope(item.scope) && seen.insert(item.mention).second)
      names.push_back(without_quotes(item.mention));
  }
  return names;
}

AxisSummary summary_of(const EffectivePolicy& effective, Axis axis) {
  // Patterns with fewer literal components cover more, for endpoints as for paths, so they come first.
  std::multimap<std::pair<Prominence, std::ptrdiff_t>, const Term*> granting;
  for (const Axis each : granting_axes(axis)) {
    for (const Term& term : effective.allows(each)) {
      if (!grants_some_of(term, effective.allowed(axis))) continue;
      const std::ptrdiff_t depth = std::ranges::count(term.head.pattern().base(), '/');
      granting.emplace(std::pair(prominence_of(term, effective.bound()), depth), &term);
    }
  }
  if (granting.empty()) return {};

  EntryList allowed(effective);
  for (const auto& [rank, term] : granting) {
    allowed.add_pattern(*term);
    if (rank.first == Prominence::kEverything && term->except.is_nothing()) break;
  }
  EntryList denied(effective);
  for (const Axis each : denying_axes(axis)) {
    for (const Term& term : effective.denies(each)) denied.add_mention(term);
  }
  return {allowed.take(), denied.take()};
}

SecretsInReach secrets_in_reach(const EffectivePolicy& effective) {
  EntryList exposed(effective);
  EntryList unprotected(effective);
  for (const Axis axis : {Axis::kRead, Axis::kSocket, Axis::kEnv, Axis::kService}) {
    if (axis == Axis::kService && effective.os() != Os::kMacos) continue;
    const Set allowed = obtainable(effective, axis);
    for (const Rule& expose : effective.policy().exposes) {
      if (domain_of(expose.axis) != domain_of(axis)) continue;
      for (const Term& term : effective.terms_of(expose)) {
        if (overlap(term.set, allowed)) exposed.add_pattern(term);
      }
    }
    for (const Term& term : effective.secrets(domain_of(axis))) {
      if (overlap(term.set, allowed)) unprotected.add_pattern(term);
    }
  }
  return {exposed.take(), unprotected.take()};
}

}  // namespace dshc
