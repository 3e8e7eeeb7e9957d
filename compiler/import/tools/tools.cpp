#include "compiler/import/tools/tools.hpp"

#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

constexpr std::string_view kUnsayable = "these settings cannot say that; start from `dshc import`";

constexpr std::string_view kUnix = "linux, macos";

constexpr std::array<ToolInfo, 11> kTools{{
    {Tool::kSrt,
     "srt",
     true,
     kUnix,
     read_srt,
     {"list them in `filesystem.denyRead`; after `dshc init`, `dshc compile policy.dsh -t srt` writes a "
      "whole list",
      "list it in `filesystem.denyWrite`", "list only the needed sockets, in `network.allowUnixSockets`",
      "take it out of `network.allowMachLookup`"}},
    {Tool::kClaude,
     "claude",
     true,
     kUnix,
     read_claude,
     {"list them in `sandbox.filesystem.denyRead`; after `dshc init`, `dshc compile policy.dsh -t claude` "
      "writes a whole list",
      "list it in `sandbox.filesystem.denyWrite`",
      "list only the needed sockets, in `sandbox.network.allowUnixSockets`",
      "take it out of `sandbox.network.allowMachLookup`"}},
    {Tool::kCodex,
     "codex",
     true,
     kUnix,
     read_codex,
     {"make them `deny` in a permission profile; after `dshc init`, `dshc compile policy.dsh -t codex` "
      "writes a whole one",
      "make it `read` in a permission profile",
      "set `features.network_proxy = true`, and list the sockets that are needed", "",
      "set `shell_environment_policy.inherit = \"core\"`, or list `include_only`"}},
    {Tool::kCodexRules, "codex-rules", true, kUnix, read_codex_rules, {}},
    {Tool::kOpencode, "opencode", true, kUnix, read_opencode, {}},
    {Tool::kGemini, "gemini", true, kUnix, read_gemini, {}},
    {Tool::kGeminiPolicy, "gemini-policy", true, kUnix, read_gemini_policy, {}},
    {Tool::kCursor,
     "cursor",
     true,
     kUnix,
     read_cursor,
     {.write = "name a narrower path in `additionalReadwritePaths`"}},
    {Tool::kHarness, "dsh", true, kUnix, read_harness, {kUnsayable, kUnsayable, "", "", kUnsayable}},
    {Tool::kSbpl,
     "sbpl",
     true,
     "macos",
     read_sbpl,
     {R"(after the allows, add (deny file-read* file-read-data (subpath "PATH")) for each)",
      R"(after the allows, add (deny file-write* (subpath "PATH")))",
      R"(after the allows, add (deny network-outbound (subpath "PATH")) for each)",
      R"(after the allows, add (deny mach-lookup (global-name "NAME")) for each)"}},
    {Tool::kMxc, "mxc", false, "", read_mxc, {}},
}};

}  // namespace

const ToolInfo& info_of(Tool tool) { return *std::ranges::find(kTools, tool, &ToolInfo::tool); }

Tool tool_named(std::string_view name) {
  std::vector<std::string> names;
  for (const ToolInfo& info : kTools) {
    if (!info.selectable) continue;
    if (info.name == name) return info.tool;
    names.emplace_back(info.name);
  }
  throw Failure(sformat("unknown tool `{}`", abbreviated(name)), suggestion(name, names));
}

void allow_everything(Draft& draft, const Span& cause, const std::string& message, const std::string& help) {
  draft.warn(Code::kUnconfinedFallback, cause, message, help);
  draft.section("There is no sandbox.");
  draft.rule("allow read, write, exec, socket, connect, listen, service", {{"any", cause}});
}

void have_no_sandbox(Draft& draft, const Span& cause) {
  draft.leave_sandbox_to_others();
  draft.warn(Code::kNotCarried, cause,
             "not carried over: the prompts; these settings have no sandbox, so the policy allows everything",
             "narrow it, or start from `dshc init`", kAboutPrompts);
  draft.section("There is no sandbox.");
  draft.rule("allow read, write, exec, socket, connect, listen, env, service", {{"any", cause}});
}

void leave_sandbox_unknown(Draft& draft, const std::string& what) {
  draft.leave_sandbox_to_others();
  draft.may_allow({{}, what, {kAxes.begin(), kAxes.end()}, what, true});
}

}  // namespace dshc::import
