#include "compiler/import/sbpl/escapes.hpp"

#include "compiler/import/tools/calls.hpp"

namespace dshc::sbpl {

void add_escapes(import::Draft& draft, const std::vector<Rule>& rules, bool allows_only) {
  for (const Rule& rule : rules) {
    if (allows_only && !rule.allows) continue;
    const auto add = [&](const std::string& what) {
      const Node place{Node::Kind::kNull, rule.span};
      const auto ruling = rule.allows ? permissions::Ruling::kAllow : permissions::Ruling::kDeny;
      const std::string_view kind = rule.allows ? "rule" : import::kRemovalEscape;
      if (rule.filters.empty()) add_escape(draft, kind, place, what, ruling);
      for (const Filter& filter : rule.filters)
        add_escape(draft, kind, place, what + " " + description_of(filter), ruling);
    };
    if (rule.leaves_sandbox()) {
      add("no-sandbox");
      draft.warn(Code::kUnconfinedFallback, rule.span,
                 "a program that this rule starts runs without the sandbox",
                 "remove `(with no-sandbox)`, unless that program can run nothing else");
    }
    for (const char* name : {"lsopen", "appleevent-send", "job-creation", "mach-priv*"}) {
      const Operation* escape = find_operation(name);
      for (const Operation* named : rule.operations) {
        // `(deny default)` is where a profile starts from, rather than something that it takes away.
        if (!rule.allows && named == find_operation("default")) continue;
        if (falls_under(escape, named)) {
          add(name);
        } else if (falls_under(named, escape)) {
          add(std::string(named->name));
        }
      }
    }
  }
}

}  // namespace dshc::sbpl
