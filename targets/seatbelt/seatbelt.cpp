// Assembles a Seatbelt profile from its sections.
//
// Seatbelt lets neither the first nor the last matching rule win in general: a rule on a specific operation
// beats a rule on its wildcard, wherever they stand. The profile therefore does not depend on the order of
// rules. It denies by default, and builds each of the policy's exclusions into the allow that it limits.
#include "targets/seatbelt/seatbelt.hpp"

#include "compiler/items/glob.hpp"
#include "compiler/semantics/decision.hpp"
#include "grammar/support/text.hpp"
#include "targets/seatbelt/optimiser.hpp"
#include "targets/seatbelt/printer.hpp"
#include "targets/seatbelt/sections.hpp"
#include "targets/seatbelt/size.hpp"

namespace dshc::seatbelt {
namespace {

/// A format whose argument is the string that marks denials in the log. The shared memory is that of
/// Python's multiprocessing, PyTorch and OpenMP. Java reads `kern.grade_cputype` by writing to it.
constexpr std::string_view kBaseline = R"((version 1)
(define denial-marker {})
(deny default (with message denial-marker))

; What (deny default) leaves allowed.
(deny process-info* nvram* iokit-get-properties file-map-executable (with message denial-marker))
(deny file-clone (vnode-type DIRECTORY) (with message denial-marker))
(if (defined? 'system-fcntl) (deny system-fcntl (fcntl-command 80) (fcntl-command 110) (with message denial-marker)))

; What every program needs, but no file, service or network.
(allow process-fork)
(allow signal process-info* (target self) (target same-sandbox))
(allow ipc-posix-sem* ipc-sysv-sem)
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/torch_")
  (ipc-posix-name-prefix "/__KMP_REGISTERED_LIB_"))
(allow ipc-posix-shm-read-data (ipc-posix-name "apple.shm.notification_center"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.version") (sysctl-name "kern.hostname") (sysctl-name "kern.argmax")
  (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.maxproc") (sysctl-name "kern.ngroups")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.bootargs")
  (sysctl-name "kern.sysv.semmns") (sysctl-name "sysctl.proc_cputype") (sysctl-name "vm.loadavg")
  (sysctl-name "security.mac.lockdown_mode_state"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
)";

Section service_section(const EffectivePolicy& effective, const Translator& translator) {
  Section section{"Mach services.", {{"mach-lookup", translator.allowed(Axis::kService)}}};
  // The keychain's clients also need this shared memory, which no rule can name.
  if (effective.allowed(Axis::kService).contains(name_subject("com.apple.SecurityServer")))
    section.rules.push_back(
        {"ipc-posix-shm*", string_filter("ipc-posix-name", "com.apple.AppleDatabaseChanged")});
  return section;
}

/// The comment at the top of the profile, which shows how to use it and lists its gaps.
std::string header_of(const std::set<std::string>& parameters, const Gaps& gaps) {
  std::string command = "/usr/bin/sandbox-exec -f PROFILE";
  for (const std::string& name : parameters) command += sformat(" -D {}=...", name);
  std::string text =
      sformat("; Made by dshc. Change the policy, not this file.\n;   {} [-D {}=\"$(tty)\"] COMMAND\n",
              command, kTerminalParameter);
  if (!parameters.empty()) {
    text += "; Each value must be a real path (pwd -P), without a final slash.\n";
  }
  if (parameters.contains("TMPDIR"))
    text += sformat("; Your TMPDIR holds other programs' files. Make a new one, and add -D {}=1.\n",
                    kOwnTmpdirParameter);
  return text + gaps.as_comments(';');
}

}  // namespace

Profile plain_profile(const EffectivePolicy& effective, bool proxied, Gaps& gaps) {
  add_pattern_gaps(effective, gaps);
  gaps.add_for_policy(Code::kSharedIpc,
                      "semaphores and some named shared memory are shared with the user's other programs");
  const Translator translator(effective);
  Profile profile{{}, file_sections(effective, translator, gaps)};
  profile.sections.push_back(terminal_section(effective, translator));
  const Network network = network_section(effective, gaps);
  profile.sections.push_back(network.section);
  profile.sections.push_back(lookup_section(effective, network.outgoing, proxied, gaps));
  profile.sections.push_back(service_section(effective, translator));
  require_compilable(profile, effective.policy());
  return profile;
}

std::string profile_text(const Profile& profile, const std::string& message) {
  return sformat(kBaseline, scheme_string(message)) + print(profile);
}

void require_fit_for_command_line(const std::string& profile, const Policy& policy) {
  // macOS allows 1 MiB for all arguments and the environment together.
  constexpr std::size_t kMostBytes = std::size_t{768} << 10U;
  if (profile.size() <= kMostBytes) return;
  throw Refusal({Code::kTargetLimit, policy.start(),
                 sformat("the profile has {} bytes, too many for a command line", profile.size()),
                 "use the format `sbpl`, and pass the file with `sandbox-exec -f`"});
}

std::string lower(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  const Profile profile = optimised(plain_profile(effective, request.proxy_port.has_value(), gaps));
  const std::string text = profile_text(profile, denial_marker(effective.mode()));
  if (request.format == "sh") return write_wrapper(request, text, profile.required_parameters(), gaps);
  add_environment_gap(effective, gaps);
  return header_of(profile.required_parameters(), gaps) + text;
}

}  // namespace dshc::seatbelt
