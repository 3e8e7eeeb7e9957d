#include "targets/common/gaps.hpp"

#include <algorithm>
#include <utility>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

void require_in_catalogue(Code code, TargetId target) {
  if (!info_of(code).arises_on(target))
    throw InternalError(sformat("the catalogue lacks `{}` on {}", name_of(code), name_of(target)));
}

/// Spells `witness` for a message. The solver invents names for wildcards, which a user would look for in
/// vain. So unless a pattern names the path literally, this returns the closest pattern that matches it.
std::string named_in_message(const EffectivePolicy& effective, const Term* cause, Axis axis,
                             const Set& subjects, const std::string& witness) {
  if (domain_of(axis) != Domain::kPath) return effective.spell(axis, witness);
  const std::string folded = fold(witness, subjects.folding());
  const Pattern* closest = nullptr;
  bool is_named = false;
  // Prefer a pattern that matches the witness itself to one that matches a directory above it, and then a
  // longer pattern to a shorter.
  const auto closeness = [&](const Pattern& pattern) {
    return std::pair(pattern.exact().matches(folded),
                     std::ranges::count(pattern.base(), '/') + std::ssize(pattern.tail()));
  };
  const auto consider = [&](const Pattern& pattern, bool /*adds*/) {
    if (!pattern.matches(folded)) return;
    is_named |= pattern.folded_base() == folded;
    if (closest == nullptr || closeness(pattern) > closeness(*closest)) closest = &pattern;
  };
  if (cause != nullptr) cause->set.for_each_pattern(consider);
  subjects.for_each_pattern(consider);
  if (is_named || closest == nullptr) return effective.spell(axis, witness);
  const std::string pattern = effective.bound().spell(*closest);
  return closest->is_literal() ? pattern + (pattern.ends_with('/') ? "*" : "/*") : pattern;
}

/// One message for several gaps of one code. It has up to five of theirs for a `wider` gap, because a user
/// who accepts it should know what that opens, and otherwise one. The rest are counted.
std::string message_for_all(const std::vector<const Gap*>& gaps) {
  const std::size_t shown =
      std::min<std::size_t>(gaps.size(), gaps.front()->verdict() == Verdict::kWider ? 5 : 1);
  std::string text = gaps.front()->message;
  for (std::size_t i = 1; i < shown; ++i) text += "; " + gaps[i]->message;
  if (shown == gaps.size()) return text;
  const auto secret = std::ranges::find_if(gaps, [](const Gap* gap) { return gap->secret.has_value(); });
  const bool hides_secret = secret != gaps.end() && std::cmp_greater_equal(secret - gaps.begin(), shown);
  return sformat("{} (and {} more{})", text, gaps.size() - shown,
                 hides_secret ? sformat(", including the secret `{}`", (*secret)->secret.value()) : "");
}

}  // namespace

const Accepted& Gaps::accepted(Code code) const {
  const auto known = accepted_.find(code);
  if (known != accepted_.end()) return known->second;
  return accepted_.emplace(code, Accepted(effective_, code, {target_})).first->second;
}

bool Gaps::accepts(Code code, const Set& subjects, Axis axis) const {
  return !accepted(code).none() && is_empty(accepted(code).remainder(subjects, axis));
}

void Gaps::add_for_policy(Code code, const std::string& message) {
  require_in_catalogue(code, target_);
  const bool is_accepted = accepts(code, effective_.everything(Axis::kService), Axis::kService);
  gaps_.push_back({code, effective_.policy().start(), {}, std::nullopt, message, is_accepted});
}

bool Gaps::add(Code code, const Term* cause, Axis axis, const Set& subjects, const Message& message) {
  require_in_catalogue(code, target_);
  const auto witness = find_witness(subjects);
  if (!witness) return false;
  const auto unaccepted =
      accepted(code).none() ? witness : find_witness(accepted(code).remainder(subjects, axis));
  const std::string& example = unaccepted ? *unaccepted : *witness;
  const std::string named = named_in_message(effective_, cause, axis, subjects, example);
  Gap gap{code,
          effective_.policy().start(),
          {},
          effective_.spell(axis, example),
          message(named),
          !unaccepted,
          axis,
          subjects};
  if (gap.verdict() > Verdict::kStricter &&
      effective_.secrets(domain_of(axis)).first_containing(example) != nullptr)
    gap.secret = named;
  if (cause != nullptr) {
    gap.span = cause->item->mention;
    gap.rules = {cause->rule};
  } else {
    for (const Rule& rule : effective_.policy().rules) {
      if (rule.axis == axis && effective_.in_scope(rule.scope)) gap.rules.push_back(&rule);
    }
  }
  gaps_.push_back(std::move(gap));
  return true;
}

void Gaps::add_in(const EffectivePolicy& other,
                  const std::function<void(const EffectivePolicy&, Gaps&)>& find) {
  Gaps found(other, target_);
  find(other, found);
  std::ranges::move(found.gaps_, std::back_inserter(gaps_));
}

std::vector<Gap> Gaps::merged() const {
  std::vector<const Gap*> sorted;
  sorted.reserve(gaps_.size());
  for (const Gap& gap : gaps_) sorted.push_back(&gap);
  std::ranges::stable_sort(sorted, {},
                           [](const Gap* g) { return std::tuple(g->code, g->accepted, g->span.standard()); });
  std::vector<Gap> result;
  for (auto first = sorted.begin(); first != sorted.end();) {
    std::vector<const Gap*> distinct;
    std::set<std::string_view> seen;
    result.push_back(**first);
    Gap& gap = result.back();
    for (; first != sorted.end() && (*first)->code == gap.code && (*first)->accepted == gap.accepted;
         ++first) {
      if (!seen.insert((*first)->message).second) continue;
      distinct.push_back(*first);
      gap.parts.push_back({(*first)->span, (*first)->message});
    }
    gap.message = message_for_all(distinct);
  }
  return result;
}

std::string Gaps::as_comments(char marker) const {
  std::string lines;
  for (const Gap& gap : merged()) {
    lines += sformat("{} Gap: {} ({}{})\n", marker, name_of(gap.code), name_of(gap.verdict()),
                     gap.accepted ? ", accepted" : "");
  }
  return lines;
}

std::vector<Restriction> restrictions(const EffectivePolicy& effective, Axis axis) {
  std::vector<Restriction> found;
  for (const Axis denying : denying_axes(axis)) {
    for (const Term& term : effective.denies(denying)) found.push_back({&term, term.set});
  }
  for (const Axis granting : granting_axes(axis)) {
    for (const Term& term : effective.allows(granting)) {
      if (!term.except.is_nothing()) found.push_back({&term, term.head & term.except});
    }
  }
  return found;
}

void add_credential_gaps(const EffectivePolicy& effective, Gaps& gaps) {
  for (const Credential& credential : effective.policy().credentials) {
    for (const Term& term : effective.terms_of(credential.endpoints)) {
      gaps.add(Code::kNoCredential, &term, Axis::kConnect, term.set,
               "only `dshc run` adds the key, so the program gets no `" + credential.variable + "`");
    }
  }
}

void add_environment_gap(const EffectivePolicy& effective, Gaps& gaps) {
  Set unenforced = effective.everything(Axis::kEnv) - effective.allowed(Axis::kEnv);
  for (const Setenv& setenv : effective.policy().setenvs) {
    if (effective.in_scope(setenv.scope))
      unenforced = unenforced | Set::exactly("/" + setenv.variable, Folding::kCase);
  }
  gaps.add(Code::kEnvironment, nullptr, Axis::kEnv, unenforced,
           "this artifact cannot filter or set variables; whatever starts the program must");
}

}  // namespace dshc
