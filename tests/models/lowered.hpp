// Compiles policies in the test's own process, for the targets that do not look at this machine's files.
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
    dshc::Gaps found(effective, dshc::target_named(target).id);
    artifact = dshc::target_named(target).lower({effective}, found);
    for (const dshc::Gap& gap : found.all()) gaps.emplace(name_of(gap.code));
  }
};

/// Whether pwsh is on PATH or in build/tools, where `./dev` installs it. If not, the test is skipped or fails
/// as with available().
bool powershell_is_here();
/// Runs a PowerShell script. A relative path is taken to be in tests/models/.
Result powershell(const Scratch& scratch, const std::string& script, const Words& arguments);

/// The text of each policy under golden/compile/ that is meant for `os` and has a confined default mode.
std::vector<std::string> golden_policies(dshc::Os os);

/// Paths at, beside and beneath each of the effective policy's patterns.
std::set<std::string> paths_around(const dshc::EffectivePolicy& effective);

}  // namespace test
