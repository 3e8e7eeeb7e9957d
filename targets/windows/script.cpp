// Writes the `ps1` format: a fixed PowerShell script with the manifest embedded as data.
//
// The manifest is plain JSON with an entry on each line, so that a change to a committed script can be
// reviewed. It cannot inject code: PowerShell expands nothing in a single-quoted here-string, and ends one
// only at a quote that starts a line. The JSON is printable ASCII, so no code page can turn a character into
// a quote or a line's end.
#include <algorithm>

#include "grammar/support/text.hpp"
#include "targets/windows/windows.hpp"

namespace dshc::windows {

std::string script_functions() {
  return
#include "embedded/targets/windows/native.ps1.inc"
      "\n"
#include "embedded/targets/windows/walker.ps1.inc"
      "\n"
#include "embedded/targets/windows/system.ps1.inc"
      "\n"
#include "embedded/targets/windows/manifest.ps1.inc"
      "\n"
#include "embedded/targets/windows/plan.ps1.inc"
      "\n"
#include "embedded/targets/windows/ancestors.ps1.inc"
      "\n"
#include "embedded/targets/windows/firewall.ps1.inc"
      "\n"
#include "embedded/targets/windows/journal.ps1.inc"
      "\n"
#include "embedded/targets/windows/variables.ps1.inc"
      "\n"
#include "embedded/targets/windows/actions.ps1.inc"
      ;
}

std::string script_data(std::string_view variable, const std::string& json) {
  const std::string lines = "\n" + json;
  const auto is_plain = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  if (!std::ranges::all_of(lines, is_plain) || lines.find("\n'") != std::string::npos ||
      !lines.ends_with('\n'))
    throw InternalError("a script's data is not lines of JSON in ASCII");
  return sformat("\n${} = ConvertFrom-Json @'{}'@\n", variable, lines);
}

std::string write_script(const std::string& manifest, const Gaps& gaps) {
  std::string text = "# Made by dshc. Change the policy, not this file.\n" + gaps.as_comments('#');
  text +=
      "\n"
#include "embedded/targets/windows/usage.ps1.inc"
      "\n";
  return text + script_functions() + script_data("Manifest", manifest) + R"(
# Dot-sourcing only defines the functions.
if ($MyInvocation.InvocationName -ne '.') { exit (Invoke-Sandbox $Manifest $Action $Account $Define $Command) }
)";
}

}  // namespace dshc::windows
