// Reads Gemini CLI's settings.json. The behaviour was checked against Gemini CLI 0.72.0.
#include "compiler/import/tools/gemini.hpp"

#include "compiler/import/tools/tools.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

using permissions::call_of, permissions::kAnyText;

/// Adds the entries of a list such as `tools.allowed`.
void add_listed_tools(Draft& draft, CallRuleList& rules, const Node& list, Ruling ruling) {
  for (const Node& entry : list.elements()) {
    const WrittenCall call = required_call(entry);
    if (call.argument && ruling != Ruling::kAllow) {
      draft.warn(Code::kIgnoredRule, entry.span, "this list takes only whole tools, so this matches nothing",
                 "write a `[[rule]]` with `commandPrefix`, in `~/.gemini/policies`");
      continue;
    }
    const std::string tool = call.tool == "ShellTool" ? kGeminiShell : call.tool;
    rules.push_back(
        strictest_wins(entry, ruling,
                       tool == kGeminiShell && call.argument
                           ? gemini_prefix_patterns(*call.argument)
                           : std::vector{call_of(permissions::star_pattern(tool), std::string{kAnyText})}));
  }
}

}  // namespace

void read_gemini(Draft& draft) {
  const Node top = read_json(draft.original(), JsonExtras::kComments);
  const Node& tools = top["tools"];
  draft.check_keys(
      tools, "sandbox sandboxAllowedPaths sandboxNetworkAccess allowed exclude core confirmationRequired",
      false);
  for (const auto& [old, now] : {std::pair{"sandbox", "sandbox"},
                                 {"allowedTools", "allowed"},
                                 {"excludeTools", "exclude"},
                                 {"coreTools", "core"}})
    draft.misplaced(top, old, sformat("tools.{}", now));

  CallRuleList rules;
  for (const char* list : {"allowed", "core"}) add_listed_tools(draft, rules, tools[list], Ruling::kAllow);
  add_listed_tools(draft, rules, tools["confirmationRequired"], Ruling::kAsk);
  add_listed_tools(draft, rules, tools["exclude"], Ruling::kDeny);
  add_servers(draft, top["mcpServers"]);
  // `tools.core` also takes away the tools that it does not list.
  add_other_settings(
      draft, top,
      R"(mcpServers|tools\.(allowed|exclude|confirmationRequired)|security\.auth)"
      // These choose what the model is told, unlike `context.includeDirectories`.
      R"(|context\.(fileName|importFormat|includeDirectoryTree|discoveryMaxDirs|memoryBoundaryMarkers|fileFiltering))"
      R"(|context\.loadMemoryFromIncludeDirectories)");

  const Node& sandbox = tools["sandbox"];
  const bool is_sandboxed = sandbox.kind == Node::Kind::kMap ? sandbox["enabled"].flag(false)
                                                             : !sandbox.is_null() && sandbox.text != "false";
  draft.set_permissions(
      {&kGeminiCli,
       is_sandboxed ? permissions::Containment::kSandboxed : permissions::Containment::kNone,
       {{"", permissions::CallRules(std::move(rules))}}});
  if (!is_sandboxed) return have_no_sandbox(draft, sandbox.span);

  // Every one of its sandboxes lets the project be written. The rest depends on which it is.
  draft.leave_sandbox_to_others();
  const std::string settings = join(
      {sandbox.flattened(), tools["sandboxAllowedPaths"].flattened(), tools["sandboxNetworkAccess"].text},
      "\n");
  draft.may_allow({sandbox.span,
                   "the container or the Seatbelt profile decides what lies beyond the project",
                   {kAxes.begin(), kAxes.end()},
                   settings});
  draft.rule("allow write, exec", {{"$WORKSPACE", sandbox.span}});
}

}  // namespace dshc::import
