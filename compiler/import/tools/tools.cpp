#include "compiler/import/tools/tools.hpp"

#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

/// Adapts a reader that needs only the text to ToolInfo::read.
template <void (*Read)(Draft&)>
void text_only(Draft& draft, const FileRole& /*role*/) {
  Read(draft);
}

constexpr std::string_view kUnsayable = "these settings cannot say that; start from `dshc import`";
constexpr std::string_view kLaterDeny = "add a later `(deny ...)` of the same operation";

constexpr std::array<ToolInfo, 6> kTools{{
    {Tool::kSrt,
     "srt",
     true,
     "linux, macos",
     text_only<read_srt>,
     {"list it in `filesystem.denyRead`", "list it in `filesystem.denyWrite`",
      "deny each such variable in `credentials.envVars`"}},
    {Tool::kClaude,
     "claude",
     true,
     "linux, macos",
     [](Draft& draft, const FileRole& role) { read_claude(draft, role.is_user_settings); },
     {"list it in `sandbox.filesystem.denyRead`", "list it in `sandbox.filesystem.denyWrite`",
      "deny each such variable in `sandbox.credentials.envVars`"}},
    {Tool::kCodex,
     "codex",
     true,
     "linux, macos",
     text_only<read_codex>,
     {"make it `deny` in a permission profile", "make it `read` in a permission profile",
      "set `shell_environment_policy.include_only`"}},
    {Tool::kHarness,
     "dsh",
     true,
     "linux, macos",
     text_only<read_harness>,
     {kUnsayable, kUnsayable, kUnsayable}},
    {Tool::kSbpl, "sbpl", true, "macos", text_only<read_sbpl>, {kLaterDeny, kLaterDeny, ""}},
    {Tool::kMxc, "mxc", false, "", text_only<read_mxc>, {kUnsayable, kUnsayable, kUnsayable}},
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

}  // namespace dshc::import
