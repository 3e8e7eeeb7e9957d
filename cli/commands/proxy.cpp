#include "cli/choices.hpp"
#include "cli/loading.hpp"
#include "cli/render/diagnostics.hpp"
#include "cli/render/output.hpp"

#ifdef DSHC_RUNTIME
#include <cstring>

#include "compiler/checks/check.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/semantics/decision.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/private_network.hpp"
#endif

namespace dshc::cli {

#ifdef DSHC_RUNTIME
int proxy_command(const Options& options) {
  const Values given = given_values(options);
  Loaded loaded = load(options.operands.front());
  const Policy& policy = *loaded.policy;
  Diagnostics& findings = loaded.errors;
  if (findings.empty()) {
    require_declared(given, {&policy});
    check_values(policy, given);
    check_policy(policy, {given, kAllSystems, {}, {}, nullptr, options.strict}, findings);
  }
  if (reaches(findings, options.fatal())) {
    print_diagnostics(policy, findings, Stream::kErr);
    return kNo;
  }
  const Os os = chosen_os(options).value_or(host_os());
  require_holds_on(policy, os);
  const std::size_t mode = chosen_mode(policy, options);
  if (policy.modes[mode].unconfined)
    throw Failure(sformat("mode `{}` is unconfined, so there is nothing to filter", policy.modes[mode].name),
                  "choose another with `--mode`");

  const FileSystem files;
  const Values values = values_here(policy, given, files).all;
  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, os, values), mode);
  const Environment caller = current_process().environment;
  const Set writable =
      possibly_writable({std::make_shared<const BoundPolicy>(policy, Os::kLinux, values), mode}, files);
  proxy::Settings settings{proxy::Upstreams(caller), runtime::find_resolver(files, writable, caller)};
  settings.timeout = options.timeout.value_or(proxy::kDefaultTimeout);
  settings.record = [&](const proxy::Connection& connection) {
    if (!connection.allowed && !options.quiet)
      print(connection_marker(effective.mode(), scrubbed(policy, connection.endpoint)) + "\n", Stream::kErr);
    return true;
  };

  std::vector<proxy::Entrance> entrances;
  entrances.push_back(
      {proxy::Entrance::Kind::kProxy, runtime::listener_at("127.0.0.1", options.port.value_or(0))});
  if (!entrances.front().listener)
    throw Failure(sformat("cannot listen on port {}: {}", options.port.value_or(0), std::strerror(errno)),
                  "choose another with `--port`");
  const unsigned port = runtime::port_of(entrances.front().listener);
  // An artifact opens the port on both loopback addresses, so nothing else may have the other one.
  if (Descriptor six = runtime::listener_at("::1", port)) {
    entrances.push_back({proxy::Entrance::Kind::kProxy, std::move(six)});
  } else if (errno == EADDRINUSE) {
    throw Failure(sformat("cannot listen on port {} of [::1]: {}", port, std::strerror(errno)),
                  "choose another with `--port`");
  }
  if (settings.upstreams.includes_loopback_port(port))
    throw Failure("the proxy variables name this proxy itself",
                  "unset them here, and set them for its clients");
  if (settings.upstreams.any())
    print(
        "dshc: warning[upstream-proxy]: the upstream proxy looks names up itself, so it chooses the "
        "address\n",
        Stream::kErr);
  print(sformat("http://127.0.0.1:{}\n", port));
  proxy::serve(effective, settings, std::move(entrances), Descriptor());
  throw Failure("the proxy can accept no more connections");
}
#else
int proxy_command(const Options& /*options*/) {
  throw Failure("`proxy` works on Linux only", "run it on a Linux machine, and forward its port to this one");
}
#endif

}  // namespace dshc::cli
