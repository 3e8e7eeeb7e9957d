// Rules on an agent's tool calls. Every agent's precedence is expressed as a rank: the matching rule with the
// highest rank decides.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "compiler/permissions/wildcards.hpp"
#include "grammar/diagnostics/source.hpp"

namespace dshc::permissions {

/// From the most permissive to the least. A call that no rule matches is unlisted. The agent then asks,
/// unless it takes the call for harmless or another layer allows it.
enum class Ruling { kAllow, kUnlisted, kAsk, kDeny };

/// Joins a tool's name and its argument into the text of a call. Either may contain wildcards, and the result
/// is then a pattern.
inline std::string call_of(std::string_view tool, std::string_view argument) {
  return std::string(tool) + kArgument + std::string(argument);
}
/// Returns the argument of `call`, or "" if it is not a call of `tool`.
std::string_view argument_of(std::string_view tool, std::string_view call);

struct CallRule {
  /// Where the rule is written. For one of the agent's built-in defaults, the span has no source.
  Span span;
  /// How a message names the rule.
  std::string name;
  Ruling ruling;
  std::size_t rank;
  /// The patterns of the calls that the rule matches, each in the form that call_of() makes.
  std::vector<std::string> patterns;
  /// Set if the patterns match more calls than the rule does. The rule then matches a call only if a pattern
  /// matches it and this function returns true.
  std::function<bool(std::string_view call)> test{};
  /// The sub-agent or mode that the rule is for. Such a rule is meant to override the others.
  std::string scope{};
};

class CallRules {
 public:
  CallRules() = default;
  /// Among rules of one rank, the earliest decides.
  explicit CallRules(std::vector<CallRule> rules);

  /// The highest rank comes first.
  [[nodiscard]] const std::vector<CallRule>& rules() const { return rules_; }
  /// The rule that decides about `call`, or null. If `call` is a pattern, this is the first rule that is
  /// known to match all of it.
  [[nodiscard]] const CallRule* deciding(std::string_view call) const;
  [[nodiscard]] Ruling ruling(std::string_view call) const {
    const CallRule* rule = deciding(call);
    return rule != nullptr ? rule->ruling : Ruling::kUnlisted;
  }

 private:
  std::vector<CallRule> rules_;
  /// For each literal_start() of a pattern, the indexes of such rules and of their patterns, in order.
  std::map<std::string, std::vector<std::pair<std::size_t, std::size_t>>, std::less<>> by_start_;
  std::set<std::size_t> start_lengths_;
};

/// A call that one set of rules treats more permissively than another.
struct Loosening {
  std::string call;
  /// The rules that decide about it; null where it is unlisted.
  const CallRule* before;
  const CallRule* after;
};

/// Finds the calls that `after` treats more permissively than `before`. Returns one example for each rule
/// that is responsible, up to `most` in all. It may report a loosening that is not real, but only if a
/// pattern has a wildcard other than kAnyText, or a rule has a test. It never misses one. Throws OutOfBudget.
std::vector<Loosening> loosenings(const CallRules& before, const CallRules& after, std::size_t most);

}  // namespace dshc::permissions
