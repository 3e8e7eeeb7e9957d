// A machine in memory on which `learn` is run, with a back end that has a throwaway layer.
#pragma once

#include "driver/learning/learn.hpp"
#include "tests/driver/machine.hpp"

namespace test {

struct Learner : Machine {
  Learner() {
    runtime.scripts.front().has_layer = true;
    runtime.ports.is_private = true;
    runtime.attempts.emplace();
  }

  /// Has the command try `path`.
  void tries(dshc::runtime::Use use, const std::string& path) { runtime.attempts->add({path, use, true}); }
  /// The same for reading a file, which is made.
  void reads(const std::string& path) {
    host.write(path, "");
    tries(dshc::runtime::Use::kRead, path);
  }

  /// Runs `lesson`, and returns the statements that it proposes.
  Words learn() {
    result = dshc::driver::learn(context, lesson);
    Words statements;
    for (const dshc::driver::LearnedRule& rule : result.rules) statements.push_back(rule.statement);
    return statements;
  }

  dshc::driver::LearnRequest lesson{.policy = "policy.dsh", .run = {{"make"}}, .writes = true};
  dshc::driver::LearnResult result;
};

}  // namespace test
