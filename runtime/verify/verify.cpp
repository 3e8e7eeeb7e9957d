#include "runtime/verify/verify.hpp"

#include <chrono>
#include <filesystem>
#include <random>

#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/trusted.hpp"
#include "runtime/linux/scratch_directory.hpp"
#include "runtime/platform/linux/system_calls.hpp"
#include "runtime/verify/probe.hpp"
#include "runtime/verify/rounds.hpp"
#include "runtime/verify/stage.hpp"

namespace dshc::runtime {
namespace {

using probes::Probe;
using probes::Verification;

class Verifier {
 public:
  Verifier(const probes::Plan& plan, RealStage& stage, VerifyOptions options)
      : plan_(plan), stage_(stage), options_(std::move(options)) {
    // A launcher gets the decoys, and nothing of the user's own environment but the way to its programs.
    Environment environment = plan.environment;
    environment["PATH"] = search_path(options_.launch.process.environment);
    options_.launch.process = {plan.workspace(), std::move(environment)};
  }

  Verification run(Diagnostics& findings) {
    std::vector<Round> rounds{{plan_.probes}};
    if (options_.launch.live)
      std::ranges::move(late_rounds(plan_.probes, stage_), std::back_inserter(rounds));
    probes::Plan all = plan_;
    all.probes.clear();
    probes::Report control;
    probes::Report confined;
    for (const Round& round : rounds) {
      all.probes.insert(all.probes.end(), round.probes.begin(), round.probes.end());
      trial(round, control, [&](int output) {
        round.after_launch();
        return unconfined(arguments_, true, output);
      });
      trial(round, confined, [&](int output) {
        return options_.launcher ? through_launcher(output) : through_own_sandbox(round, output, findings);
      });
      if (reaches(findings, Severity::kError)) break;
    }
    return judge(all, target_, control, confined);
  }

 private:
  void trial(const Round& round, probes::Report& so_far, const std::function<int(int output)>& start) {
    std::random_device random;
    arguments_ = {sformat("dshc-{:08x}{:08x}", random(), random())};
    for (const Probe& probe : round.probes)
      arguments_.insert(arguments_.end(), {probe.action, probe.argument});
    round.before_launch();
    const probes::Report report = observe(round.probes, start);
    so_far.results.insert(so_far.results.end(), report.results.begin(), report.results.end());
    for (const std::string& fault : report.faults) add_once(so_far.faults, fault);
  }

  probes::Report observe(const std::vector<Probe>& planned,
                         const std::function<int(int output)>& start) const {
    const Descriptor output = memory_file();
    const auto began = std::chrono::steady_clock::now();

    int status = 0;
    try {
      status = start(output.get());
    } catch (const Failure& failure) {
      return {std::vector<std::optional<bool>>(planned.size()), {failure.what()}};
    }
    probes::Report report =
        probes::read_report(contents_of(output), arguments_.front(), planned.size(), status);
    if (std::chrono::steady_clock::now() - began >= std::chrono::seconds(options_.timeout)) {
      report.faults.insert(report.faults.begin(),
                           sformat("the probe timed out after {} s", options_.timeout));
    }
    for (std::size_t i = 0; i < planned.size(); ++i) {
      if (planned[i].action != "connect-udp") continue;
      const bool arrived = stage_.take_datagram(planned[i].argument);
      if (report.results[i]) report.results[i] = arrived;
    }
    return report;
  }

  [[nodiscard]] int unconfined(std::vector<std::string> arguments, bool is_probe, int output) const {
    const ProcessContext& process = options_.launch.process;
    Job job{std::move(arguments), assignments(process.environment), process.directory,
            process.environment.at("PATH"), is_probe};
    Sandbox plain({}, program_, {-1, output});
    if (const auto error = plain.start_error()) throw Failure(*error);
    return plain.run(std::move(job), options_.timeout);
  }

  [[nodiscard]] int through_launcher(int output) const {
    // Wherever dshc is installed, the workspace is the likeliest place for a sandbox to run programs from.
    std::string probe = child_of(plan_.workspace(), "dshc-probe");
    std::error_code error;
    if (!plan_.effective.allowed(Axis::kExec).contains(probe) ||
        !std::filesystem::copy_file(program_.path(), probe, error))
      probe = program_.path();
    std::vector<std::string> command{"/bin/sh", "-c",  options_.launcher.value() + " \"$@\"",
                                     "sh",      probe, kProbeCommand};
    command.insert(command.end(), arguments_.begin(), arguments_.end());
    return unconfined(std::move(command), false, output);
  }

  int through_own_sandbox(const Round& round, int output, Diagnostics& findings) {
    target_ = options_.launch.target.value_or("linux");
    options_.launch.streams.output = output;
    Launcher launcher(plan_.effective, options_.launch);
    launcher.prepare([](const std::string&, const FileView*, Diagnostics&) {}, findings);
    if (reaches(findings, Severity::kError))
      throw Failure("no back end can hold this policy, so the probe did not run");
    target_ = launcher.target();
    round.after_launch();
    return launcher.run(arguments_, true, options_.timeout);
  }

  const probes::Plan& plan_;
  RealStage& stage_;
  VerifyOptions options_;
  OwnProgram program_;
  std::vector<std::string> arguments_;
  std::string target_ = "launcher";
};

}  // namespace

probes::Verification verify(const Policy& policy, std::size_t mode, const Values& given,
                            VerifyOptions options, Diagnostics& findings) {
  // /tmp, since the path of a decoy socket has to be short.
  ScratchDirectory scratch;
  scratch.make("/tmp");
  const std::string target = options.launcher ? "launcher" : options.launch.target.value_or("linux");
  try {
    RealStage stage;
    const probes::Plan plan = plan_probes(policy, Os::kLinux, mode, given, scratch.path(), stage);
    return Verifier(plan, stage, std::move(options)).run(findings);
  } catch (const std::filesystem::filesystem_error& error) {
    Verification result;
    result.target = target;
    result.reasons = {
        sformat("the decoy `{}` cannot be made: {}", error.path1().string(), error.code().message())};
    return result;
  }
}

}  // namespace dshc::runtime
