// The check `secret-readable`: the sandbox can read a secret path, or reach a secret socket or service.
#include "compiler/checks/analysis.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc {
namespace {

/// What to write instead of a deny, if the program needs the `secret`.
std::string other_remedies(Axis axis, const std::string& secret) {
  const std::string qualifier = domain_of(axis) == Domain::kPath ? "" : name_of(axis) + " ";
  const std::string exposure = sformat("or: expose {}{} because \"...\"", qualifier, policy_string(secret));
  return axis == Axis::kEnv
             ? sformat("and, for an API key: credential {} for \"https://HOST\"; {}", secret, exposure)
             : exposure;
}

}  // namespace

void report_secrets(Analysis& analysis, Code code, const EffectivePolicy& effective, Axis axis,
                    const std::optional<Set>& among) {
  constexpr std::size_t kListed = 3;
  const Terms& secrets = effective.secrets(domain_of(axis));
  for (const Violation& violation :
       find_violations(analysis, code, effective, axis, among ? secrets.all() & *among : secrets.all())) {
    Diagnostic finding{code, violation.term->item->mention, "", ""};
    std::vector<std::string> reached;
    for (const Term& secret : secrets) {
      const auto witness = find_witness(secret.set & violation.subjects);
      if (!witness) continue;
      const std::string spelled = effective.spell(axis, *witness);
      spend(30 * reached.size());
      if (std::ranges::any_of(reached, [&](const std::string& earlier) {
            return spelled == earlier || spelled.starts_with(earlier + "/");
          }))
        continue;
      reached.push_back(spelled);
      if (reached.size() <= kListed &&
          std::ranges::count(finding.related, secret.item->span, &Related::span) == 0)
        finding.related.push_back({secret.item->span, "declared secret here"});
    }
    finding.message = sformat("the secret{} {} can be {}", reached.size() == 1 ? "" : "s",
                              listed(reached, "and", kListed), participle(axis));
    finding.witness = reached.front();
    analysis.help_by_adding(finding, sformat("deny {} secrets", name_of(axis)),
                            other_remedies(axis, reached.front()));
    analysis.report(std::move(finding), &effective);
  }
}

void check_secret_readable(Analysis& analysis) {
  for (const EffectivePolicy& effective : analysis.selected()) {
    for (const Axis axis : {Axis::kRead, Axis::kSocket, Axis::kService}) {
      report_secrets(analysis, Code::kSecretReadable, effective, axis);
    }
  }
}

}  // namespace dshc
