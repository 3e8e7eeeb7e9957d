#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "driver/launch/availability.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

/// The gaps that the target can have: a line for each verdict, the worst first.
std::string gap_lines(TargetId target) {
  std::string text;
  for (const Verdict verdict : {Verdict::kWider, Verdict::kPartial, Verdict::kAtLaunch, Verdict::kStricter}) {
    std::vector<std::string> names;
    for (const CodeInfo& code : catalogue()) {
      if (code.verdict == verdict && code.arises_on(target)) names.emplace_back(code.name);
    }
    if (!names.empty()) text += sformat("  {:<12}{}\n", sformat("{}:", name_of(verdict)), join(names, ", "));
  }
  return text;
}

}  // namespace

int targets_command(const driver::Context& context, const Options& /*options*/) {
  const Style style(context.host, Stream::kOut);
  std::string text;
  for (const Target& target : targets()) {
    text += sformat("{}: {}\n  formats:    {}\n  enforces:   {}\n", style(Style::kBold, target.name()),
                    target.summary, join(target.formats, ", "), target.enforces);
    text += gap_lines(target.id);
    text += sformat("  evidence:   {}\n  works here: {}\n\n", target.evidence,
                    printable(driver::works_here(context, target)));
  }
  text +=
      sformat("{}: namespaces, Landlock and the broker together; what `dshc run` prefers, with no artifact\n",
              style(Style::kBold, name_of(TargetId::kLinux)));
  text += gap_lines(TargetId::kLinux);
  text += sformat("  works here: {}\n\n", printable(driver::linux_works_here(context)));
  print(text +
        "A wider gap stops `compile` and `run` unless the policy accepts it. `dshc checks CODE` explains a "
        "gap.\n");
  return kFine;
}

}  // namespace dshc::cli
