#include "runtime/linux/linux_sandbox.hpp"

#include <sys/stat.h>

#include "grammar/support/text.hpp"
#include "runtime/linux/network/resolver_files.hpp"
#include "runtime/linux/seccomp.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/trust_files.hpp"
#include "targets/common/proxied.hpp"
#include "targets/linux/network.hpp"

namespace dshc::runtime {
namespace {

/// Whether dshc runs as root in a workspace of another user's, as it often does in a container.
bool needs_file_access(const EffectivePolicy& effective) {
  const auto& workspace = effective.bound().directory("WORKSPACE");
  struct stat status {};
  return geteuid() == 0 && workspace && stat(workspace->c_str(), &status) == 0 && status.st_uid != 0 &&
         has_file_access();
}

}  // namespace

bool shows_proc(const EffectivePolicy& effective) { return effective.allowed(Axis::kRead).contains("/proc"); }

LinuxSandbox::LinuxSandbox(const Streams& streams) : init_(std::in_place, std::nullopt, program_, streams) {
  init_->confine({.is_none = true});
}

LinuxSandbox::LinuxSandbox(const layers::Backend& backend, std::string bwrap_path,
                           const EffectivePolicy& effective, const LaunchOptions& options, Kernel kernel)
    : backend_(backend),
      kept_(needs_file_access(effective) ? KeptCapabilities::kFileAccess : KeptCapabilities::kNothing),
      kernel_(kernel) {
  if (!backend.mounts) return;
  const bool needs_consent = static_cast<bool>(options.proxy.consent);
  is_proxied_ =
      needs_consent || layers::is_proxied(backend, effective, kernel.landlock_abi, kernel.can_watch);
  if (needs_consent || needs_proxy(effective)) upstreams_.emplace(options.caller.environment);
  enclosure_ = {layers::plan_namespaces(effective, is_proxied_), std::move(bwrap_path)};
  if (kept_ == KeptCapabilities::kFileAccess) {
    // In a user namespace, capabilities count only for the files of the one user that it maps.
    std::erase(enclosure_.options, bwrap::Option{"--unshare-user"});
    enclosure_.options.insert(enclosure_.options.end(),
                              {{"--cap-add", "CAP_DAC_OVERRIDE"}, {"--cap-add", "CAP_FOWNER"}});
  }
  if (enclosure_.bwrap.empty() && !options.live) init_.emplace(enclosure_, program_, options.streams);
}

void LinuxSandbox::enforce(const FileView& view, const LaunchOptions& options, Gaps& gaps) {
  view_ = &view;
  if (!view.served.empty()) enclosure_.namespaces = live_.emplace(view, kept_).namespaces();
  bwrap::Launch launch{options.caller.directory};
  launch.stand_ins = options.stand_ins;
  if (is_proxied_ || !options.substitutes.empty()) own_files_.emplace(place_for_own_files(options));
  for (const auto& [path, contents] : options.substitutes) provide(path, contents, launch);
  if (is_proxied_) provide_network_files(options, launch);
  if (!backend_.mounts) {
    init_.emplace(std::nullopt, program_, options.streams);
  } else if (enclosure_.bwrap.empty()) {
    if (!init_) init_.emplace(enclosure_, program_, options.streams);
    init_->mount({layer_for(options), layers::plan_mounts(view, launch)});
  } else {
    enclose_by_bwrap(options, launch);
  }

  layers::Inner inner =
      layers::plan_inner(backend_, view, {kernel_.landlock_abi, is_proxied_, options.watches_files}, gaps);
  // A policy may accept that the sockets among its own visible files are open to the command. But a run with
  // a throwaway layer shows far more files than that policy does.
  if (options.layer && !inner.guards_socket_files)
    throw Failure("this kernel would open every Unix socket that the command can see");
  if (is_proxied_ && needs_tls(options.proxy.keys)) layers::allow_reading(inner, own_files_->path());
  watches_files_ = inner.broker && options.watches_files;
  if (watches_files_) {
    inner.broker->watch = options.baseline != nullptr ? layers::watch_beyond(*options.baseline)
                                                      : layers::Watch{inner.broker->permissions};
  }
  const bool watches = is_proxied_ && kernel_.can_watch;
  init_->confine({.ruleset = inner.ruleset,
                  .filter = compile_filter(inner),
                  .kept = kept_,
                  .broker = inner.broker,
                  .watches_connections = watches,
                  .listening_filter = compile_listening_filter(inner.broker, watches)});

  if (!is_proxied_) return;
  start_proxy(options.proxy);
  layers::add_private_network_gaps(view.effective, watches, gaps);
  if (upstreams_ && upstreams_->any()) add_upstream_gap(view.effective, any_endpoint(), gaps);
}

void LinuxSandbox::provide(const std::string& path, const std::string& contents,
                           bwrap::Launch& launch) const {
  const std::string source = sformat("{}/{}-{}", own_files_->path(), launch.provided.size(), name_of(path));
  write_private_file(source, contents);
  launch.provided[path] = source;
}

void LinuxSandbox::provide_network_files(const LaunchOptions& options, bwrap::Launch& launch) const {
  const std::string& directory = own_files_->path();
  for (const auto& [path, contents] : resolver_files(*view_)) provide(path, contents, launch);
  if (needs_tls(options.proxy.keys)) {
    require_trust_files_visible(view_->effective, directory);
    launch.provided[directory] = directory;
    // Some programs, such as wget, read no variable. The proxy fills the file before the command starts.
    const std::string& system_file = options.proxy.roots.system_file;
    if (!system_file.empty() && view_->effective.allowed(Axis::kRead).contains(system_file))
      write_private_file(launch.provided[system_file] = all_roots_file(directory), "");
  }
}

ThrowawayLayer LinuxSandbox::layer_for(const LaunchOptions& options) const {
  ThrowawayLayer layer = options.layer.value_or(ThrowawayLayer());
  // The proxy writes into dshc's own directory after the mounts have been made, so no overlay may cover it.
  if (own_files_) layer.read_through.push_back(own_files_->path());
  return layer;
}

void LinuxSandbox::enclose_by_bwrap(const LaunchOptions& options, bwrap::Launch launch) {
  // bwrap has to start dshc's own program as the init, whether or not the policy lets that file be read.
  // With /proc in the sandbox, an inherited descriptor names the program. Without, the program is bound
  // where /proc would be.
  const bool has_proc = shows_proc(view_->effective);
  enclosure_.init = has_proc ? sformat("/proc/self/fd/{}", program_.descriptor()) : bwrap::kHelperPath;
  if (!has_proc) launch.helper = program_.path();
  std::ranges::move(layers::plan_mounts(*view_, launch), std::back_inserter(enclosure_.options));
  bwrap::require_few_arguments(view_->effective.policy(), enclosure_.options);
  if (const auto reason = bwrap::slow_start(enclosure_.options); reason && options.explain_delay)
    options.explain_delay(*reason);
  init_.emplace(enclosure_, program_, options.streams);
}

void LinuxSandbox::start_proxy(const ProxyOptions& options) {
  proxy::Settings settings{upstreams_.value_or(proxy::Upstreams()), options};
  settings.mimics_host_network = !upstreams_;
  settings.inner_socket = [this](int family, int type) {
    return init_->inner_socket(family, type).release();
  };
  settings.pause = [this](bool is_paused) { init_->pause(is_paused); };
  network_.emplace(
      view_->effective,
      PrivateNetwork::Plan{settings, kernel_.can_watch ? init_->take_announcements() : Descriptor(),
                           own_files_->path()});
}

Ending LinuxSandbox::run(const Command& command) {
  const Ending ending = init_->run({command.arguments, assignments(command.environment), command.directory,
                                    command.search_path, command.is_probe},
                                   command.timeout);
  // Wait for the proxy to pass on what the command sent last, so that its events precede the run's end.
  if (network_) network_->stop();
  return ending;
}

}  // namespace dshc::runtime
