#include "targets/seatbelt/filters.hpp"

#include <functional>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/seatbelt/regex.hpp"

namespace dshc::seatbelt {
namespace {

using Leaf = std::function<Form(const Pattern&, bool excluding)>;

/// Translates a set expression into nested filters, calling `leaf` for each pattern. `excluding` is inverted
/// on the right-hand side of each difference.
Form translate(const Set& set, bool excluding, const Leaf& leaf) {
  if (set.is_nothing()) return {};
  if (set.kind() == Set::Kind::kPattern) return leaf(set.pattern(), excluding);
  const std::vector<Set>& operands = set.operands();
  if (set.kind() == Set::Kind::kIntersection) {
    return both(translate(operands[0], excluding, leaf), translate(operands[1], excluding, leaf));
  }
  if (set.kind() == Set::Kind::kDifference) {
    return except(translate(operands[0], excluding, leaf), translate(operands[1], !excluding, leaf));
  }
  std::vector<Form> members;
  members.reserve(operands.size());
  for (const Set& member : set.grouped_members()) members.push_back(translate(member, excluding, leaf));
  return any_of(std::move(members));
}

/// The simplest filter for a pattern of Mach service names: an exact name, a prefix, or a regex.
Form service(const Pattern& pattern, bool excluding) {
  if (pattern.is_literal()) return filter("global-name", string_of(name_of(pattern.base())));
  const Segment& name = pattern.tail().front();
  if (name.pieces().back().kind == Piece::Kind::kStar && !name.text().empty() &&
      decode(name.text()).size() + 1 == name.pieces().size()) {
    return filter("global-name-prefix", string_of(name.text()));
  }
  return filter("global-name-regex", string_of("^" + regex_of(name, {false, excluding}) + "$"));
}

std::string parameter_of(const std::string& name) { return "(param \"" + name + "\")"; }

std::string regex_start(const std::string& value) { return "\"^\" (regex-quote " + value + ")"; }

}  // namespace

Form Filters::paths(const Set& set) {
  std::set<std::string> in_regexes;
  Form form = translate(set, false, [&](const Pattern& pattern, bool excluding) {
    if (excluding && !pattern.is_literal()) in_regexes.insert(bound_.split(pattern.base()).parameter);
    return path(pattern, excluding);
  });
  in_regexes.erase("");
  // `subpath` ignores case, but `regex` may not. If a parameter's value differed in case from the path on
  // disk, its `subpath` allows would still match while its regex exclusions would not. To fail safe, exclude
  // every path that the parameter matches as a `subpath` but not as a regex.
  std::vector<Form> wrong_case;
  for (const std::string& name : in_regexes) {
    const std::string value = parameter_of(name);
    wrong_case.push_back(
        except(filter("subpath", value), filter("regex", string_of(regex_start(value), "(/|$)"))));
  }
  return except(std::move(form), any_of(std::move(wrong_case)));
}

Form Filters::services(const Set& set) { return translate(set, false, service); }

Form Filters::path(const Pattern& pattern, bool excluding) {
  // Seatbelt matches resolved paths, and on macOS /home is a symbolic link to
  // /System/Volumes/Data/home. Seatbelt drops that prefix from other paths on the data volume, but not
  // from this one, so match both spellings.
  if (!is_within(pattern.folded_base(), "/home") || pattern.base().empty())
    return spelled(pattern, excluding);
  return any_of(
      {spelled(pattern, excluding), spelled(pattern.moved("/", "/System/Volumes/Data").front(), excluding)});
}

Form Filters::spelled(const Pattern& pattern, bool excluding) {
  const auto [parameter, rest] = bound_.split(pattern.base());
  const std::string start = parameter.empty() ? "" : parameter_of(*parameters_.insert(parameter).first);
  const bool beneath = pattern.reach() == Reach::kBeneath;
  if (pattern.is_literal()) {
    return filter(beneath ? "subpath" : "literal",
                  string_of(start, start.empty() && rest.empty() ? "/" : rest));
  }
  const Segments segments = bound_.segments_of(pattern);
  std::string regex = start.empty() ? "^" : "";
  for (const Segment& segment : segments) {
    regex += segment.is_deep() ? "(/[^/]+)*" : "/" + regex_of(segment, {true, excluding});
  }
  return filter("regex",
                string_of(start.empty() ? "" : regex_start(start), regex + (beneath ? "(/|$)" : "$")));
}

std::vector<Form> Filters::parents(const Pattern& pattern, Visited& visited) {
  std::vector<Form> found;
  for (const Pattern& parent : pattern.named_parents()) {
    Form named = path(parent, true);
    found.push_back(parent.is_literal() ? std::move(named)
                                        : except(std::move(named), {"(vnode-type REGULAR-FILE)"}));
  }
  for (std::string_view at = pattern.base(); at.size() > 1; at = parent_of(at)) {
    if (!visited.insert(at).second) break;
    const auto [parameter, rest] = bound_.split(at);
    if (!parameter.empty() && rest.empty()) {
      found.push_back(filter("path-ancestors", parameter_of(*parameters_.insert(parameter).first)));
      break;
    }
    found.push_back(path(Pattern(parent_of(at), {}, Reach::kExact, pattern.folding()), true));
  }
  return found;
}

}  // namespace dshc::seatbelt
