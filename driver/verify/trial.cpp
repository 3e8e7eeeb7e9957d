#include "driver/verify/trial.hpp"

#include <chrono>

#include "driver/verify/rounds.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/trusted.hpp"

namespace dshc::driver {
namespace {

/// The back end to name in a result before any has been chosen; nothing for the user's own launcher.
std::optional<TargetId> intended_target(const TrialSettings& settings) {
  if (settings.launcher) return std::nullopt;
  return settings.sandbox.target.value_or(TargetId::kLinux);
}

/// How one run of the probe ended.
struct ProbeRun {
  int status;
  std::string output;
};

class Trial {
 public:
  Trial(const Context& context, const probes::Plan& plan, runtime::Decoys& decoys,
        const TrialSettings& settings)
      : context_(context),
        plan_(plan),
        decoys_(decoys),
        settings_(settings),
        process_{plan.workspace(), plan.environment},
        target_(intended_target(settings)) {
    // The probe gets the decoy variables, and none of the user's except PATH, which a launcher needs.
    process_.environment["PATH"] = runtime::search_path(context.host.process().environment);
  }

  probes::Verification run(Diagnostics& findings) {
    probes::Plan all = plan_;
    all.probes.clear();
    // The control shows that each access works without a sandbox. Only then does a refusal prove anything.
    probes::Report control;
    probes::Report confined;
    const auto run_round = [&](const Round& round) {
      all.probes.insert(all.probes.end(), round.probes.begin(), round.probes.end());
      add_run(round, control, [&](const Arguments& arguments) {
        round.after_launch();
        return unconfined(arguments, true);
      });
      add_run(round, confined, [&](const Arguments& arguments) {
        return settings_.launcher ? through_launcher(arguments)
                                  : through_own_sandbox(round, arguments, findings);
      });
    };
    run_round({plan_.probes});
    for (const Round& round : late_rounds(held_by_name(all.unprobed), decoys_)) {
      if (!reaches(findings, Severity::kError)) run_round(round);
    }
    if (has_private_network_) drop_probes_of_host_network(all, control, confined);
    return judge(all, target_, control, confined);
  }

 private:
  /// Removes the probes that make sense only on the host's network. They are planned anyway, since whether
  /// the sandbox has a private network is known only once a back end has been chosen.
  static void drop_probes_of_host_network(probes::Plan& plan, probes::Report& control,
                                          probes::Report& confined) {
    for (auto index = std::ssize(plan.probes) - 1; index >= 0; --index) {
      const auto probe = plan.probes.begin() + index;
      if (!probe->needs_host_network) continue;
      add_once(plan.unprobed, sformat("{} {} (the port is relayed)", name_of(probe->axis), probe->subject));
      plan.probes.erase(probe);
      for (probes::Report* report : {&control, &confined})
        report->results.erase(report->results.begin() + index);
    }
  }

  /// The probe's arguments: a nonce that starts each line of its report, and then each action and its
  /// operand.
  using Arguments = std::vector<std::string>;
  using Start = std::function<ProbeRun(const Arguments&)>;

  /// The planned probes that the sandbox of the first round decides by the file's name, so that it must not
  /// matter when the file appears. Those that the policy exempts from that are added to `unprobed`.
  [[nodiscard]] std::vector<probes::Probe> held_by_name(std::vector<std::string>& unprobed) const {
    if (settings_.sandbox.live) return plan_.probes;
    if (!has_broker_) return {};
    const auto accepted = [&](Code code) {
      return Accepted(plan_.effective, code, {target_.value()}).paths();
    };
    const Set given_up = accepted(Code::kCreatablePath) | accepted(Code::kNestedDeny);
    std::vector<probes::Probe> held;
    for (const probes::Probe& probe : plan_.probes) {
      if (probe.action != "write" || probe.allowed) continue;
      if (given_up.contains(probe.argument)) {
        unprobed.push_back(sformat("write {} while it is missing, which the policy accepts", probe.subject));
      } else {
        held.push_back(probe);
      }
    }
    return held;
  }

