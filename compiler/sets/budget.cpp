#include "compiler/sets/budget.hpp"

#include <algorithm>
#include <limits>

namespace dshc {
namespace {

/// What the calling thread may still spend. Outside any budget, that is more than it ever can.
///
/// This is the one variable that is both static and mutable. The alternative is a parameter on every
/// operation on sets, operators included, which a caller could forget to pass on.
std::size_t& steps_left() {
  thread_local std::size_t left = std::numeric_limits<std::size_t>::max();
  return left;
}

}  // namespace

WorkBudget::WorkBudget(std::size_t steps) : reserve_(steps_left() - std::min(steps, steps_left())) {
  steps_left() -= reserve_;
}

WorkBudget::~WorkBudget() { steps_left() += reserve_; }

void spend(std::size_t steps) {
  std::size_t& left = steps_left();
  if (steps <= left) {
    left -= steps;
    return;
  }
  left = 0;
  throw OutOfBudget("comparing this file's rules takes more than the budget of work, so nothing is proved",
                    "use fewer rules or modes: name directories rather than their files, and remove repeats");
}

bool is_out_of_work() { return steps_left() == 0; }

}  // namespace dshc
