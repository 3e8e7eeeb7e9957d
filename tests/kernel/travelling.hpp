// Artifacts that are compiled in one home and used in another, whose names are awkward.
#pragma once

#include "tests/kernel/confined.hpp"
#include "tests/twin/twin.hpp"

namespace test {

/// The shells that a portable wrapper has to work under, each as the words that run a script.
const std::vector<Words>& wrapper_shells();

/// A colleague's machine: a home with a workspace in it.
class Colleague {
 public:
  explicit Colleague(User user);

  /// Paths within the scratch directory.
  static constexpr const char* kHome = "col league's \"$HOME\" [é]*";
  const std::string workspace = std::string(kHome) + "/src/a\\pp `x`";

  /// Compiles `policy` with `--portable` and `options` in another home, and keeps the artifact as `artifact`.
  Result compile(const std::string& policy, const Words& options) const;
  /// Runs `command` in the workspace, after handing every file to the user.
  [[nodiscard]] Result run(const Words& command) const;
  /// Runs `command` under the wrapper in `artifact`.
  [[nodiscard]] Result wrapped(const Words& command, const Words& shell = {"sh"}) const;
  /// The words that start a command which makes `attempts`; see prober_arguments.
  [[nodiscard]] Words prober(const Attempts& attempts) const;
  /// Plants `tree` in the workspace; see Scratch::plant.
  void plant(const std::string& tree) const;

  Scratch scratch;
  Launch launch;
  const std::string artifact = scratch / "artifact";
};

/// Makes some of a fixed list of files in the colleague's workspace, and returns their paths from there.
Words random_awkward_files(const Colleague& colleague, twin::Dice& dice);
/// Rules on reading and writing beneath `/WS`, which stands for the workspace.
twin::Policy random_rules(twin::Dice& dice, bool with_wildcards);
/// The text of a whole policy with those rules.
std::string text_of(const twin::Policy& rules);

}  // namespace test
