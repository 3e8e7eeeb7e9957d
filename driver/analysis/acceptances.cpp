#include "driver/analysis/acceptances.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/policy/catalogue.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

std::vector<ProjectAcceptance> apply_acceptances(const Host& host,
                                                 const std::vector<const Project*>& projects,
                                                 const Policy& policy, bool is_whole_check,
                                                 Diagnostics& findings) {
  std::map<const Source*, std::string> identities;
  for (const auto& file : policy.imported.value().files)
    identities[file.get()] = eventual_path(host, file->name());
  const std::string& own = identities.at(policy.source().original());

  std::vector<ProjectAcceptance> applied;
  for (const Project* project : projects) {
    std::ranges::copy(project->errors, std::back_inserter(findings));
    for (const ProjectAcceptance& acceptance : project->acceptances) {
      const auto is_accepted = [&](const Diagnostic& finding) {
        const Span span = finding.span.as_written();
        return finding.code == acceptance.code && identities.contains(span.source) &&
               identities.at(span.source) == acceptance.identity &&
               span.text().find(acceptance.rule) != std::string::npos;
      };
      if (std::erase_if(findings, is_accepted) != 0) {
        applied.push_back(acceptance);
      } else if (acceptance.identity == own && is_whole_check) {
        findings.push_back({Code::kIneffectiveRule, acceptance.span,
                            sformat("`{}` has no such finding to accept", policy.source().name()),
                            "remove this entry", Severity::kWarning});
      }
    }
  }
  return applied;
}

}  // namespace dshc::driver
