// What the readers of Gemini CLI's settings and of its policies share.
#pragma once

#include "compiler/import/tools/calls.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {

inline constexpr const char* kGeminiShell = "run_shell_command";

inline std::string ask_in_gemini(const std::vector<std::string>& words) {
  return words.empty() ? "allow single commands in its place"
                       : sformat(
                             "add a rule of higher priority with commandPrefix = "
                             "\"{}\" and decision = \"ask_user\"",
                             join(words, " "));
}

inline constexpr permissions::Dialect kGeminiCli{
    .shell_tool = kGeminiShell,
    .how_to_ask = ask_in_gemini,
    .how_to_outrank = "give it a higher `priority` than the other rule",
    .scripts = permissions::ScriptInspection::kForAllows};

/// The patterns for the commands that start with the whole words `prefix`.
inline std::vector<std::string> gemini_prefix_patterns(const std::string& prefix) {
  return command_patterns(kGeminiShell, permissions::literal_pattern(prefix) + ' ' + permissions::kAnyText);
}

}  // namespace dshc::import
