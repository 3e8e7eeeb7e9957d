#include "targets/seatbelt/optimiser.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <map>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::seatbelt {
namespace {

using Kind = Filter::Kind;

void for_each_rule_filter(Profile& profile, const std::function<void(Filter&)>& visit) {
  for (Section& section : profile.sections) {
    for (Allow& rule : section.rules) {
      if (rule.filter) visit(*rule.filter);
    }
  }
}

void for_each_node(Filter& filter, const std::function<void(Filter&)>& visit) {
  visit(filter);
  for (Filter& operand : filter.operands) for_each_node(operand, visit);
}

/// Splits a path's regex before each top-level `/`, before each group that starts with one, and before a
/// final `$`. Joined again, the parts are the regex.
std::vector<std::string> parts_of(std::string_view regex) {
  std::vector<std::string> parts(1);
  std::size_t depth = 0;
  while (!regex.empty()) {
    if (depth == 0 && (regex.starts_with('/') || regex.starts_with("(/") || regex == "$"))
      parts.emplace_back();
    if (regex[0] == '(') ++depth;
    if (regex[0] == ')') --depth;
    // No bracket of regex_of() holds a `]` or a backslash.
    const std::size_t size = regex[0] == '\\' ? 2 : regex[0] == '[' ? regex.find(']') + 1 : 1;
    parts.back() += regex.substr(0, size);
    regex.remove_prefix(size);
  }
  return parts;
}

/// Among the operands of a kAny, replaces `A/x/B` and `A/y/B` by `A/(x|y)/B`, where x and y are the last
/// components. Those are what a policy's braces usually list.
void join_regexes(Filter& list) {
  constexpr std::size_t kMostAlternatives = 8;
  struct Joined {
    std::size_t index;
    std::vector<std::string> names{};
  };
  // By parameter, by what precedes the last component, and by what follows it.
  std::map<std::array<std::string, 3>, Joined> open;
  std::vector<Filter> operands;
  for (Filter& filter : list.operands) {
    std::vector<std::string> parts = filter.kind == Kind::kString && filter.name == "regex"
                                         ? parts_of(filter.text)
                                         : std::vector<std::string>{};
    if (parts.size() < 3 || !parts[parts.size() - 2].starts_with('/')) {
      operands.push_back(std::move(filter));
      continue;
    }
    const std::string end = parts.back();
    const std::string name = parts[parts.size() - 2].substr(1);
    parts.resize(parts.size() - 2);
    const std::string start = join(parts, "");
    Joined& joined = open.try_emplace({filter.parameter, start, end}, Joined{operands.size()}).first->second;
    if (joined.names.size() == kMostAlternatives) joined = {operands.size()};
    joined.names.push_back(name);
    if (joined.names.size() == 1) {
      operands.push_back(std::move(filter));
    } else {
      operands[joined.index].text = sformat("{}/({}){}", start, join(joined.names, "|"), end);
    }
  }
  list = any_of(std::move(operands));
}

/// The procedure that can stand for a filter such as `(subpath (string-append (param "HOME") "/.ssh"))`, or
/// "". A user's parameter gets a prefix, so that one called REGEX or LIST replaces nothing of Scheme's.
std::string procedure_for(const Filter& filter) {
  if (filter.kind != Kind::kString || filter.parameter.empty() || filter.text.empty()) return "";
  const bool is_common = filter.parameter == "HOME" || filter.parameter == "WORKSPACE";
  if (is_common && filter.name == "subpath") return fold_case(filter.parameter);
  const char* relation = filter.name == "subpath" ? "in" : filter.name == "literal" ? "at" : "matching";
  return sformat("{}-{}", relation, fold_case(filter.parameter));
}

/// Moves groups into definitions, and leaves references in their places.
class GroupNamer {
 public:
  explicit GroupNamer(Profile& profile) : profile_(profile) {}

  void run() {
    // Reserve the names that define_procedures() may use.
    for_each_rule_filter(profile_, [&](const Filter& filter) {
      filter.for_each_string(
          [&](const Filter& string, bool /*excluding*/) { names_[procedure_for(string)] = 1; });
    });
    for_each_rule_filter(profile_, [&](const Filter& filter) { count(filter); });
    for_each_rule_filter(profile_, [&](Filter& filter) { replace(filter); });
  }

 private:
  struct Occurrences {
    Filter group;
    std::size_t count = 0;
    /// Empty until the group has been defined.
    std::string name{};
  };

  Occurrences& occurrences_of(const Filter& group) {
    std::list<Occurrences>& namesakes = groups_[{group.name, group.text}];
    const auto found = std::ranges::find(namesakes, group, &Occurrences::group);
    return found != namesakes.end() ? *found : namesakes.emplace_back(Occurrences{group});
  }

  /// What a repeated group holds is counted only once, since it will be written only once.
  void count(const Filter& filter) {
    if (filter.is_group() && ++occurrences_of(filter).count > 1) return;
    for (const Filter& operand : filter.operands) count(operand);
  }

  void replace(Filter& filter) {
    Occurrences* known = filter.is_group() ? &occurrences_of(filter) : nullptr;
    // A group that is no more than a set already has a name.
    const bool gets_name = known != nullptr && (filter.kind == Kind::kSet ||
                                                (known->count > 1 && filter.operands[0].kind != Kind::kSet));
    if (!gets_name || known->name.empty()) {
      for (Filter& operand : filter.operands) replace(operand);
    }
    if (!gets_name) return;
    if (known->name.empty()) {
      known->name = unused_name(filter.name);
      profile_.definitions.push_back({known->name, filter.text, std::move(filter.operands[0])});
    }
    filter = {Kind::kReference, known->name};
  }

  /// Scheme ignores the case of names.
  std::string unused_name(const std::string& wanted) {
    std::size_t& number = names_[fold_case(wanted)];
    return ++number == 1 ? wanted : unused_name(sformat("{}-{}", wanted, number));
  }

  Profile& profile_;
  /// By name and comment. A list, because references to its elements are kept while it grows.
  std::map<std::pair<std::string, std::string>, std::list<Occurrences>> groups_;
  /// How often each name has been asked for.
  std::map<std::string, std::size_t> names_;
};

void define_procedures(Profile& profile) {
  constexpr std::size_t kUsesWorthAProcedure = 3;
  std::map<std::string, std::vector<Filter*>> uses;
  const auto collect = [&](Filter& top) {
    for_each_node(top, [&](Filter& filter) {
      if (const std::string name = procedure_for(filter); !name.empty()) uses[name].push_back(&filter);
    });
  };
  for (Definition& definition : profile.definitions) collect(definition.filter);
  for_each_rule_filter(profile, collect);

  std::vector<Definition> procedures;
  for (const auto& [name, filters] : uses) {
    if (filters.size() < kUsesWorthAProcedure) continue;
    procedures.push_back(
        {name, procedures.empty() ? "Paths that start at a parameter." : "", *filters[0], true});
    for (Filter* filter : filters) *filter = string_filter(name, filter->text);
  }
  profile.definitions.insert(profile.definitions.begin(), procedures.begin(), procedures.end());
}

}  // namespace

Profile optimised(Profile plain) {
  for_each_rule_filter(plain, [](Filter& top) {
    for_each_node(top, [](Filter& filter) {
      if (filter.kind == Kind::kAny) join_regexes(filter);
    });
  });
  GroupNamer(plain).run();
  define_procedures(plain);
  return plain;
}

}  // namespace dshc::seatbelt
