#include "targets/seatbelt/launch.hpp"

#include "compiler/semantics/decision.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/proxied.hpp"
#include "targets/seatbelt/optimiser.hpp"
#include "targets/seatbelt/seatbelt.hpp"

namespace dshc::seatbelt {

std::string launch_profile(const FileView& view, const LaunchFacts& facts, Gaps& gaps) {
  const EffectivePolicy& effective = view.effective;
  add_unsafe_links(view, gaps);
  gaps.add_for_policy(Code::kDetachedProcess,
                      "a process that leaves the command's process group outlives the run");
  if (facts.proxy_port) add_loopback_proxy_gaps(effective, facts.has_upstream, gaps);

  Profile profile = plain_profile(facts.proxy_port ? through_proxy(effective, *facts.proxy_port) : effective,
                                  facts.proxy_port.has_value(), gaps);
  profile.sections.push_back(
      {"dshc itself, which starts the command.",
       {{"file-read* file-map-executable process-exec*", string_filter("literal", facts.first_stage)}}});
  if (!facts.certificates.empty()) {
    profile.sections.push_back({"The certificates that the command trusts, with the proxy's own.",
                                {{"file-read*", string_filter("subpath", facts.certificates)}}});
  }
  std::string text =
      profile_text(optimised(std::move(profile)), denial_marker(effective.mode()) + " " + facts.tag);
  require_fit_for_command_line(text, effective.policy());
  return text;
}

}  // namespace dshc::seatbelt
