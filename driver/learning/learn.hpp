// `dshc learn`: the rules that a command lacks, found by running it confined.
#pragma once

#include "compiler/queries/diff.hpp"
#include "driver/learning/proposal.hpp"

namespace dshc::driver {

struct LearnRequest {
  /// By default, that of the workspace.
  std::optional<std::string> policy;
  RehearsalRequest run;
  Choices choices{};
  bool uses_modules = true;
  /// Whether to edit the policy's file, if the command succeeds.
  bool writes = false;
};

struct LearnResult {
  /// kNo if the command has failed.
  Status status = Status::kCannotAnswer;
  runtime::Ending ending{};
  Loaded before{};
  /// With the rules, and what it gains by them.
  Loaded after{};
  Difference difference{};
  std::vector<LearnedRule> rules{};
  /// Empty if there are no rules.
  std::string unified_diff{};
  Leftovers leftovers{};
  /// The connections that were neither opened nor banned, for lack of a yes.
  std::vector<std::string> unopened{};
  /// Each a reason why the command may need more than it was seen to.
  std::vector<std::string> doubts{};
  bool is_written = false;
};

/// Never runs the command unconfined. Throws Failure, and has then left the policy as it was.
LearnResult learn(const Context& context, const LearnRequest& request);

}  // namespace dshc::driver
