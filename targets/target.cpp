#include "targets/target.hpp"

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/bwrap/bwrap.hpp"
#include "targets/landlock/landlock.hpp"
#include "targets/seatbelt/seatbelt.hpp"
#include "targets/tools/tools.hpp"
#include "targets/windows/windows.hpp"

namespace dshc {

std::span<const Target> targets() {
  static const std::vector<Target> all{
      {"seatbelt",
       Os::kMacos,
       false,
       {"sbpl", "sh"},
       "an SBPL profile for macOS's sandbox-exec",
       "paths and globs at any time, exec, sockets, ports, Mach services",
       "checked against a model; never run on macOS",
       seatbelt::lower},
      {"landlock",
       Os::kLinux,
       true,
       {"json", "landlockconfig", "landlock-run"},
       "a Landlock ruleset",
       "paths that exist at launch, exec, socket files, TCP and UDP ports",
       "tested on the real kernel",
       landlock::lower},
      {"bwrap",
       Os::kLinux,
       true,
       {"json", "args", "sh"},
       "bubblewrap's options",
       "paths that exist at launch, metadata, the network on or off",
       "tested with the real bwrap",
       bwrap::lower},
      {"windows",
       Os::kWindows,
       false,
       {"json", "ps1"},
       "an ACL manifest for a dedicated Windows account",
       "paths that exist when it is applied, exec, TCP and UDP ports",
       "checked against a model; never run on Windows",
       windows::lower},
      {"srt",
       Os::kLinux,
       false,
       {"json"},
       "settings for sandbox-runtime",
       "paths, patterns for reading, named hosts",
       "compared with the real srt on Linux",
       tools::lower_srt,
       only(Os::kMacos)},
      {"claude",
       Os::kLinux,
       false,
       {"json"},
       "the sandbox section of Claude Code's settings",
       "as srt does",
       "checked against a model; never run with Claude Code",
       tools::lower_claude,
       only(Os::kMacos)},
      {"codex",
       Os::kLinux,
       false,
       {"toml"},
       "a permission profile for Codex",
       "paths, denied patterns, hosts without ports, variables",
       "compared with the real codex on Linux",
       tools::lower_codex,
       only(Os::kMacos)},
      {"mxc",
       Os::kLinux,
       false,
       {"json"},
       "a request for mxc",
       "whole paths, addresses and ports",
       "checked against a model, and with mxc's dry run",
       tools::lower_mxc,
       only(Os::kMacos) | only(Os::kWindows)},
  };
  return all;
}

const Target& target_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Target& target : targets()) {
    if (target.name == fold_case(name)) return target;
    names.emplace_back(target.name);
  }
  if (fold_case(name) == "linux")
    throw Failure("target `linux` has no artifact",
                  "use it with `dshc run`, or choose `bwrap` or `landlock`");
  throw Failure(sformat("unknown target `{}`", name), suggestion(name, names));
}

Target target_named(std::string_view name, std::optional<Os> os) {
  Target target = target_named(name);
  if (os && (target.other_systems & only(*os)).any()) target.os = *os;
  return target;
}

void require_system(const Policy& policy, const Target& target) {
  if (policy.holds_on(target.os)) return;
  throw Refusal{
      {"wrong-system", policy.systems_span,
       sformat("target `{}` is for {}, which this policy is not meant for", target.name, name_of(target.os)),
       sformat("add `{}` here, or choose another target", name_of(target.os))}};
}

void require_utf8(const Policy& policy, const std::string& path) {
  if (is_utf8(path)) return;
  throw Refusal{{"target-limit", policy.start(),
                 sformat("the artifact has to name `{}`, which is not UTF-8 and so cannot stand in JSON",
                         printable(path)),
                 "rename it, or deny the directory that holds it"}};
}

}  // namespace dshc
