#include "compiler/import/sbpl/links.hpp"

#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

/// One argument of a filter on paths. For a regular expression, `path` is what follows its `^`.
struct PathUse {
  const Rule* rule;
  const Filter* filter;
  std::string path;
};

void collect_paths(const Rule& rule, const std::vector<Filter>& filters, std::vector<PathUse>& uses) {
  for (const Filter& filter : filters) {
    collect_paths(rule, filter.filters, uses);
    for (const std::string& argument : filter.arguments) {
      if (filter.name == "literal" || filter.name == "subpath" || filter.name == "prefix")
        uses.push_back({&rule, &filter, argument});
      if (filter.name == "regex" && argument.starts_with('^'))
        uses.push_back({&rule, &filter, argument.substr(1)});
    }
  }
}

/// Whether `real` has the effect on the path under /private that `linked` was meant to have.
bool covers_real_path(const PathUse& linked, const PathUse& real) {
  const auto is_named_there = [&](const Operation* operation) {
    return std::ranges::any_of(real.rule->operations,
                               [&](const Operation* general) { return falls_under(operation, general); });
  };
  const std::string meant = "/private" + linked.path;
  const std::string_view tree(real.path.data(), real.path.find_last_not_of('/') + 1);
  return real.rule->allows == linked.rule->allows &&
         std::ranges::all_of(linked.rule->operations, is_named_there) &&
         (real.path == meant || (real.filter->name == "subpath" && is_within(meant, tree)));
}

}  // namespace

bool is_at_or_beneath_link(const std::string& path) {
  return is_within(path, "/tmp") || is_within(path, "/var") || is_within(path, "/etc");
}

void warn_of_links(import::Draft& draft, const std::vector<Rule>& rules) {
  std::vector<PathUse> uses;
  for (const Rule& rule : rules) collect_paths(rule, rule.filters, uses);
  std::vector<PathUse> real;
  std::ranges::copy_if(uses, std::back_inserter(real),
                       [](const PathUse& use) { return use.path.starts_with("/private"); });
  for (const PathUse& use : uses) {
    // Passing through a link needs a rule on the link itself.
    const bool is_link_itself = use.filter->name == "literal" && components_of(use.path).size() == 1;
    if (!is_at_or_beneath_link(use.path) || is_link_itself ||
        std::ranges::any_of(real, [&](const PathUse& other) {
          spend(100);
          return covers_real_path(use, other);
        }))
      continue;
    draft.warn(Code::kIgnoredRule, use.filter->span,
               sformat("this {} matches nothing, since `/{}` is a link and Seatbelt matches real paths",
                       use.rule->allows ? "allow" : "deny", components_of(use.path).front()),
               "start the path with `/private`",
               use.rule->allows ? "allow through a link" : "deny through a link");
  }
}

}  // namespace dshc::sbpl
