#include "compiler/policy/imported.hpp"

#include "compiler/policy/policy.hpp"

namespace dshc {

const Doubt& Imported::doubt_about(Axis axis, const Span& allow) const {
  const auto relevance = [&](const Doubt& doubt) {
    const auto shares_subjects = [&](Axis other) { return domain_of(other) == domain_of(axis); };
    return std::tuple(doubt.span == allow.as_written(), std::ranges::count(doubt.axes, axis) != 0,
                      std::ranges::any_of(doubt.axes, shares_subjects));
  };
  return *std::ranges::max_element(doubts, {}, relevance);
}

}  // namespace dshc
