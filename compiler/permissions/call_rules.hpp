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

/// The text, or the pattern, of a call of `tool`.
inline std::string call_of(std::string_view tool, std::string_view argument) {
  return std::string(tool) + kArgument + std::string(argument);
}
/// The argument of such a call, or "" if it is not one of `tool`.
std::string_view argument_of(std::string_view tool, std::string_view call);

struct CallRule {
  /// It has no source for one of the agent's defaults.
  Span span;
  /// How a message names the rule.
  std::string name;
  Ruling ruling;
  std::size_t rank;
  /// Patterns of calls.
  std::vector<std::string> patterns;
  /// Set if the patterns say too much. It decides about a call that one of them matches.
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

/// A loosening for each rule that causes one, up to `most`. None is missed. The result is exact if the
/// patterns have no wildcard but kAnyText, and no rule has a test. Throws OutOfBudget.
std::vector<Loosening> loosenings(const CallRules& before, const CallRules& after, std::size_t most);

}  // namespace dshc::permissions
