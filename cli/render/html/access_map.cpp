#include "cli/render/html/access_map.hpp"

#include "cli/render/answers.hpp"
#include "cli/render/outline_rows.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

class AccessMap {
 public:
  using Ref = PageData::Ref;

  AccessMap(const driver::ModeOnSystem& on_system, PageData& data, Excerpts& excerpts)
      : on_system_(on_system), data_(data), excerpts_(excerpts) {}

  /// A row of several nodes becomes a folded entry that holds them.
  Ref entries(const std::vector<OutlineNode>& nodes) {
    return data_.list(rows_of_outline(pointers_to(nodes), false), [&](const OutlineRow& row) {
      if (row.size() == 1) return entry(*row.front());
      return data_.object(
          {{"isGroup", true},
           {"origin", source_of(*row.front()->item)},
           {"children", data_.list(row, [&](const OutlineNode* node) { return entry(*node); })}});
    });
  }

 private:
  /// One decision that holds for several axes.
  struct Outcome {
    std::vector<std::string> axes;
    bool allowed;
    std::vector<Ref> rules;
    std::string_view unmatched;
  };

  Ref entry(const OutlineNode& node) {
    const std::string example = on_system_.effective.spell(Axis::kRead, node.sample);
    return data_.object(
        {{"name", node.name},
         {"pattern", node.pattern != node.name ? node.pattern : ""},
         {"example", example != node.pattern ? example : ""},
         {"origin", node.item != nullptr ? source_of(*node.item) : ""},
         {"outcomes", outcomes_at(node.sample)},
         {"children", node.children.empty() ? std::nullopt : std::optional(entries(node.children))}});
  }

  Ref outcomes_at(const std::string& path) {
    std::vector<Outcome> outcomes;
    for (const Axis axis : kPathAxes) {
      const Decision decision = decide(on_system_.deciding(axis), axis, path);
      Outcome outcome{{}, decision.allowed, {}, why_unmatched(decision, axis)};
      for (const Citation& citation : decision.citations)
        outcome.rules.push_back(cited(citation, decision.allowed));
      const auto same = std::ranges::find_if(outcomes, [&](const Outcome& other) {
        return std::tie(other.allowed, other.rules, other.unmatched) ==
               std::tie(outcome.allowed, outcome.rules, outcome.unmatched);
      });
      (same != outcomes.end() ? *same : outcomes.emplace_back(outcome)).axes.push_back(name_of(axis));
    }
    return data_.list(outcomes, [&](const Outcome& outcome) {
      return data_.object({{"axes", join(outcome.axes, " ")},
                           {"allowed", outcome.allowed},
                           {"unmatched", outcome.unmatched},
                           {"rules", data_.list(outcome.rules)}});
    });
  }

  Ref cited(const Citation& citation, bool allowed) {
    const Term& term = *citation.term;
    const std::string_view role = role_of(citation, allowed);
    const auto key = std::tuple(&term, role, citation.exception);
    if (const auto known = citations_.find(key); known != citations_.end()) return known->second;
    const Span& origin = term.head.pattern().origin();
    const Ref made =
        data_.object({{"role", role},
                      {"rule", statement_of(term)},
                      {"source", excerpts_.of(term.item->mention)},
                      {"member", origin != term.item->mention ? excerpts_.of(origin) : std::nullopt},
                      {"exception", excerpts_.of(citation.exception)}});
    return citations_.emplace(key, made).first->second;
  }

  const driver::ModeOnSystem& on_system_;
  PageData& data_;
  Excerpts& excerpts_;
  std::map<std::tuple<const Term*, std::string_view, Span>, Ref> citations_;
};

}  // namespace

PageData::Ref access_map(const driver::ModeOnSystem& on_system, PageData& data, Excerpts& excerpts) {
  return AccessMap(on_system, data, excerpts).entries(on_system.paths);
}

}  // namespace dshc::cli
