// Running a command under an artifact on the real kernel.
#pragma once

#include <functional>

#include "compiler/files/descriptor.hpp"
#include "tests/support/scratch.hpp"

namespace test {

/// Whether the target works here; see available().
bool works_here(const std::string& target);
unsigned kernel_abi();

using User = std::optional<unsigned>;
/// What to put before a command that needs FUSE, for starting it with `launch`. Where only root may open
/// /dev/fuse, an ordinary user gets a device of the test's own in its place, in a private mount namespace.
Words with_fuse(const Scratch& scratch, Launch& launch);

using Scenario = std::function<void(const std::string& target, const Scratch&, User)>;
/// Plays a scenario on each target that works here, as each of users(), in a fresh directory.
void on(const Words& targets, const Scenario& scenario);

/// `rules` in a policy without the catalogue's denies, which would split every Landlock grant.
std::string plain(const std::string& rules);

/// A listener of the test's own, on a free loopback port or at a path.
struct Server {
  dshc::Descriptor socket;
  std::string port;

  Server();
  explicit Server(const std::string& path);
};

/// A policy in force on a scratch tree, which is handed to `user`: through the artifact of `landlock` or
/// `bwrap`, or through `dshc run` for a target such as `run:linux`, or `run:live` for that with `--live`.
class Confined {
 public:
  Confined(const Scratch& scratch, std::string target, const std::string& policy,
           std::optional<unsigned> user, const Words& options = {});

  /// The result of compiling, or of running a command that does nothing.
  [[nodiscard]] const Result& compiled() const { return compiled_; }
  /// The prober's 1 or 0 for each pair of an action and its argument.
  [[nodiscard]] std::string probe(const Words& actions) const;
  /// The same, after the host has run `script` while the sandbox waits.
  [[nodiscard]] std::string probe_after(const std::string& script, const Words& actions) const;
  /// Runs `inside`, in which each `host` waits for the host to run the next of `steps`.
  [[nodiscard]] Result in_turns(const std::string& inside, const Words& steps,
                                const Words& arguments = {}) const;
  [[nodiscard]] Result shell(const std::string& script) const;

  /// What a command is put after.
  [[nodiscard]] Words wrapper() const;
  [[nodiscard]] const Launch& launch() const { return launch_; }

 private:
  Words run_;

  const Scratch& scratch_;
  std::string target_;
  std::string prober_;
  Launch launch_;
  Result compiled_;
};

/// A sanitized dshc is linked dynamically, and starts again inside bwrap. For a policy without `std/system`.
#ifdef DSHC_SANITIZED
inline constexpr const char* kOwnLibraries = "allow read \"/{usr,lib,lib64,proc}\"\n";
#else
inline constexpr const char* kOwnLibraries = "";
#endif

}  // namespace test
