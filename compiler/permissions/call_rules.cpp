#include "compiler/permissions/call_rules.hpp"

#include <algorithm>

namespace dshc::permissions {

std::string_view argument_of(std::string_view tool, std::string_view call) {
  return call.starts_with(call_of(tool, "")) ? call.substr(tool.size() + 1) : "";
}

CallRules::CallRules(std::vector<CallRule> rules) : rules_(std::move(rules)) {
  std::ranges::stable_sort(rules_, std::greater(), &CallRule::rank);
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    for (std::size_t pattern = 0; pattern < rules_[rule].patterns.size(); ++pattern) {
      const std::string start(literal_start(rules_[rule].patterns[pattern]));
      by_start_[start].emplace_back(rule, pattern);
      start_lengths_.insert(start.size());
    }
  }
}

const CallRule* CallRules::deciding(std::string_view call) const {
  const bool is_pattern = literal_start(call).size() != call.size();
  std::size_t first = rules_.size();
  for (const std::size_t length : start_lengths_) {
    if (length > call.size()) break;
    const auto candidates = by_start_.find(call.substr(0, length));
    if (candidates == by_start_.end()) continue;
    for (const auto& [index, pattern] : candidates->second) {
      if (index >= first) break;
      const CallRule& rule = rules_[index];
      if (covers(rule.patterns[pattern], call) && (!rule.test || (!is_pattern && rule.test(call))))
        first = index;
    }
  }
  return first < rules_.size() ? &rules_[first] : nullptr;
}

}  // namespace dshc::permissions
