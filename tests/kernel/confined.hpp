// Running commands on the real kernel, in a sandbox that dshc made from a policy.
#pragma once

#include <functional>

#include "runtime/platform/posix/descriptor.hpp"
#include "tests/kernel/attempts.hpp"
#include "tests/support/scratch.hpp"

namespace test {

/// Whether this machine can enforce `target`, which is named as for Confined. If not, the test is skipped or
/// fails as with available().
bool works_here(const std::string& target);
/// The kernel's Landlock ABI version, up to the newest that dshc knows. 0 if the kernel has no Landlock.
unsigned kernel_abi();

using User = std::optional<unsigned>;
/// The words to put before a command that needs FUSE. On some machines only root may open /dev/fuse, so for
/// an ordinary user these words mount the test's own device there, in a private mount namespace, and then
/// become that user. They must start as root, so the user is removed from `launch`.
Words with_fuse(const Scratch& scratch, Launch& launch);

/// The words to put before a command so that it runs as on a machine without `feature`; see the prober.
Words lacking(const Scratch& scratch, const std::string& feature);

using Scenario = std::function<void(const std::string& target, const Scratch&, User)>;
/// Plays a scenario on each target that works here, as each of users(), in a fresh directory.
void on(const Words& targets, const Scenario& scenario);

/// A whole policy made of `rules` and what programs need to start. It leaves out the standard denies of
/// secret files, because Landlock can express a deny only by splitting each grant around the denied path.
std::string plain(const std::string& rules);

/// A listening socket for a sandbox to connect to: TCP on a free loopback port, or a Unix socket at `path`.
struct Server {
  dshc::Descriptor socket;
  std::string port;

  Server();
  explicit Server(const std::string& path);
};

/// Runs commands as `user` under a policy, in a scratch tree that is handed over to that user. `target` says
/// how the policy is enforced:
///
/// - `landlock` or `bwrap`: by the artifact that `dshc compile` writes for that target;
/// - `run:linux`, `run:bwrap` or `run:landlock`: by `dshc run` with that target;
/// - `run:live`: by `dshc run -t linux --live`;
/// - `run:through-bwrap`: by `dshc run -t linux`, on a machine where only bwrap can make the mounts;
/// - `run:no-broker`: by `dshc run -t linux`, under another program's seccomp listener.
class Confined {
 public:
  Confined(const Scratch& scratch, std::string target, const std::string& policy,
           std::optional<unsigned> user, const Words& options = {});

  /// The result of `dshc compile`, or for a `run:` target of `dshc run` with a command that does nothing.
  [[nodiscard]] const Result& compiled() const { return compiled_; }
  /// Makes the attempts in the sandbox and checks the outcome of each, as in `expect({denied("read", ".env"),
  /// allowed("create", "src/x")})`. Returns whether all outcomes were as wanted.
  bool expect(const Attempts& attempts) const;
  /// Like expect(), but the shell script `script` runs outside the sandbox first, once the sandbox has
  /// started.
  bool expect_after(const std::string& script, const Attempts& attempts) const;
  /// Runs the shell script `inside` in the sandbox. Each time that script calls `host`, it waits while the
  /// next script of `steps` runs outside the sandbox.
  [[nodiscard]] Result in_turns(const std::string& inside, const Words& steps,
                                const Words& arguments = {}) const;
  /// Runs a shell script in the sandbox.
  [[nodiscard]] Result shell(const std::string& script) const;

  /// The words to put before a command so that it runs in the sandbox.
  [[nodiscard]] Words wrapper() const;
  [[nodiscard]] const Launch& launch() const { return launch_; }

 private:
  /// `dshc run ... --` for a `run:` target, and otherwise empty.
  Words run_;

  const Scratch& scratch_;
  std::string target_;
  User user_;
  std::string prober_;
  Launch launch_;
  Result compiled_;
};

inline std::string decoy_token() { return "ghp_" + std::string(36, 'x'); }

/// Rules to add to a policy that does not use `std/system`. dshc starts itself again inside bwrap, and a
/// sanitized dshc is linked dynamically, so it must be able to read its libraries there.
#ifdef DSHC_SANITIZED
inline constexpr const char* kOwnLibraries = "allow read \"/{usr,lib,lib64,proc}\"\n";
#else
inline constexpr const char* kOwnLibraries = "";
#endif

}  // namespace test
