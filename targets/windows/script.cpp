// Writes the `ps1` format: a fixed PowerShell script with the manifest embedded as data.
//
// Paths from the policy enter the script only as base64, so they cannot inject code. Quoting them would be
// fragile: five different characters end a PowerShell string, and reading the script in the wrong code page
// can turn other characters into those.
#include "grammar/support/digest.hpp"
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
  constexpr std::size_t kLine = 100;
  const std::string encoded = base64(json);
  std::string text = sformat("\n${} = ConvertFrom-Base64Json @'\n", variable);
  for (std::size_t at = 0; at < encoded.size(); at += kLine) text += encoded.substr(at, kLine) + "\n";
  return text + "'@\n";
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
