// From what a command was seen to try, to the rules that would let it.
#pragma once

#include "driver/learning/rehearsal.hpp"
#include "driver/learning/revision.hpp"

namespace dshc::driver {

/// An access that gets no rule.
struct Withheld {
  Access access;
  std::string reason;
};

struct Leftovers {
  /// The banned accesses. The user is warned that the command has tried them.
  Sample<Withheld> forbidden{};
  /// Those for which there is no sensible rule.
  Sample<Withheld> left_out{};
  /// The other modes that allow some of what the rules are for.
  std::set<std::string> wider_modes{};
};

inline constexpr std::size_t kMostRules = 200;
inline constexpr const char* kTooManyRules = "there are too many rules already";

/// Adds those of `rules` that `revision` takes, and leaves out the first access of each other.
void add_or_leave_out(const std::vector<LearnedRule>& rules, Revision& revision, Leftovers& leftovers);

/// Adds to `revision` the rules for `rehearsal`, and returns what they do not cover. `bans` are those of the
/// policy as it was. `modules` is null if none is to be proposed.
Leftovers propose(const Preparation& preparation, const Rehearsal& rehearsal, const Bans& bans,
                  const KnownModules* modules, Revision& revision);

}  // namespace dshc::driver
