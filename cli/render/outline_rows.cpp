#include "cli/render/outline_rows.hpp"

namespace dshc::cli {
namespace {

/// Whether the standard library has supplied the pattern. `item` is null for a directory that only holds
/// other nodes.
bool is_from_library(const Item* item) {
  return item != nullptr && (item->kind == Item::Kind::kSecrets || item->span.standard());
}

}  // namespace

OutlineNodes pointers_to(const std::vector<OutlineNode>& nodes) {
  OutlineNodes pointers;
  pointers.reserve(nodes.size());
  for (const OutlineNode& node : nodes) pointers.push_back(&node);
  return pointers;
}

std::string source_of(const Item& item) {
  if (item.kind == Item::Kind::kSecrets || item.span != item.mention) return std::string(item.mention.text());
  if (item.span.is_tools_default()) return "by default";
  if (!item.span.standard()) return std::string(name_of(item.span.place()));
  const std::string& module = item.span.source->name();
  return module.starts_with("std/tools/") ? "std/tools" : module;
}

std::vector<OutlineRow> rows_of_outline(const OutlineNodes& nodes, bool joins_floating) {
  std::vector<OutlineRow> rows;
  // The indexes of the rows that may be shared, by their source.
  std::map<std::string, std::vector<std::size_t>> shared;
  for (const OutlineNode* node : nodes) {
    const bool may_share = node->children.empty() || (joins_floating && node->name.starts_with("**/"));
    if (!is_from_library(node->item) || !may_share || node->name.starts_with('$')) {
      rows.push_back({node});
      continue;
    }
    std::vector<std::size_t>& indexes = shared[source_of(*node->item)];
    const auto alike = std::ranges::find(indexes, node->rights,
                                         [&](std::size_t index) { return rows[index].front()->rights; });
    if (alike != indexes.end()) {
      rows[*alike].push_back(node);
    } else {
      indexes.push_back(rows.size());
      rows.push_back({node});
    }
  }
  return rows;
}

std::vector<OutlineRow> row_for_each(const OutlineNodes& nodes) {
  std::vector<OutlineRow> rows;
  rows.reserve(nodes.size());
  for (const OutlineNode* node : nodes) rows.push_back({node});
  return rows;
}

OutlineNodes children_of_row(const OutlineRow& row) {
  OutlineNodes children = pointers_to(row.front()->children);
  for (std::size_t i = 1; i < row.size(); ++i) {
    for (const OutlineNode& child : row[i]->children) {
      const auto is_same = [&](const OutlineNode* other) {
        return other->name == child.name && other->rights == child.rights;
      };
      if (std::ranges::none_of(children, is_same)) children.push_back(&child);
    }
  }
  return children;
}

}  // namespace dshc::cli
