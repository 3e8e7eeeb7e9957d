#include "targets/seatbelt/variables.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::seatbelt {

Environment temporary_variables(const EffectivePolicy& effective, bool is_private) {
  const std::string directory = effective.bound().directory("TMPDIR").value();
  Environment variables;
  if (!effective.allowed(Axis::kWrite).contains(directory)) return variables;
  for (const auto& [name, suffix] : kVariablesInTmpdir) variables[name] = directory + suffix;
  if (is_private) variables[kTmpdirNameVariable] = name_of(directory);
  return variables;
}

Environment network_variables(const EffectivePolicy& effective, std::optional<unsigned> proxy_port) {
  if (!proxy_port &&
      !(needs_proxy(effective) && overlap(effective.allowed(Axis::kConnect), loopback(Protocol::kTcp))))
    return {};
  // Java would dial ::ffff:127.0.0.1, which Seatbelt does not take for `localhost`.
  std::string java = "-Djava.net.preferIPv4Stack=true";
  if (!proxy_port) return {{"JAVA_TOOL_OPTIONS", java}};
  for (const std::string_view scheme : {"http", "https"})
    java += sformat(" -D{0}.proxyHost=127.0.0.1 -D{0}.proxyPort={1}", scheme, *proxy_port);
  // Turn ssh's connection sharing off, since its socket would lie in ~/.ssh, which is denied.
  return {{"JAVA_TOOL_OPTIONS", java},
          {"GIT_SSH_COMMAND", sformat("ssh -o ControlMaster=no -o ControlPath=none -o "
                                      "ProxyCommand='/usr/bin/nc -X 5 -x 127.0.0.1:{} %h %p'",
                                      *proxy_port)}};
}

}  // namespace dshc::seatbelt