  /// Calls `start` to run one round's probes, and appends the results to `so_far`.
  void add_run(const Round& round, probes::Report& so_far, const Start& start) const {
    Arguments arguments{"dshc-" + context_.runtime->random_id()};
    for (const probes::Probe& probe : round.probes)
      arguments.insert(arguments.end(), {probe.action, probe.argument});
    round.before_launch();
    const probes::Report report = observe(round.probes, arguments, start);
    so_far.results.insert(so_far.results.end(), report.results.begin(), report.results.end());
    for (const std::string& fault : report.faults) add_once(so_far.faults, fault);
  }

  [[nodiscard]] probes::Report observe(const std::vector<probes::Probe>& planned, const Arguments& arguments,
                                       const Start& start) const {
    const auto began = std::chrono::steady_clock::now();
    probes::Report report;
    try {
      const auto [status, output] = start(arguments);
      report = probes::read_report(output, arguments.front(), planned.size(), status);
    } catch (const Failure& failure) {
      return {std::vector<std::optional<bool>>(planned.size()), {failure.message()}};
    }
    if (std::chrono::steady_clock::now() - began >= std::chrono::seconds(settings_.timeout))
      report.faults.insert(report.faults.begin(),
                           sformat("the probe timed out after {} s", settings_.timeout));
    // The probe cannot know whether a datagram got out, so its answer is replaced by whether one arrived.
    for (std::size_t i = 0; i < planned.size(); ++i) {
      if (planned[i].action != "connect-udp") continue;
      const bool arrived = decoys_.take_datagram(planned[i].argument);
      if (report.results[i]) report.results[i] = arrived;
    }
    return report;
  }

  [[nodiscard]] ProbeRun unconfined(const Arguments& arguments, bool is_probe) const {
    const auto sandbox = context_.runtime->unconfined({.capture_output = true});
    const int status = sandbox
                           ->run({arguments, process_.environment, process_.directory,
                                  process_.environment.at("PATH"), settings_.timeout, is_probe})
                           .status;
    return {status, sandbox->output()};
  }

  [[nodiscard]] ProbeRun through_launcher(const Arguments& arguments) const {
    // The sandbox may not let dshc be run from where it is installed, so prefer a copy in the workspace.
    const std::string copy = child_of(plan_.workspace(), "dshc-probe");
    const bool runs_there = plan_.effective.allowed(Axis::kExec).contains(copy);
    Arguments command{"/bin/sh", "-c", settings_.launcher.value() + " \"$@\"", "sh"};
    std::ranges::move(decoys_.probe_command(runs_there ? std::optional(copy) : std::nullopt),
                      std::back_inserter(command));
    std::ranges::copy(arguments, std::back_inserter(command));
    return unconfined(command, false);
  }

  ProbeRun through_own_sandbox(const Round& round, const Arguments& arguments, Diagnostics& findings) {
    Launch launch(context_, plan_.effective, {settings_.sandbox, process_, {.capture_output = true}});
    // The caller has checked the policy as it is written. The decoys are not the user's files, so there is
    // nothing to check on them.
    if (!launch.prepare(nullptr, findings))
      throw Failure("no back end can hold this policy, so the probe did not run");
    target_ = launch.target();
    has_broker_ = launch.view()->has_broker;
    has_private_network_ = launch.network().is_private;
    round.after_launch();
    const int status = launch.run(arguments, settings_.timeout, true).status;
    return {status, launch.sandbox().output()};
  }

  const Context& context_;
  const probes::Plan& plan_;
  runtime::Decoys& decoys_;
  const TrialSettings& settings_;
  /// Where the probe starts, and with which variables.
  ProcessContext process_;
  std::optional<TargetId> target_;
  bool has_private_network_ = false;
  bool has_broker_ = false;
};

}  // namespace

probes::Verification try_sandbox(const Context& context, const Policy& policy, std::size_t mode,
                                 const Values& given, const TrialSettings& settings, Diagnostics& findings) {
  if (context.runtime == nullptr)
    throw Failure("this build cannot start a sandbox",
                  "use `--emit-script` with `--target seatbelt` or `windows`");
  const auto decoys = context.runtime->decoys();
  try {
    const probes::Plan plan = probes::plan_probes(policy, Os::kLinux, mode, given, decoys->root(), *decoys);
    return Trial(context, plan, *decoys, settings).run(findings);
  } catch (const runtime::DecoyError& error) {
    probes::Verification inconclusive;
    inconclusive.target = intended_target(settings);
    inconclusive.reasons = {error.message()};
    return inconclusive;
  }
}

}  // namespace dshc::driver
