// Reads Cursor's sandbox.json, and the permissions in the settings of its command-line agent. Both are
// modelled from Cursor's documentation alone.
#include "compiler/import/paths.hpp"
#include "compiler/import/tools/calls.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

std::string ask_in_cursor(const std::vector<std::string>& words) {
  return words.empty() ? "allow single programs in its place"
                       : sformat("take `{}` out of `permissions.allow`", words.front());
}

constexpr permissions::Dialect kCursorCli{
    .shell_tool = "Shell", .read_tool = "Read", .edit_tool = "Write", .how_to_ask = ask_in_cursor};

CallRule cursor_rule(const Node& written, Ruling ruling) {
  const WrittenCall call = required_call(written);
  std::string argument = call.argument.value_or("**");
  CallRule rule = strictest_wins(written, ruling, {});
  if (call.tool == "Read" || call.tool == "Write") {
    const bool is_rooted =
        argument.starts_with('/') || argument.starts_with("~/") || argument.starts_with("./");
    add_path_patterns(rule, call.tool, is_rooted ? argument : "./" + argument);
  } else if (call.tool == "Shell") {
    // `Shell(NAME)` matches the first word, and `Shell(NAME:ARGUMENTS)` the rest as well.
    const std::size_t colon = argument.find(':');
    argument = colon != std::string::npos ? argument.replace(colon, 1, " ") : argument + " *";
    rule.patterns = command_patterns("Shell", permissions::star_pattern(argument));
  } else {
    rule.patterns = {
        permissions::call_of(permissions::star_pattern(call.tool), permissions::star_pattern(argument))};
  }
  return rule;
}

void read_cursor_permissions(Draft& draft, const Node& top) {
  draft.check_keys(top["permissions"], "allow deny", false);
  CallRuleList rules;
  for (const auto& [list, ruling] : {std::pair{"allow", Ruling::kAllow}, {"deny", Ruling::kDeny}}) {
    for (const Node& rule : top["permissions"][list].elements()) {
      rules.push_back(cursor_rule(rule, ruling));
      if (rule.text.starts_with("Bash(") || rule.text.starts_with("Edit("))
        draft.warn(Code::kIgnoredRule, rule.span, "Cursor has no such tool, so this matches nothing",
                   "write `Shell(NAME)` for a command, and `Write(PATH)` for a file");
    }
  }
  const Node& sandbox = top["sandbox"]["mode"];
  add_switch(draft, top["sandbox"], "mode", "enabled", Ruling::kDeny);
  add_other_settings(draft, top, R"(permissions\.(allow|deny)|sandbox\.mode)");
  draft.set_permissions(
      {&kCursorCli,
       sandbox.text == "enabled" ? permissions::Containment::kSandboxed : permissions::Containment::kNone,
       {{"", permissions::CallRules(std::move(rules))}}});
  leave_sandbox_unknown(draft, "the sandbox is described in `sandbox.json`, and not here");
}

void read_cursor_network(Draft& draft, const Node& network) {
  draft.check_keys(network, "default allow deny");
  if (network["default"].choice({"deny", "allow"}) == "allow")
    draft.rule("allow connect", {{"any", network["default"].span}});
  for (const std::string effect : {"allow", "deny"}) {
    for (const Node& host : network[effect].elements()) {
      draft.attempt(host, effect == "allow", {Axis::kConnect}, [&] {
        draft.rule(effect + " connect", {host_entry(bracketed(host.string()), host.span)});
      });
    }
  }
}

}  // namespace

void read_cursor(Draft& draft) {
  const Node top = read_json(draft.original(), JsonExtras::kComments);
  if (top.find("permissions") != nullptr || name_of(draft.original().name()).starts_with("cli"))
    return read_cursor_permissions(draft, top);

  draft.check_keys(top,
                   "type additionalReadwritePaths additionalReadonlyPaths additionalReadPaths readBoundary "
                   "disableTmpWrite enableSharedBuildCache networkPolicy");
  add_other_settings(draft, top,
                     R"(type|additionalReadwritePaths|additionalReadPaths|readBoundary|disableTmpWrite)"
                     R"(|networkPolicy\.(version|default|allow|deny))");
  const Node& type = top["type"];
  const std::string kind = type.choice({"workspace_readwrite", "workspace_readonly", "insecure_none"});
  if (kind == "insecure_none") {
    allow_everything(draft, type.span, "commands run without a sandbox", "choose \"workspace_readwrite\"");
    return draft.rule("allow env", {{"any"}});
  }
  draft.section();
  draft.rule("allow read, exec", {{"any"}});
  if (const Node& boundary = top["readBoundary"]; boundary.text == "workspace")
    draft.may_deny_reading_home(boundary, top["additionalReadPaths"].flattened());
  const Node& extra = top["additionalReadwritePaths"];
  if (kind == "workspace_readwrite") {
    draft.rule("allow write", {{"$WORKSPACE", type.span}});
    for (const Node& path : extra.elements()) {
      draft.attempt(path, true, {Axis::kWrite}, [&] {
        draft.rule("allow write", {project_path_entry(draft, path.string(), path.span, false, ".")});
      });
    }
  } else if (!extra.elements().empty()) {
    draft.warn(Code::kIgnoredRule, extra.key_span, "a read-only sandbox ignores these paths",
               "choose \"workspace_readwrite\", or remove them");
  }
  read_cursor_network(draft, top["networkPolicy"]);
  draft.section("What the tool adds by itself.");
  draft.rule("allow write", {{"/dev/null"}});
  if (!top["disableTmpWrite"].flag(false)) draft.rule("allow write", {{"$TMPDIR"}, {"/tmp"}});
  draft.rule("deny write",
             {{".git/{hooks,config}"}, {".{cursor,claude}/**/*.json"}, {".{vscode,cursorignore}"}});
  draft.rule("allow env", {{"any"}});
}

}  // namespace dshc::import
