#include "driver/learning/named_rules.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

struct NamedNeed {
  Access access;
  std::string subject;
  std::string item;
  bool is_declined = false;
};

NamedNeed need_to_connect(const SeenConnection& connection) {
  const std::string& endpoint = connection.endpoint;
  const std::string host = endpoint.substr(0, endpoint.rfind(':'));
  // Of a look-up the port is not known, and the web's is the likeliest.
  const bool is_https = endpoint.ends_with(":443") || endpoint.ends_with(":*");
  const std::string item = is_https                    ? "https://" + host
                           : endpoint.ends_with(":80") ? "http://" + host
                                                       : endpoint;
  return {{Axis::kConnect, endpoint},
          endpoint_subject(is_https ? host + ":443" : endpoint),
          item,
          connection.outcome == SeenConnection::Outcome::kDeclined};
}

std::vector<NamedNeed> named_needs(const Rehearsal& rehearsal, const std::set<std::string_view>& ports) {
  std::vector<NamedNeed> needs;
  std::set<std::string> own_servers;
  for (const std::string_view port : ports) own_servers.insert(sformat("localhost:{}", port));
  for (const SeenConnection& connection : rehearsal.connections) {
    if (connection.is_beyond_policy && !own_servers.contains(connection.endpoint))
      needs.push_back(need_to_connect(connection));
  }
  // Without a private network, a rule for loopback alone could not be enforced.
  for (const std::string& endpoint : rehearsal.has_namespaces ? own_servers : std::set<std::string>())
    needs.push_back({{Axis::kListen, endpoint}, endpoint_subject(endpoint), endpoint});
  for (const std::string& service : rehearsal.services)
    needs.push_back({{Axis::kService, service}, name_subject(service), Segment::literal(service).spelling()});
  return needs;
}

}  // namespace

void propose_named(const Rehearsal& rehearsal, const std::set<std::string_view>& ports, const Bans& bans,
                   Revision& revision, Leftovers& leftovers) {
  const EffectivePolicy& effective = revision.view().effective;
  std::vector<LearnedRule> rules;
  std::set<std::string> statements;
  for (const NamedNeed& need : named_needs(rehearsal, ports)) {
    const Axis axis = need.access.axis;
    const Access access{axis, scrubbed(effective.policy(), need.access.subject)};
    const std::string statement = sformat("allow {} {}", name_of(axis), policy_string(need.item));
    if (effective.allowed(axis).contains(need.subject) || !statements.insert(statement).second) continue;
    if (const Ban* ban = bans.covering(axis, need.subject)) {
      leftovers.forbidden.add([&] { return Withheld{access, ban->reason}; });
    } else if (need.is_declined || revision.rules().size() + rules.size() >= kMostRules) {
      leftovers.left_out.add([&] {
        return Withheld{access, need.is_declined ? "the answer was no" : kTooManyRules};
      });
    } else {
      rules.push_back({statement, {{access}, 1}});
    }
  }
  add_or_leave_out(rules, revision, leftovers);
}

}  // namespace dshc::driver
