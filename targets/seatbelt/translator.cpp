#include "targets/seatbelt/translator.hpp"

#include <unordered_set>

#include "compiler/policy/secret_rules.hpp"
#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/seatbelt/citations.hpp"
#include "targets/seatbelt/regex.hpp"

namespace dshc::seatbelt {
namespace {

/// The simplest filter for a pattern of Mach service names: an exact name, a prefix, or a regex.
Filter service(const Pattern& pattern, bool excluding) {
  if (pattern.is_literal()) return string_filter("global-name", std::string(name_of(pattern.base())));
  const Segment& name = pattern.tail().front();
  if (name.pieces().back().kind == Piece::Kind::kStar && !name.text().empty() &&
      decode(name.text()).size() + 1 == name.pieces().size()) {
    return string_filter("global-name-prefix", name.text());
  }
  return string_filter("global-name-regex", "^" + regex_of(name, {false, excluding}) + "$");
}

/// `subpath` ignores case, but `regex` may not. If a parameter's value differed in case from the path on
/// disk, its `subpath` allows would still match while its regex exclusions would not. To fail safe, this
/// excludes every path that such a parameter matches as a `subpath` but not as a regex.
Filter unless_miscased(Filter filter) {
  std::set<std::string> parameters;
  filter.for_each_string([&](const Filter& string, bool excluding) {
    if (excluding && string.name == "regex" && !string.parameter.empty()) parameters.insert(string.parameter);
  });
  std::vector<Filter> miscased;
  miscased.reserve(parameters.size());
  for (const std::string& name : parameters)
    miscased.push_back(except(string_filter("subpath", "", name), string_filter("regex", "(/|$)", name)));
  return except(
      std::move(filter),
      group("miscased", "All of a parameter whose case differs from the disk's, where a regex could miss.",
            any_of(std::move(miscased)), Filter::Kind::kSet));
}

}  // namespace

Filter Translator::allowed(Axis axis) const {
  Filter granted = rules(granting_axes(axis), true);
  if (axis != Axis::kExec) return group("may-" + name_of(axis), "", unless_denied(std::move(granted), axis));
  Filter named = unless_miscased(except(std::move(granted), rules({Axis::kExec}, false)));
  return both(std::move(named), allowed(Axis::kRead));
}

Filter Translator::unless_denied(Filter wanted, Axis axis, const Set& others) const {
  Filter ruled_out =
      group(name_of(axis) + "-ruled-out", "What exceptions, assertions and ceilings keep from the baseline.",
            of(others, Domain::kPath, true), Filter::Kind::kSet);
  return unless_miscased(
      except(except(std::move(wanted), rules(denying_axes(axis), false)), std::move(ruled_out)));
}

Filter Translator::rules(const std::vector<Axis>& axes, bool allows) const {
  std::vector<Filter> by_axis;
  for (const Axis axis : axes) {
    std::vector<Filter> groups;
    const Terms& terms = allows ? effective_.allows(axis) : effective_.denies(axis);
    for (auto term = terms.begin(); term != terms.end();) {
      const Rule& rule = *term->rule;
      std::vector<Set> sets;
      for (; term != terms.end() && term->rule == &rule; ++term) sets.push_back(term->set);
      // Translate the statement's items, which keep the names of sets, unless a launcher has added terms such
      // as the targets of links.
      const bool is_as_written = std::ranges::equal(sets, as_written_.terms_of(rule), {}, {}, &Term::set);
      groups.push_back(citing(
          rule, is_as_written ? statement(rule, !allows) : of(Set::of(sets), domain_of(axis), !allows)));
    }
    const Filter::Kind kind = groups.size() > 1 ? Filter::Kind::kSet : Filter::Kind::kGroup;
    by_axis.push_back(
        group(name_of(axis) + (allows ? "-allows" : "-denies"), "", any_of(std::move(groups)), kind));
  }
  return any_of(std::move(by_axis));
}

Filter Translator::statement(const Rule& rule, bool excluding) const {
  const Domain domain = domain_of(rule.axis);
  return except(items(rule.items, domain, excluding), items(rule.excepts, domain, !excluding));
}

Filter Translator::items(const std::vector<Item>& items, Domain domain, bool excluding) const {
  std::vector<Filter> filters;
  for (auto item = items.begin(); item != items.end();) {
    // The members of a named set are next to each other, and have the set's name as their mention.
    const Item& first = *item;
    std::vector<Filter> members;
    std::optional<Span> declared_at;
    for (; item != items.end() && item->mention == first.mention; ++item) {
      if (!effective_.in_scope(item->scope)) continue;
      members.push_back(item->kind == Item::Kind::kSecrets
                            ? secrets(domain, excluding)
                            : of(as_written_.covered_by(*item, domain), domain, excluding));
      if (!declared_at && item->span != item->mention) declared_at = item->span;
    }
    Filter mentioned = any_of(std::move(members));
    if (declared_at) {
      mentioned = group(name_of_set(first, domain),
                        sformat("The set `{}`, from {}.", first.mention.text(),
                                place_of(effective_.policy(), *declared_at)),
                        std::move(mentioned), Filter::Kind::kSet);
    }
    filters.push_back(std::move(mentioned));
  }
  return any_of(std::move(filters));
}

Filter Translator::secrets(Domain domain, bool excluding) const {
  const auto statements = [&](const std::vector<const Rule*>& rules, bool are_excluding,
                              bool cites_standard) {
    std::vector<Filter> groups;
    for (const Rule* rule : rules) {
      if (domain_of(rule->axis) != domain || !effective_.in_scope(rule->scope)) continue;
      Filter filter = statement(*rule, are_excluding);
      groups.push_back(rule->span.standard() && !cites_standard ? std::move(filter)
                                                                : citing(*rule, std::move(filter)));
    }
    return any_of(std::move(groups));
  };
  const Policy& policy = effective_.policy();
  std::vector<const Rule*> exposes;
  exposes.reserve(policy.exposes.size());
  for (const Rule& rule : policy.exposes) exposes.push_back(&rule);
  // The standard catalogue is one long list, which the set's own comment cites.
  return group(domain == Domain::kService ? "secret-services" : "secrets",
               "std/secrets and the policy's own, unless exposed.",
               any_of({except(statements(exposable_secrets(policy), excluding, false),
                              statements(exposes, !excluding, true)),
                       statements(places_of_keys(policy), excluding, true)}),
               Filter::Kind::kSet);
}

Filter Translator::citing(const Rule& rule, Filter filter) const {
  return group(name_of_statement(rule.span), citation_of(effective_.policy(), rule.span), std::move(filter));
}

Filter Translator::of(const Set& set, Domain domain, bool excluding) const {
  if (set.is_nothing()) return {};
  // A set shares its parts and a filter does not, so the filter can be far larger.
  spend(8 * sizeof(Filter));
  if (set.kind() == Set::Kind::kPattern)
    return domain == Domain::kService ? service(set.pattern(), excluding) : path(set.pattern(), excluding);
  const std::vector<Set>& operands = set.operands();
  if (set.kind() == Set::Kind::kIntersection)
    return both(of(operands[0], domain, excluding), of(operands[1], domain, excluding));
  if (set.kind() == Set::Kind::kDifference)
    return except(of(operands[0], domain, excluding), of(operands[1], domain, !excluding));
  std::vector<Filter> members;
  members.reserve(operands.size());
  for (const Set& member : set.grouped_members()) members.push_back(of(member, domain, excluding));
  return any_of(std::move(members));
}

Filter Translator::path(const Pattern& pattern, bool excluding) const {
  // Seatbelt sees a path on the data volume without the volume's prefix, which a link's target may have.
  // /home is the opposite case, since it is a link into that volume. Both kinds of path are written with and
  // without the prefix.
  constexpr std::string_view kVolume = "/System/Volumes/Data";
  const bool is_home = is_within(pattern.folded_base(), "/home");
  const bool names_volume = pattern.folded_base().starts_with(fold_case(kVolume) + "/");
  if (!is_home && !names_volume) return spelled(pattern, excluding);
  const Pattern other = (is_home ? pattern.moved("/", kVolume) : pattern.moved(kVolume, "/")).front();
  return any_of({spelled(pattern, excluding), spelled(other, excluding)});
}

Filter Translator::spelled(const Pattern& pattern, bool excluding) const {
  const auto [parameter, rest] = effective_.bound().split(pattern.base());
  const bool beneath = pattern.reach() == Reach::kBeneath;
  if (pattern.is_literal()) {
    return string_filter(beneath ? "subpath" : "literal", parameter.empty() && rest.empty() ? "/" : rest,
                         parameter);
  }
  std::string regex = parameter.empty() ? "^" : "";
  for (const Segment& segment : effective_.bound().segments_of(pattern))
    regex += segment.is_deep() ? "(/[^/]+)*" : "/" + regex_of(segment, {true, excluding});
  return string_filter("regex", regex + (beneath ? "(/|$)" : "$"), parameter);
}

Filter Translator::parents(const std::vector<const Pattern*>& patterns) const {
  std::vector<Filter> literals;
  std::vector<Filter> globs;
  std::unordered_set<std::string_view> visited;
  for (const Pattern* pattern : patterns) {
    for (const Pattern& parent : pattern->named_parents())
      (parent.is_literal() ? literals : globs).push_back(path(parent, true));
    for (std::string_view at = pattern->base(); at.size() > 1 && visited.insert(at).second;
         at = parent_of(at)) {
      const auto [parameter, rest] = effective_.bound().split(at);
      if (!parameter.empty() && rest.empty()) {
        literals.push_back(string_filter("path-ancestors", "", parameter));
        break;
      }
      literals.push_back(path(Pattern(parent_of(at), {}, Reach::kExact, pattern->folding()), true));
    }
  }
  literals.push_back(except(any_of(std::move(globs)), word_filter("vnode-type", "REGULAR-FILE")));
  return any_of(std::move(literals));
}

}  // namespace dshc::seatbelt
