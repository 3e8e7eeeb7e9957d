#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "driver/launch/availability.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

constexpr std::array kVerdicts{Verdict::kWider, Verdict::kPartial, Verdict::kAtLaunch, Verdict::kStricter};

/// A line that lists the gaps with this verdict that the target can have, or "" if there are none.
std::string gaps_of(TargetId target, Verdict verdict) {
  std::vector<std::string> names;
  for (const CodeInfo& code : catalogue()) {
    if (code.verdict == verdict && code.arises_on(target)) names.emplace_back(code.name);
  }
  return names.empty() ? "" : sformat("  {:<12}{}\n", sformat("{}:", name_of(verdict)), join(names, ", "));
}

}  // namespace

int targets_command(const driver::Context& context, const Options& /*options*/) {
  const Style style(context.host, Stream::kOut);
  std::string text;
  for (const Target& target : targets()) {
    text += sformat("{}: {}\n  formats:    {}\n  enforces:   {}\n", style(Style::kBold, target.name()),
                    target.summary, join(target.formats, ", "), target.enforces);
    for (const Verdict verdict : kVerdicts) {
      text += gaps_of(target.id, verdict);
    }
    text += sformat("  evidence:   {}\n  works here: {}\n\n", target.evidence,
                    printable(driver::works_here(context, target)));
  }
  text +=
      sformat("{}: namespaces, Landlock and the broker together; what `dshc run` prefers, with no artifact\n",
              style(Style::kBold, name_of(TargetId::kLinux)));
  for (const Verdict verdict : kVerdicts) text += gaps_of(TargetId::kLinux, verdict);
  text += sformat("  works here: {}\n\n", printable(driver::linux_works_here(context)));
  print(text +
        "A wider gap stops `compile` and `run` unless the policy accepts it. `dshc checks CODE` explains a "
        "gap.\n");
  return kFine;
}

}  // namespace dshc::cli
