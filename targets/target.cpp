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
      {.id = TargetId::kSeatbelt,
       .formats = {"sbpl", "sh"},
       .summary = "an SBPL profile for macOS's sandbox-exec",
       .enforces = "paths and globs at any time, exec, sockets, ports, Mach services",
       .evidence = "checked against a model; never run on macOS",
       .lower = seatbelt::lower,
       .has_self_test = true},
      {.id = TargetId::kLandlock,
       .formats = {"json", "landlockconfig", "landlock-run"},
       .summary = "a Landlock ruleset",
       .enforces = "paths that exist at launch, exec, socket files, TCP and UDP ports",
       .evidence = "tested on the real kernel",
       .lower = landlock::lower,
       .needs_files = true,
       .takes_abi = true},
      {.id = TargetId::kBwrap,
       .formats = {"json", "args", "sh"},
       .summary = "bubblewrap's options",
       .enforces = "paths that exist at launch, metadata, the network on or off",
       .evidence = "tested with the real bwrap",
       .lower = bwrap::lower,
       .needs_files = true,
       .slow_start = [](const FileView& view) { return bwrap::slow_start(bwrap::plan_mounts(view)); }},
      {.id = TargetId::kWindows,
       .formats = {"json", "ps1"},
       .summary = "an ACL manifest for a dedicated Windows account",
       .enforces = "paths that exist when it is applied, exec, TCP and UDP ports",
       .evidence = "checked against a model; never run on Windows",
       .lower = windows::lower,
       .has_self_test = true},
      {.id = TargetId::kSrt,
       .formats = {"json"},
       .summary = "settings for sandbox-runtime",
       .enforces = "paths, patterns for reading, named hosts",
       .evidence = "compared with the real srt on Linux",
       .lower = tools::lower_srt,
       .is_other_tool = true},
      {.id = TargetId::kClaude,
       .formats = {"json"},
       .summary = "the sandbox section of Claude Code's settings",
       .enforces = "as srt does",
       .evidence = "checked against a model; never run with Claude Code",
       .lower = tools::lower_claude,
       .is_other_tool = true,
       .is_replaceable = tools::is_replaceable_claude},
      {.id = TargetId::kCodex,
       .formats = {"toml"},
       .summary = "a permission profile for Codex",
       .enforces = "paths, denied patterns, hosts without ports, variables",
       .evidence = "compared with the real codex on Linux",
       .lower = tools::lower_codex,
       .is_other_tool = true,
       .is_replaceable = tools::is_replaceable_codex},
      {.id = TargetId::kMxc,
       .formats = {"json"},
       .summary = "a request for mxc",
       .enforces = "whole paths, addresses and ports",
       .evidence = "checked against a model, and with mxc's dry run",
       .lower = tools::lower_mxc,
       .is_other_tool = true},
  };
  return all;
}

Os Target::system(std::optional<Os> wanted) const {
  return wanted && is_for(id, *wanted) ? *wanted : systems_of(id).front();
}

const Target& target_of(TargetId id) {
  const auto found = std::ranges::find(targets(), id, &Target::id);
  if (found != targets().end()) return *found;
  throw Failure(sformat("target `{}` has no artifact", name_of(id)),
                "use it with `dshc run`, or choose `bwrap` or `landlock`");
}

const Target& target_named(std::string_view name) {
  if (const auto id = find_target(name)) return target_of(*id);
  std::vector<std::string> names;
  for (const Target& target : targets()) names.push_back(target.name());
  throw Failure(sformat("unknown target `{}`", name), suggestion(name, names));
}

void require_system(const EffectivePolicy& effective, const Target& target) {
  if (effective.policy().holds_on(effective.os())) return;
  const std::string& system = name_of(effective.os());
  throw Refusal({Code::kWrongSystem, effective.policy().systems_span,
                 sformat("target `{}` is for {}, which this policy is not meant for", target.name(), system),
                 sformat("add `{}` here, or choose another target", system)});
}

void require_utf8(const Policy& policy, const std::string& path) {
  if (is_utf8(path)) return;
  throw Refusal({Code::kTargetLimit, policy.start(),
                 sformat("the artifact has to name `{}`, which is not UTF-8 and so cannot stand in JSON",
                         printable(path)),
                 "rename it, or deny the directory that holds it"});
}

}  // namespace dshc
