// Reads opencode's settings, which have rules on tool calls and no sandbox. The behaviour was checked against
// opencode 1.19.5.
#include <re2/re2.h>

#include "compiler/import/tools/calls.hpp"
#include "compiler/import/tools/tools.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

std::string ask_in_opencode(const std::vector<std::string>& words) {
  return words.empty() ? R"(start `permission.bash` with "*": "ask", and allow single commands after it)"
                       : sformat(R"(end `permission.bash` with "{} *": "ask")", join(words, " "));
}

constexpr permissions::Dialect kOpencode{
    .shell_tool = "bash",
    .read_tool = "read",
    .edit_tool = "edit",
    .how_to_ask = ask_in_opencode,
    .how_to_outrank = "move it below the other rule, since the last match wins",
    .splits_lines = true,
    .allows_by_default = true};

std::string opencode_pattern(std::string text) {
  RE2::Replace(&text, R"(^\$HOME\b)", "~");
  std::string pattern = permissions::star_pattern(text);
  std::ranges::replace(pattern, '?', permissions::kAnyCharacter);
  return pattern;
}

/// Rules in the order of the file, in which the last match wins.
class OpencodeRules {
 public:
  OpencodeRules() {
    add("*", "*", Ruling::kAllow, {});
    for (const char* tool : {"external_directory", "doom_loop"}) add(tool, "*", Ruling::kAsk, {});
    for (const char* name : {"*.env", "*.env.*"}) add("read", name, Ruling::kAsk, {});
    add("read", "*.env.example", Ruling::kAllow, {});
  }

  /// Adds the rules of the top level, or of the agent `scope`.
  void read(Draft& draft, const Node& settings, const std::string& scope) {
    scope_ = scope;
    // The older switches come first.
    for (const Node& tool : settings["tools"].members()) {
      const bool edits = tool.key == "write" || tool.key == "patch" || tool.key == "multiedit";
      add(edits ? "edit" : tool.key, "*", tool.flag(true) ? Ruling::kAllow : Ruling::kDeny, tool.key_span);
    }
    if (const Node* plural = settings.find("permissions"))
      draft.warn(Code::kMisspeltKey, plural->key_span, "opencode does not know `permissions`",
                 "write `permission`");
    const Node& permission = settings["permission"];
    if (permission.kind == Node::Kind::kString) return add("*", "*", ruling_of(permission), permission.span);
    draft.check_keys(permission,
                     "bash edit read glob grep list task skill lsp question webfetch websearch codesearch "
                     "todoread todowrite external_directory doom_loop",
                     false);
    for (const Node& tool : permission.members()) {
      if (tool.key == "write" || tool.key == "patch")
        draft.warn(Code::kIgnoredRule, tool.key_span, sformat("rules on `{}` are never consulted", tool.key),
                   "write them under `edit`");
      if (tool.kind != Node::Kind::kMap) add(tool.key, "*", ruling_of(tool), tool.key_span);
      for (const Node& rule : tool.children) add(tool.key, rule.key, ruling_of(rule), rule.key_span);
    }
  }

  [[nodiscard]] const CallRuleList& list() const { return rules_; }

 private:
  static Ruling ruling_of(const Node& action) {
    const std::string word = action.choice({"ask", "allow", "deny"});
    return word == "allow" ? Ruling::kAllow : word == "ask" ? Ruling::kAsk : Ruling::kDeny;
  }

  void add(const std::string& tool, const std::string& pattern, Ruling ruling, const Span& span) {
    const std::string name = pattern == "*"   ? tool
                             : tool == "bash" ? pattern
                                              : sformat("{}: {}", tool, pattern);
    rules_.push_back({span,
                      abbreviated(name),
                      ruling,
                      rules_.size(),
                      command_patterns(opencode_pattern(tool), opencode_pattern(pattern)),
                      {},
                      scope_});
  }

  CallRuleList rules_;
  std::string scope_;
};

}  // namespace

void read_opencode(Draft& draft) {
  const Node top = read_json(draft.original(), JsonExtras::kCommas);
  draft.check_keys(top, "permission permissions", false);
  OpencodeRules common;
  common.read(draft, top, "");
  permissions::Permissions result{&kOpencode};
  result.calls[""] = permissions::CallRules(common.list());
  std::size_t count = 0;
  for (const Node& agent : top["agent"].members()) {
    if (agent["permission"].is_null() && agent["permissions"].is_null() && agent["tools"].is_null()) continue;
    OpencodeRules own = common;
    own.read(draft, agent, agent.key);
    if ((count += own.list().size()) > limits::kItems)
      throw BadDocument{agent.key_span,
                        sformat("the agents have more than the limit of {} rules", limits::kItems),
                        "split the file", Code::kLimitExceeded};
    result.calls[agent.key] = permissions::CallRules(own.list());
  }
  CallRuleList escapes;
  add_servers(escapes, top["mcp"]);
  for (const Node& plugin : top["plugin"].elements())
    escapes.push_back(escape("switch", plugin, "plugin " + plugin.flattened()));
  result.escapes = permissions::CallRules(std::move(escapes));
  draft.set_permissions(std::move(result));
  have_no_sandbox(draft, {});
}

}  // namespace dshc::import
