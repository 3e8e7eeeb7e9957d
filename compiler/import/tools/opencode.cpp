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
  return words.empty()
             ? R"(start `permission.bash` with "*": "ask", and allow single commands after it)"
             : sformat(R"(put "{} *": "ask" between the allows and the denies of `permission.bash`)",
                       join(words, " "));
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
  /// The built-in agent `plan` may not edit, unless the file says otherwise.
  explicit OpencodeRules(const std::string& agent) {
    add("*", "*", Ruling::kAllow, {});
    for (const char* tool : {"external_directory", "doom_loop"}) add(tool, "*", Ruling::kAsk, {});
    for (const char* name : {"*.env", "*.env.*"}) add("read", name, Ruling::kAsk, {});
    add("read", "*.env.example", Ruling::kAllow, {});
    if (agent == "plan") add("edit", "*", Ruling::kDeny, {});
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
    if (permission.kind == Node::Kind::kString)
      return add("*", "*", ruling_of(draft, permission), permission.span);
    draft.check_keys(permission,
                     "bash edit read glob grep list task skill lsp question webfetch websearch codesearch "
                     "todoread todowrite external_directory doom_loop",
                     false);
    for (const Node& tool : permission.members()) {
      if (tool.key == "write" || tool.key == "patch")
        draft.warn(Code::kIgnoredRule, tool.key_span, sformat("rules on `{}` are never consulted", tool.key),
                   "write them under `edit`");
      if (tool.kind != Node::Kind::kMap) add(tool.key, "*", ruling_of(draft, tool), tool.key_span);
      for (const Node& rule : tool.children) add(tool.key, rule.key, ruling_of(draft, rule), rule.key_span);
    }
  }

  [[nodiscard]] const CallRuleList& list() const { return rules_; }

 private:
  static Ruling ruling_of(Draft& draft, const Node& action) {
    if (action.text.starts_with("{env:") || action.text.starts_with("{file:")) {
      draft.warn(Code::kPartlyRead, action.span, "this is decided at launch, and is taken to be `allow`",
                 "write the action itself");
      add_opaque_setting(draft, action, sformat("{} = {}", action.key, action.text));
      return Ruling::kAllow;
    }
    const std::string word = action.choice({"ask", "allow", "deny"});
    return word == "allow" ? Ruling::kAllow : word == "ask" ? Ruling::kAsk : Ruling::kDeny;
  }

  void add(const std::string& tool, const std::string& pattern, Ruling ruling, const Span& span) {
    const std::string name = tool == "bash"   ? pattern
                             : pattern == "*" ? tool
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
  // `mode` is the older name of `agent`.
  std::map<std::string, std::vector<const Node*>> agents{{"", {}}, {"plan", {}}};
  for (const char* table : {"mode", "agent"}) {
    for (const Node& agent : top[table].members()) agents[agent.key].push_back(&agent);
  }
  permissions::Permissions result{&kOpencode};
  std::size_t count = 0;
  for (const auto& [name, tables] : agents) {
    OpencodeRules rules(name);
    rules.read(draft, top, "");
    for (const Node* table : tables) rules.read(draft, *table, name);
    if ((count += rules.list().size()) > limits::kItems)
      throw BadDocument{top.span, sformat("the agents have more than the limit of {} rules", limits::kItems),
                        "split the file", Code::kLimitExceeded};
    result.calls[name] = permissions::CallRules(rules.list());
  }
  add_servers(draft, top["mcp"]);
  add_other_settings(
      draft, top,
      R"(permission|tools|mcp)"
      R"(|(mode|agent)\.[^.]+\.(permission|tools|model|prompt|description|temperature|color))");
  draft.set_permissions(std::move(result));
  have_no_sandbox(draft, {});
}

}  // namespace dshc::import
