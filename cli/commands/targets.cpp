#include <unistd.h>

#include "cli/choices.hpp"
#include "cli/render/output.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/target.hpp"

#ifdef DSHC_RUNTIME
#include "runtime/linux/availability.hpp"
#endif

namespace dshc::cli {
namespace {

constexpr std::array kVerdicts{Verdict::kWider, Verdict::kPartial, Verdict::kAtLaunch, Verdict::kStricter};

std::string availability(const Target& target) {
  if (target.other_systems.any()) return "if that tool does; `--os` chooses the system";
  if (target.os != host_os())
    return sformat("no: it is for {}, but it compiles anywhere", name_of(target.os));
#ifdef DSHC_RUNTIME
  if (target.name == "landlock") {
    const unsigned abi = runtime::landlock_abi();
    if (abi == 0) return "no: this kernel has no Landlock, or has it switched off";
    return sformat("yes, at ABI {}{}", abi,
                   abi < kLatestLandlockAbi ? sformat("; compile with `--abi {}`", abi) : "");
  }
  const std::string problem = runtime::bwrap_problem();
  return problem.empty() ? "yes" : "no: " + printable(problem);
#else
  if (target.os == Os::kLinux) return "unknown: this build cannot try it";
  return access("/usr/bin/sandbox-exec", X_OK) == 0 ? "yes" : "no: /usr/bin/sandbox-exec is missing";
#endif
}

std::string gaps_of(std::string_view target, Verdict verdict) {
  std::vector<std::string> names;
  for (const Code& code : catalogue()) {
    if (code.verdict == verdict && code.arises_on(target)) names.emplace_back(code.name);
  }
  return names.empty() ? "" : sformat("  {:<12}{}\n", sformat("{}:", name_of(verdict)), join(names, ", "));
}

}  // namespace

int targets_command(const Options& /*options*/) {
  const Style style(Stream::kOut);
  std::string text;
  for (const Target& target : targets()) {
    text += sformat("{}: {}\n  formats:    {}\n  enforces:   {}\n", style(Style::kBold, target.name),
                    target.summary, join(target.formats, ", "), target.enforces);
    for (const Verdict verdict : kVerdicts) {
      text += gaps_of(target.name, verdict);
    }
    text += sformat("  evidence:   {}\n  works here: {}\n\n", target.evidence, availability(target));
  }
  text += sformat(
      "{}: bwrap, Landlock and a seccomp filter together; what `dshc run` prefers, with no artifact\n",
      style(Style::kBold, "linux"));
  for (const Verdict verdict : kVerdicts) text += gaps_of("linux", verdict);
  text += "  works here: if bwrap does, and Landlock at ABI 2 or later\n\n";
  print(text +
        "A wider gap stops `compile` and `run` unless the policy accepts it. `dshc checks CODE` explains a "
        "gap.\n");
  return kFine;
}

}  // namespace dshc::cli
