// Lowering in the test's own process, for the targets that need no files.
#pragma once

#include <set>

#include "targets/target.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {

struct Lowered {
  std::string artifact;
  std::set<std::string> gaps;

  Lowered(const dshc::EffectivePolicy& effective, const std::string& target) {
    dshc::Gaps found(effective, target);
    artifact = dshc::target_named(target).lower({effective}, found);
    for (const dshc::Gap& gap : found.all()) gaps.emplace(gap.code->name);
  }
};

/// Looks where `./dev` installs it too; see available().
bool powershell_is_here();
/// Runs a script; a relative one is in tests/models/.
Result powershell(const Scratch& scratch, const std::string& script, const Words& arguments);

/// The text of each policy under golden/compile/ that is meant for `os` and has a confined default mode.
std::vector<std::string> golden_policies(dshc::Os os);

/// Paths at, beside and beneath each of the effective policy's patterns.
std::set<std::string> paths_around(const dshc::EffectivePolicy& effective);

}  // namespace test
