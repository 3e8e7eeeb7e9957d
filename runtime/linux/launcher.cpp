#include "runtime/linux/launcher.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "grammar/support/text.hpp"
#include "runtime/launch/trusted.hpp"
#include "runtime/linux/availability.hpp"
#include "runtime/linux/seccomp.hpp"
#include "runtime/platform/linux/system_calls.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::runtime {
namespace {

/// The policy's files are never writable, or a command could choose the next one's sandbox.
void protect_own_files(EffectivePolicy& effective, const FileSystem& files,
                       const std::vector<std::string>& more) {
  const Policy& policy = effective.policy();
  std::vector<Term> denies(effective.denies(Axis::kWrite).begin(), effective.denies(Axis::kWrite).end());
  const auto protect = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      const auto real = files.resolve(path);
      if (real && std::ranges::any_of(real->links, [&](const std::string& link) {
            return effective.allowed(Axis::kWrite).contains(parent_of(link));
          })) {
        throw Failure(
            sformat("`{}` leads through a link that the command could replace with a policy of its own",
                    path),
            sformat("name `{}` itself", real->path));
      }
      denies.emplace_back(policy.own_files, policy.own_files.items.front(), Set::beneath(path), Set());
    }
  };
  protect(policy.paths);
  protect(more);
  for (const Ceiling& ceiling : policy.ceilings) protect(ceiling.policy->paths);
  effective.replace_rules(Axis::kWrite, false, std::move(denies));
}

/// A directory descriptor reaches past every mount.
void require_plain_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status {};
    if (fstat(stream, &status) == 0 && S_ISDIR(status.st_mode)) {
      throw Failure(
          sformat("descriptor {} is a directory, through which the command could leave the sandbox", stream),
          "redirect it to a file, a pipe or a terminal");
    }
  }
}

}  // namespace

Launcher::Launcher(const EffectivePolicy& effective, LaunchOptions options)
    : effective_(effective),
      options_(std::move(options)),
      environment_(filtered_environment(effective, options_.process.environment)) {
  options_.abi = std::min(options_.abi, landlock_abi());
  if (effective.mode().unconfined) return;
  require_values(effective);
  require_plain_streams();
  protect_own_files(effective_, files_, options_.protected_paths);
  if (needs_proxy(effective)) upstreams_.emplace(options_.process.environment);
}

void Launcher::create_directories() {
  for (const Rule& rule : effective_.policy().creates) {
    for (const Term& term : effective_.terms_of(rule)) {
      const std::string path = term.head.pattern().base_path();
      const std::string parameter = effective_.bound().split(path).parameter;
      if (!parameter.empty()) fail_for_lack_of(parameter, rule.span.place());
      const auto real = files_.resolve(path);
      if (real && files_.status(real->path).kind != FileKind::kMissing) continue;
      if (!real || replaceable_link(*real, possibly_writable(effective_, files_)) != nullptr) {
        throw Failure(
            sformat("`{}` leads through a link that the sandbox can replace, so it is not created", path),
            "remove the link, or name its target");
      }
      std::error_code error;
      std::filesystem::create_directories(real->path, error);
      if (error)
        throw Failure(sformat("cannot create `{}`: {}", path, error.message()),
                      "check the permissions above it");
      files_.forget();
    }
  }
}

void Launcher::start_bwrap(const EffectivePolicy& effective) {
  // dshc comes in as a descriptor where there is a /proc to name one by, and else as a file in /proc's place.
  const bool has_proc = effective.allowed(Axis::kRead).contains("/proc");
  if (sandbox_ && has_proc == has_proc_) return;
  has_proc_ = has_proc;
  sandbox_.reset();
  sandbox_ = std::make_unique<Sandbox>(
      Bwrap{bwrap_.value(),
            has_proc ? sformat("/proc/self/fd/{}", program_.descriptor()) : bwrap::kHelperPath,
            live_ ? live_->namespaces() : std::vector<int>{}},
      program_, options_.streams);
}

void Launcher::start_sandbox(const layers::Backend& backend) {
  if (!backend.mounts) {
    sandbox_ = std::make_unique<Sandbox>(std::nullopt, program_, options_.streams);
    return;
  }
  start_bwrap(view_->effective);
  const bwrap::Launch launch{options_.process.directory, has_proc_ ? "" : program_.path()};
  const bwrap::Options options = layers::plan_outer(*view_, launch, upstreams_.has_value());
  bwrap::require_few_arguments(effective_.policy(), options);
  if (const auto reason = bwrap::slow_start(options); reason && options_.explain_delay)
    options_.explain_delay(*reason);
  sandbox_->configure(options);
}

