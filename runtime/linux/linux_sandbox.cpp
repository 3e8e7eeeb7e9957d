#include "runtime/linux/linux_sandbox.hpp"

#include <sys/stat.h>

#include "grammar/support/text.hpp"
#include "runtime/linux/broker/calls.hpp"
#include "runtime/linux/seccomp.hpp"
#include "targets/common/proxied.hpp"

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
                           const EffectivePolicy& effective, const LaunchOptions& options)
    : backend_(backend), kept_(needs_file_access(effective) ? Kept::kFileAccess : Kept::kNothing) {
  if (!backend.mounts) return;
  // Only a private network can force all traffic through the proxy.
  if (needs_proxy(effective)) upstreams_.emplace(options.caller.environment);
  enclosure_ = {layers::plan_namespaces(effective, upstreams_.has_value()), std::move(bwrap_path)};
  if (kept_ == Kept::kFileAccess) {
    // In a user namespace, capabilities count only for the files of the one user that it maps.
    std::erase(enclosure_.options, bwrap::Option{"--unshare-user"});
    enclosure_.options.insert(enclosure_.options.end(),
                              {{"--cap-add", "CAP_DAC_OVERRIDE"}, {"--cap-add", "CAP_FOWNER"}});
  }
  if (enclosure_.bwrap.empty() && !options.live) init_.emplace(enclosure_, program_, options.streams);
}

void LinuxSandbox::enforce(const FileView& view, const LaunchOptions& options, unsigned abi, Gaps& gaps) {
  view_ = &view;
  proxy_ = options.proxy;
  if (!view.served.empty()) enclosure_.namespaces = live_.emplace(view, kept_).namespaces();
  if (!backend_.mounts) {
    init_.emplace(std::nullopt, program_, options.streams);
  } else if (enclosure_.bwrap.empty()) {
    enclose_in_process(options);
  } else {
    enclose_by_bwrap(options);
  }

  const layers::Inner inner = layers::plan_inner(backend_, view, abi, upstreams_.has_value(), gaps);

  init_->confine({.ruleset = inner.ruleset,
                  .filter = compile_filter(inner),
                  .kept = kept_,
                  .broker = inner.broker,
                  .broker_filter = inner.broker ? broker::compile_filter(*inner.broker) : ""});

  if (upstreams_) add_private_network_gaps(view.effective, upstreams_->any(), gaps);
}

void LinuxSandbox::enclose_in_process(const LaunchOptions& options) {
  if (!init_) init_.emplace(enclosure_, program_, options.streams);
  init_->mount(layers::plan_mounts(*view_, {options.caller.directory}));
}

void LinuxSandbox::enclose_by_bwrap(const LaunchOptions& options) {
  // bwrap has to start dshc's own program as the init, whether or not the policy lets that file be read.
  // With /proc in the sandbox, an inherited descriptor names the program. Without, the program is bound
  // where /proc would be.
  const bool has_proc = shows_proc(view_->effective);
  enclosure_.init = has_proc ? sformat("/proc/self/fd/{}", program_.descriptor()) : bwrap::kHelperPath;
  std::ranges::move(layers::plan_mounts(*view_, {options.caller.directory, has_proc ? "" : program_.path()}),
                    std::back_inserter(enclosure_.options));
  bwrap::require_few_arguments(view_->effective.policy(), enclosure_.options);
  if (const auto reason = bwrap::slow_start(enclosure_.options); reason && options.explain_delay)
    options.explain_delay(*reason);
  init_.emplace(enclosure_, program_, options.streams);
}

NetworkPorts LinuxSandbox::open_network() {
  if (!upstreams_) return {};
  network_.emplace(view_->effective,
                   proxy::Settings{*upstreams_, proxy_.resolver, proxy_.record,
                                   [this](int family) { return init_->inner_socket(family).release(); }});
  return network_->await_ports();
}

int LinuxSandbox::run(const Command& command) {
  const int status = init_->run({command.arguments, assignments(command.environment), command.directory,
                                 command.search_path, command.is_probe},
                                command.timeout);
  // Wait for the proxy to pass on what the command sent last, so that its events precede the run's end.
  network_.reset();
  return status;
}

}  // namespace dshc::runtime
