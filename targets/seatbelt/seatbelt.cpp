// Assembles a Seatbelt profile from its sections.
//
// Seatbelt lets neither the first nor the last matching rule win in general: a rule on a specific operation
// beats a rule on its wildcard, wherever they stand. The profile therefore does not depend on the order of
// rules. It denies by default, and builds each of the policy's exclusions into the allow that it limits.
#include "targets/seatbelt/seatbelt.hpp"

#include "compiler/semantics/decision.hpp"
#include "grammar/support/text.hpp"

namespace dshc::seatbelt {
namespace {

/// Apple's compiler refuses a data object larger than this. How it computes that size is not known, so the
/// total length of a rule's strings is used as an estimate.
constexpr std::size_t kMostBytesInRule = 65535;

constexpr std::string_view kBaseline = R"(
; What (deny default) leaves allowed.
(deny process-info* nvram* iokit-get-properties file-map-executable)
(deny file-clone (vnode-type DIRECTORY))
(if (defined? 'system-fcntl) (deny system-fcntl (fcntl-command 80) (fcntl-command 110)))

; What every program needs, none of it a file, a service or the network.
(allow process-fork)
(allow signal process-info* (target self) (target same-sandbox))
(allow ipc-posix-sem*)
(allow ipc-posix-shm-read-data (ipc-posix-name "apple.shm.notification_center"))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version") (sysctl-name "kern.hostname") (sysctl-name "kern.argmax")
  (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.maxproc") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.bootargs")
  (sysctl-name "sysctl.proc_cputype") (sysctl-name "vm.loadavg")
  (sysctl-name "security.mac.lockdown_mode_state"))
)";

/// Estimates the bytes in the string literals of `form` and its children.
std::size_t string_bytes(const Form& form) {
  const std::size_t first = form.head.find('"');
  std::size_t bytes = first == std::string::npos ? 0 : form.head.rfind('"') - first;
  for (const Form& child : form.children) bytes += string_bytes(child);
  return bytes;
}

/// Prints the sections. Throws Refusal if a rule exceeds kMostBytesInRule.
std::string body_of(const std::vector<Section>& sections, const Policy& policy) {
  std::string text;
  for (const Section& section : sections) {
    if (std::ranges::all_of(section.rules, &Form::is_nothing)) continue;
    text += sformat("\n; {}\n", section.title);
    for (const Form& each : section.rules) {
      if (const std::size_t bytes = string_bytes(each); bytes > kMostBytesInRule) {
        throw Refusal({Code::kTargetLimit, policy.start(),
                       sformat("the rule `{}` would hold {} bytes of paths, and Apple's compiler takes {}",
                               each.head, bytes, kMostBytesInRule),
                       "replace lists of files with their directory or a pattern"});
      }
      if (!each.is_nothing()) text += each.text() + "\n";
    }
  }
  return text;
}

/// The comment at the top of the profile, which shows how to use it and lists its gaps. It is pure ASCII, and
/// includes no paths or other free text from the policy.
std::string header_of(const Filters& filters, const Gaps& gaps) {
  std::string command = "/usr/bin/sandbox-exec -f PROFILE";
  for (const std::string& name : filters.parameters()) command += sformat(" -D {}=...", name);
  std::string text = sformat("; Made by dshc. Change the policy, not this file.\n;   {} COMMAND\n", command);
  if (!filters.parameters().empty()) {
    text +=
        "; Each value must be a real path (pwd -P) without a final slash; no rule matches through a link.\n";
  }
  for (const std::string& gap : gaps.summary()) text += sformat("; Gap: {}\n", gap);
  return text;
}

}  // namespace

std::string lower(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  Filters filters(effective.bound());
  std::vector<Section> sections = file_sections(effective, filters, gaps);
  sections.push_back(network_section(effective, gaps));
  sections.emplace_back("Mach services.",
                        rule("allow mach-lookup", Filters::services(effective.allowed(Axis::kService))));
  const std::string profile =
      sformat("(version 1)\n(deny default (with message {}))\n{}{}",
              string_of(denial_marker(effective.mode())), kBaseline, body_of(sections, effective.policy()));
  if (request.format == "sh") return write_wrapper(request, profile, filters.parameters(), gaps);
  add_environment_gap(effective, gaps);
  return header_of(filters, gaps) + profile;
}

}  // namespace dshc::seatbelt