std::optional<std::string> Launcher::attempt(const layers::Backend& backend, const Check& check,
                                             Diagnostics& findings) {
  if (options_.live && !backend.mounts) return "`--live` needs bwrap";
  if (options_.abi < backend.least_abi) {
    return options_.abi == 0
               ? "this kernel has no Landlock (it needs Linux 5.13, with `landlock` in its `lsm=` list)"
               : sformat("it needs Landlock ABI {}", backend.least_abi);
  }
  if (backend.mounts && bwrap_problem_) return bwrap_problem_;

  const std::string name(backend.name);
  bool started = false;
  lower(name, view_->effective, findings, [&](Gaps& gaps) {
    start_sandbox(backend);
    started = true;
    check(name, &*view_, findings);
    if (reaches(findings, Severity::kError)) return std::string();
    const bool proxied = upstreams_ && backend.mounts;
    layers::Inner inner = layers::plan_inner(backend, *view_, options_.abi, proxied, gaps);
    confinement_ = {std::move(inner.ruleset), compile_filter(inner.refused)};
    if (proxied) add_private_network_gaps(effective_, upstreams_->any(), gaps);
    return std::string();
  });
  if (upstreams_ && backend.mounts && !reaches(findings, Severity::kError)) start_proxy();
  if (const auto error = started ? sandbox_->start_error() : std::nullopt)
    return bwrap_problem_ = *error + bwrap_remedy(*error);
  target_ = name;
  return std::nullopt;
}

void Launcher::start_proxy() {
  network_.emplace(
      effective_,
      proxy::Settings{upstreams_.value(),
                      find_resolver(files_, view_->possibly_writable, options_.process.environment),
                      options_.record, [&](int family) { return sandbox_->inner_socket(family); }});
}

void Launcher::point_at_proxy(unsigned port) {
  // The caller's own proxy is out of reach now. The policy's `setenv` has the last word.
  const Environment set = filtered_environment(effective_, {});
  for (const auto& [name, value] : proxy_variables(port)) {
    if (!set.contains(name)) environment_[name] = value;
  }
}

void Launcher::prepare(const Check& check, Diagnostics& findings) {
  if (effective_.mode().unconfined) {
    check("linux", nullptr, findings);
    sandbox_ = std::make_unique<Sandbox>(std::nullopt, program_, options_.streams);
    if (const auto error = sandbox_->start_error()) throw Failure(*error);
    return;
  }
  if (options_.target != "landlock") {
    bwrap_ = find_trusted(files_, possibly_writable(effective_, files_), "bwrap",
                          search_path(options_.process.environment));
    if (!bwrap_) bwrap_problem_ = "no bwrap on PATH is out of the policy's reach; install bubblewrap";
  }
  // It takes as long to load as the view takes to make.
  if (bwrap_ && !options_.live) start_bwrap(effective_);
  view_ = view_of(effective_, files_, options_.live);
  if (!view_->served.empty()) live_.emplace(*view_);
  std::vector<std::string> problems;
  std::optional<Diagnostics> refused;
  for (const layers::Backend& backend : layers::kBackends) {
    if (options_.target.value_or(std::string(backend.name)) != backend.name) continue;
    Diagnostics found;
    const auto problem = attempt(backend, check, found);
    if (!problem && !reaches(found, Severity::kError)) {
      findings = std::move(found);
      if (network_) point_at_proxy(network_->await_port());
      if (!backend.mounts) passed_over_ = bwrap_problem_;
      return;
    }
    network_.reset();
    sandbox_.reset();
    const auto of_policy = [](const Diagnostic& d) {
      return d.severity == Severity::kError && code_named(d.code).family == Code::Family::kCheck;
    };
    if (std::ranges::any_of(found, of_policy)) {
      findings = std::move(found);
      return;
    }
    if (problem) problems.push_back(sformat("{}: {}", backend.name, *problem));
    if (!problem && !refused) refused = std::move(found);
  }
  if (refused) findings = std::move(*refused);
  if (!refused || !problems.empty()) {
    throw Failure(
        sformat("{}; {}",
                refused ? "no back end that works here can hold this policy" : "no back end works here",
                join(problems, "; ")),
        "`dshc targets` shows what works on this machine");
  }
}

int Launcher::run(std::vector<std::string> arguments, bool is_probe, unsigned timeout,
                  const std::function<void()>& on_end) {
  if (!sandbox_ || (!confinement_ && !effective_.mode().unconfined))
    throw std::logic_error("no sandbox is ready");
  Job job{std::move(arguments),
          assignments(environment_),
          options_.process.directory,
          search_path(environment_.contains("PATH") ? environment_ : options_.process.environment),
          is_probe,
          confinement_};
  const int status = sandbox_->run(std::move(job), timeout, [&] {
    if (network_) network_->close();
    if (on_end) on_end();
  });
  network_.reset();
  return status;
}

std::vector<std::string> Launcher::appeared() const {
  std::vector<std::string> paths;
  if (!view_) return paths;
  const FileSystem now;
  const Gaps gaps(view_->effective, target_);
  view_->root.for_each([&](const FileNode& node) {
    for (const std::string& path : node.missing) {
      if (node.rights.has(Axis::kWrite) && now.status(path).kind != FileKind::kMissing &&
          !view_->effective.allowed(Axis::kWrite).contains(path) &&
          !gaps.accepts("creatable-path", Set::exactly(path), Axis::kWrite)) {
        paths.push_back(path);
      }
    }
  });
  return paths;
}

}  // namespace dshc::runtime
