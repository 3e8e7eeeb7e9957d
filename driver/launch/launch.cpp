#include "driver/launch/launch.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/files/machine.hpp"
#include "driver/launch/keys.hpp"
#include "driver/launch/protection.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/launch/trusted.hpp"
#include "targets/common/proxied.hpp"
#include "targets/linux/linux.hpp"
#include "targets/lowering.hpp"
#include "targets/seatbelt/variables.hpp"

namespace dshc::driver {
namespace {

/// Whether a finding ends the search for a back end. An error in the policy itself does. So does
/// `target-limit`: it comes from the size of the project, which must not lead to a weaker sandbox.
bool is_final_error(const Diagnostic& finding) {
  return finding.severity == Severity::kError &&
         (info_of(finding.code).family == Family::kCheck || finding.code == Code::kTargetLimit);
}

}  // namespace

Os launch_system(const Context& context) {
  return context.runtime != nullptr ? context.runtime->os() : Os::kLinux;
}

TargetIds backends_of(Os os) {
  if (os == Os::kMacos) return {TargetId::kSeatbelt};
  TargetIds backends;
  for (const layers::Backend& backend : layers::kBackends) backends.push_back(backend.id);
  return backends;
}

TargetId SandboxChoice::preferred_target(Os os) const { return target.value_or(backends_of(os).front()); }

TargetId backend_named(const std::string& name, Os os) {
  const std::string folded = fold_case(name);
  std::vector<std::string> names;
  for (const TargetId backend : backends_of(os)) {
    if (name_of(backend) == folded) return backend;
    names.push_back(name_of(backend));
  }
  throw Failure(sformat("commands cannot be run on target `{}` here", folded), suggestion(folded, names));
}

void require_launch_system(const Choices& choices, Os os) {
  if (choices.os.value_or(os) != os)
    throw Failure(sformat("commands run here under the rules for {} only", name_of(os)), "leave out `--os`");
}

void LaunchChecks::run(const Policy& policy, TargetId target, const FileView* view,
                       Diagnostics& findings) const {
  check_policy(policy, {values.given, kAllSystems, {}, {target}, nullptr, warnings}, findings);
  check_with_values(policy, {values.all, only(systems_of(target).front()), {}, {target}, nullptr, warnings},
                    findings);
  if (view != nullptr)
    check_on_files(*view, {{}, kAllSystems, {}, {target}, view->files, warnings}, findings);
}

Launch::Launch(const Context& context, const EffectivePolicy& effective, LaunchSettings settings)
    : context_(context),
      effective_(effective),
      settings_(std::move(settings)),
      environment_(filtered_environment(effective, settings_.caller.environment)),
      files_(context.files()) {
  if (effective.mode().unconfined) return;
  require_values(effective);
  // From a descriptor of a directory, a command can open files that the sandbox's mounts hide.
  if (const auto stream = context.runtime->directory_stream()) {
    throw Failure(
        sformat("descriptor {} is a directory, through which the command could leave the sandbox", *stream),
        "redirect it to a file, a pipe or a terminal");
  }
  // This uses a view of its own, so that `files_` caches nothing before prepare(). The caller may still
  // create directories.
  protect_own_files(effective_, context.files(), settings_.protected_paths);
}

bool Launch::prepare(const LaunchChecks* checks, Diagnostics& findings) {
  if (effective_.mode().unconfined) {
    if (checks != nullptr)
      checks->run(effective_.policy(), backends_of(effective_.os()).front(), nullptr, findings);
    if (reaches(findings, Severity::kError)) return false;
    sandbox_ = context_.runtime->unconfined(settings_.streams);
    return true;
  }
  if (!choose_backend(checks, findings)) return false;
  network_ = sandbox_->open_network();
  add_variables();
  return true;
}

runtime::LaunchOptions Launch::backend_options() const {
  const auto find_program = [this](const std::string& name) {
    return runtime::find_trusted(files_, possibly_writable(effective_, files_), name,
                                 runtime::search_path(settings_.caller.environment));
  };
  return {.caller = settings_.caller,
          .find_program = find_program,
          .abi = settings_.sandbox.abi,
          .live = settings_.sandbox.live,
          .streams = settings_.streams,
          .explain_delay = settings_.explain_delay,
          .proxy = settings_.proxy,
          .has_private_tmpdir = settings_.has_private_tmpdir,
          .watches_files = settings_.watches_files,
          .baseline = settings_.baseline,
          .layer = settings_.layer,
          .stand_ins = settings_.stand_ins};
}

bool Launch::is_eligible(const runtime::Backend& backend) const {
  return settings_.sandbox.target.value_or(backend.id()) == backend.id() &&
         (!settings_.proxy.consent || backend.has_namespaces()) &&
         (!settings_.layer || backend.has_throwaway_layer());
}

const FileView& Launch::view_for(const runtime::Backend& backend) {
  NameFilter filter;
  if (settings_.sandbox.live) {
    filter.kind = NameFilter::kLive;
  } else if (backend.broker(effective_).works) {
    filter.kind = NameFilter::kBroker;
    for (const TargetId target : backends_of(effective_.os()))
      filter.creatable = filter.creatable | Accepted(effective_, Code::kCreatablePath, {target}).paths();
  }
  // A mount can protect only a file that exists, and Landlock alone would have to freeze the whole directory.
  const std::vector<std::string> defaults = default_policy_files(effective_);
  const bool protects_default =
      filter.kind != NameFilter::kNone || effective_.os() == Os::kMacos ||
      (backend.has_namespaces() && !defaults.empty() && files_.status(defaults.front()).exists());
  const std::pair key(filter.kind, protects_default);
  if (const auto known = views_.find(key); known != views_.end()) return known->second;
  EffectivePolicy effective = effective_;
  if (protects_default) deny_as_own(effective, defaults);
  return views_.emplace(key, view_of(effective, files_, filter)).first->second;
}

Launch::Attempt Launch::attempt(runtime::Backend& backend, const LaunchChecks* checks) {
  runtime::LaunchOptions options = backend_options();
  Attempt attempt;
  auto problem = backend.known_problem(options);
  if (!problem && settings_.layer) {
    // A layer holds paths that may not be written, and only the broker can keep a new name from being made.
    const runtime::Availability broker = backend.broker(effective_);
    if (!broker.works) problem = "there is no broker, since " + broker.details;
  }
  if (problem) {
    attempt.prepared.problem = std::move(*problem);
    return attempt;
  }
  backend.begin(effective_, options);
  view_ = &view_for(backend);
  substitutes_ = wanted_substitutes_;
  std::erase_if(substitutes_, [&](const auto& file) {
    return !backend.has_namespaces() || !view_->effective.allowed(Axis::kRead).contains(file.first);
  });
  options.substitutes = substitutes_;
  // The checks run exactly once. If setting up starts no other program, the back end may run them while it
  // waits; otherwise they come first.
  bool is_checked = checks == nullptr;
  options.meanwhile = [&] {
    if (!std::exchange(is_checked, true))
      checks->run(effective_.policy(), backend.id(), view_, attempt.findings);
  };
  if (!backend.is_inert(options)) options.meanwhile();
  if (reaches(attempt.findings, Severity::kError)) return attempt;
  // lower() turns the back end's refusal, and each gap that the policy has not accepted, into a finding.
  Diagnostics of_backend;
  lower(backend.id(), view_->effective, of_backend, [&](Gaps& gaps) {
    attempt.prepared = backend.prepare(*view_, options, gaps);
    return std::string();
  });
  if (attempt.prepared.problem.empty()) options.meanwhile();
  if (!reaches(attempt.findings, Severity::kError))
    std::ranges::move(of_backend, std::back_inserter(attempt.findings));
  if (reaches(attempt.findings, Severity::kError)) attempt.prepared.sandbox.reset();
  return attempt;
}

Launch::Attempt Launch::attempt_until_settled(runtime::Backend& backend, const LaunchChecks* checks) {
  constexpr int kMostAttempts = 4;
  for (int attempts = 1;; ++attempts) {
    Attempt latest = attempt(backend, checks);
    if (!latest.prepared.is_fault_of_view) return latest;
    if (attempts == kMostAttempts) {
      throw Failure(sformat("`{}` works here, but not on these files: {}", name_of(backend.id()),
                            latest.prepared.problem),
                    "try again when nothing is changing them, or choose another back end with `--target`");
    }
    view_ = nullptr;
    views_.clear();
    files_.clear_cache();
  }
}

void Launch::note_shortfalls(const runtime::Backend& chosen,
                             const std::optional<std::string>& namespace_problem) {
  if (namespace_problem && !chosen.has_namespaces())
    shortfalls_.push_back("these are the gaps of Landlock alone, since " + *namespace_problem);
  const runtime::Availability broker = chosen.broker(effective_);
  if (!broker.works && !broker.details.empty() && !settings_.sandbox.live)
    shortfalls_.push_back("these are the gaps without the broker, since " + broker.details);
}

bool Launch::choose_backend(const LaunchChecks* checks, Diagnostics& findings) {
  // Why each back end that does not work here fails, and the findings of the first that works but is refused.
  std::vector<std::string> problems;
  std::optional<Diagnostics> refused;
  std::set<TargetId> refused_targets;
  std::optional<std::string> namespace_problem;
  for (const auto& backend : context_.runtime->backends()) {
    if (!is_eligible(*backend) || refused_targets.contains(backend->id())) continue;
    auto [prepared, found] = attempt_until_settled(*backend, checks);
    if (prepared.sandbox || std::ranges::any_of(found, is_final_error)) {
      findings = std::move(found);
      if (!prepared.sandbox) return false;
      sandbox_ = std::move(prepared.sandbox);
      target_ = backend->id();
      note_shortfalls(*backend, namespace_problem);
      return true;
    }
    if (prepared.problem.empty() && reaches(found, Severity::kError)) {
      if (!refused) refused = std::move(found);
      refused_targets.insert(backend->id());
      continue;
    }
    problems.push_back(sformat("{}: {}", name_of(backend->id()), prepared.problem));
    if (backend->has_namespaces() && !namespace_problem) namespace_problem = prepared.problem;
  }
  if (refused) findings = std::move(*refused);
  if (refused && problems.empty()) return false;
  if (problems.empty() && settings_.layer) throw Failure("this back end has no throwaway layer");
  throw Failure(
      sformat("{}; {}",
              refused ? "no back end that works here can hold this policy" : "no back end works here",
              join(problems, "; ")),
      settings_.proxy.keys.empty()
          ? "`dshc targets` shows what works on this machine"
          : sformat("`dshc targets` shows what works on this machine. To hand the command the key itself, "
                    "replace the "
                    "`credential` with: allow env \"{0}\"; expose env \"{0}\" because \"...\"",
                    settings_.proxy.keys.front().variable));
}

void Launch::add_variables() {
  if (target_ == TargetId::kSeatbelt) {
    environment_.merge(seatbelt::temporary_variables(effective_, settings_.has_private_tmpdir));
    environment_.merge(seatbelt::network_variables(effective_, network_.proxy));
  }
  put_placeholders(environment_, settings_.proxy.keys);
  for (const auto& [name, value] : network_.trust_variables) environment_[name] = value;
  if (!network_.proxy) return;
  // Point the command at the sandbox's proxy, since any proxy of the caller's cannot be reached from inside.
  // A variable that the policy sets with `setenv` keeps that value.
  const Environment set_by_policy = filtered_environment(effective_, {});
  for (const auto& [name, value] : proxy_variables(*network_.proxy)) {
    if (!set_by_policy.contains(name)) environment_[name] = value;
  }
}

runtime::Ending Launch::run(std::vector<std::string> arguments, unsigned timeout, bool is_probe) {
  if (!sandbox_) throw InternalError("no sandbox is ready");
  const ProcessContext& caller = settings_.caller;
  // The program is looked for on the caller's PATH even if the policy does not pass that variable on.
  const std::string search_path =
      runtime::search_path(environment_.contains("PATH") ? environment_ : caller.environment);
  return sandbox_->run(
      {std::move(arguments), environment_, caller.directory, search_path, timeout, is_probe});
}

std::vector<std::string> Launch::appeared() const {
  std::vector<std::string> paths;
  if (view_ == nullptr) return paths;
  const FileSystem now = files_.fresh();
  const Gaps gaps(view_->effective, target_.value());
  view_->root.for_each([&](const FileNode& node) {
    for (const std::string& path : node.missing) {
      if (node.rights.has(Axis::kWrite) && !view_->is_brokered(path) &&
          now.status(path).kind != FileKind::kMissing &&
          !view_->effective.allowed(Axis::kWrite).contains(path) &&
          !gaps.accepts(Code::kCreatablePath, Set::exactly(path), Axis::kWrite)) {
        paths.push_back(path);
      }
    }
  });
  return paths;
}

}  // namespace dshc::driver
