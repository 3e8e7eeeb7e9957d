// The fixture of the driver's tests: a machine in memory, and a record of all that the driver reports.
#pragma once

#include <doctest/doctest.h>

#include "driver/launch/run.hpp"
#include "tests/driver/fake_runtime.hpp"

namespace test {

/// A policy that passes every check, and lets the command write its workspace and TMPDIR.
inline const std::string kWorkspacePolicy = R"(use "std/base"
allow write "$WORKSPACE", "$TMPDIR"
deny write host-code
allow connect, listen none
)";

/// A statement that resolves, and that the checks then find to be an error.
inline const std::string kFailingAssertion = "assert deny read \"/usr\"\n";

/// A statement that is only a warning.
inline const std::string kUnusedSet = "set unused = \"/opt\"\n";

/// Keeps a line of text for each report.
class Transcript final : public dshc::driver::Observer {
 public:
  std::string text;

  void progress(std::string_view /*activity*/, std::size_t /*directories*/) override {}
  void progress_ended() override {}
  void findings(const dshc::Policy& policy, const dshc::Diagnostics& findings) override;
  void notice(const std::string& message) override { text += "notice: " + message + "\n"; }
  void failure(const dshc::Failure& failure) override {
    text += "failure: " + failure.message() + "; " + failure.help() + "\n";
  }
  void proxy_listening(unsigned port) override { text += "listening on " + std::to_string(port) + "\n"; }
  void connection_refused(const dshc::Mode& /*mode*/, const std::string& endpoint) override {
    text += "refused " + endpoint + "\n";
  }
  bool command_errors(std::string_view bytes) override;
  void command_denied(const dshc::Policy& policy, const dshc::Mode& mode,
                      const dshc::runtime::DenialReport& report) override;
};

struct Machine {
  /// Writes kWorkspacePolicy to policy.dsh.
  Machine() { host.write("policy.dsh", kWorkspacePolicy); }

  /// Runs `request`. Returns "status N" if the command ran, and else "not run: " with the failure's message.
  std::string run();

  MemoryHost host;
  FakeRuntime runtime{host};
  Transcript said;
  dshc::driver::Context context{host, &runtime, runtime, said};
  dshc::driver::RunRequest request{"policy.dsh", {"make"}};
};

/// The message of the Failure that `step` throws, or "(no failure)".
std::string failure_of(const std::function<void()>& step);

}  // namespace test

template <>
struct doctest::StringMaker<dshc::driver::Status> {
  static String convert(dshc::driver::Status status) {
    using dshc::driver::Status;
    return status == Status::kYes ? "yes" : status == Status::kNo ? "no" : "cannot answer";
  }
};
