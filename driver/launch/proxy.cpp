#include "driver/launch/proxy.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/network.hpp"

namespace dshc::driver {

Status serve_proxy(const Context& context, const ProxyRequest& request) {
  const Choices& choices = request.choices;
  const Loaded loaded = PolicyLoader(context.host).load(request.policy);
  if (!resolved_or_reported(context, loaded)) return Status::kNo;
  const Policy& policy = *loaded.policy;
  require_declared(choices.values, {&policy});
  check_values(policy, choices.values);
  Diagnostics findings;
  check_policy(policy, {choices.values, kAllSystems, {}, {}, nullptr, choices.strict}, findings);
  if (reaches(findings, choices.fatal())) {
    context.observer.findings(policy, findings);
    return Status::kNo;
  }

  // The rules are those for the clients' system, which need not be the host's.
  const Os os = choices.os.value_or(context.host.os());
  require_holds_on(policy, os);
  const std::size_t mode = chosen_confined_mode(policy, choices, "filter");
  const FileSystem files = context.files();
  const ProcessContext& caller = context.host.process();
  const Values values = values_here(policy, choices.values, files, caller).all;
  const EffectivePolicy effective(std::make_shared<const BoundPolicy>(policy, os, values), mode);

  const auto record = [&](const runtime::Connection& connection) {
    if (!connection.allowed && !choices.quiet)
      context.observer.connection_refused(effective.mode(), scrubbed(policy, connection.endpoint));
    return true;
  };
  const auto proxy =
      context.network.open_proxy(effective, caller.environment, {record}, request.port, request.timeout);
  if (proxy->is_own_upstream())
    throw Failure("the proxy variables name this proxy itself",
                  "unset them here, and set them for its clients");
  if (proxy->has_upstream()) {
    context.observer.notice(
        sformat("warning[{}]: the upstream proxy looks names up itself, so it chooses the address",
                name_of(Code::kUpstreamProxy)));
  }
  if (!credential_uses(effective).empty())
    context.observer.notice(
        sformat("warning[{}]: only `dshc run` adds a credential's key", name_of(Code::kNoCredential)));
  context.observer.proxy_listening(proxy->port());
  proxy->serve();
  throw Failure("the proxy can accept no more connections");
}

}  // namespace dshc::driver
