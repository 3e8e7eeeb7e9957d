// Reads the TOML files of Gemini CLI's policy engine. The behaviour was checked against Gemini CLI 0.72.0.
#include <re2/re2.h>

#include "compiler/import/tools/gemini.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/sets/budget.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/support/limits.hpp"

namespace dshc::import {
namespace {

using permissions::call_of, permissions::kAnyText;

/// The node itself if it is a string, and otherwise its elements.
std::vector<Node> one_or_more(const Node& node) {
  return node.kind == Node::Kind::kString ? std::vector{node} : node.elements();
}

class PolicyRuleReader {
 public:
  PolicyRuleReader(Draft& draft, const Node& rule) : draft_(draft), rule_(rule) {}

  /// Adds nothing if Gemini CLI drops the rule.
  void add_to(CallRuleList& rules) {
    draft_.check_keys(
        rule_,
        "toolName subagent mcpName argsPattern commandPrefix commandRegex decision priority modes "
        "interactive toolAnnotations allowRedirection allow_redirection denyMessage deny_message "
        "allowCommandSubstitution allow_command_substitution",
        false);
    const std::string decision = rule_.required("decision").choice({"allow", "ask_user", "deny"});
    const Node& tools = rule_.required("toolName");
    const CallRule common{tools.span,
                          "",
                          decision == "allow"  ? Ruling::kAllow
                          : decision == "deny" ? Ruling::kDeny
                                               : Ruling::kAsk,
                          rule_.required("priority").number(0, 999),
                          {},
                          {},
                          scope()};
    if (!is_loaded()) return;
    for (const Node& option : rule_.members()) {
      if (option.key.starts_with("allow") && option.text == "true")
        add_escape(draft_, "switch", option, rule_.flattened());
    }
    for (const Node& prefix : one_or_more(rule_["commandPrefix"])) {
      CallRule& added = rules.emplace_back(common);
      added.span = prefix.span;
      added.name = abbreviated(prefix.string());
      added.patterns = gemini_prefix_patterns(prefix.text);
    }
    for (const Node& tool : rule_["commandPrefix"].is_null() ? one_or_more(tools) : std::vector<Node>{}) {
      CallRule& added = rules.emplace_back(common);
      const Node& server = rule_["mcpName"];
      added.name = server.is_null() ? tool.string() : sformat("mcp_{}_{}", server.string(), tool.string());
      added.patterns = {call_of(permissions::star_pattern(added.name), std::string{kAnyText})};
      if (server.is_null()) check_name(tool);
      if (const Node* regex = rule_.find("commandRegex")) add_test(added, *regex, R"(\x00"command":")");
      if (const Node* regex = rule_.find("argsPattern")) add_test(added, *regex, "");
    }
  }

 private:
  /// The conditions under which the rule holds, or "" if it always does.
  [[nodiscard]] std::string scope() const {
    std::vector<std::string> conditions;
    for (const char* key : {"modes", "subagent", "interactive", "toolAnnotations"}) {
      if (!rule_[key].is_null()) conditions.push_back(sformat("{} {}", key, rule_[key].flattened()));
    }
    return join(conditions, ", ");
  }

  bool is_loaded() {
    const auto is_set = [&](const char* key) { return !rule_[key].is_null(); };
    if (!is_set("commandPrefix") && !is_set("commandRegex")) return true;
    const Node& tool = rule_["toolName"];
    if (tool.text != kGeminiShell) {
      draft_.warn(Code::kRejectedSetting, tool.span,
                  "a rule on commands must name the shell tool, so Gemini CLI drops this one",
                  sformat("write toolName = \"{}\"", kGeminiShell));
      if (is_set("commandRegex")) check_anchors(rule_["commandRegex"]);
      return false;
    }
    if (std::ranges::count_if(std::array{"commandPrefix", "commandRegex", "argsPattern"}, is_set) == 1)
      return true;
    draft_.warn(
        Code::kRejectedSetting, tool.span,
        "a rule takes one of `commandPrefix`, `commandRegex` and `argsPattern`, so Gemini CLI drops this one",
        "split it in two");
    return false;
  }

  void check_name(const Node& tool) {
    const std::vector<std::string> known = split(
        "run_shell_command read_file read_many_files write_file replace glob grep_search list_directory "
        "web_fetch "
        "google_web_search search_file_content",
        ' ');
    const bool means_shell = RE2::FullMatch(tool.text, "(?i)bash|shell|run_command|ShellTool");
    const auto meant = means_shell ? std::optional<std::string>(kGeminiShell) : closest(tool.text, known);
    if (meant && std::ranges::count(known, tool.text) == 0 && tool.text.find('*') == std::string::npos)
      draft_.warn(Code::kIgnoredRule, tool.span,
                  sformat("there is no tool `{}`, so this matches nothing", tool.text),
                  sformat("write \"{}\"", *meant));
  }

  void check_anchors(const Node& regex) {
    if (regex.string().starts_with('^') || (regex.text.ends_with('$') && !regex.text.ends_with("\\$")))
      draft_.warn(Code::kIgnoredRule, regex.span,
                  "this is matched inside JSON, after `\"command\":\"`, where `^` and `$` never match",
                  "leave `^` out, and write `\"` for `$`");
  }

  /// Makes `rule` match only the commands in whose JSON the regular expression finds a match after `lead`.
  void add_test(CallRule& rule, const Node& regex, const std::string& lead) {
    if (!lead.empty()) check_anchors(regex);
    rule.span = regex.span;
    rule.name = sformat("{} = {}", regex.key, regex.string());
    const auto compiled = std::make_shared<const RE2>(sformat("{}(?:{})", lead, regex.text), RE2::Quiet);
    // RE2 keeps a cache of states for each expression, which is far larger than its program.
    const auto instructions = static_cast<std::size_t>(std::max(compiled->ProgramSize(), 0));
    spend(100'000 + 1000 * instructions);
    if (!compiled->ok())
      draft_.warn(Code::kPartlyRead, regex.span,
                  "dshc cannot match this regular expression, so the rule is not judged",
                  "review it by hand, or write it without look-around and back-references");
    // If the expression does not compile, assume that an allow matches nothing and any other rule matches
    // everything, so that no witness depends on the expression.
    rule.test = [compiled, instructions, otherwise = rule.ruling != Ruling::kAllow](std::string_view call) {
      spend(1000 + instructions * call.size());
      const std::string command = Json(std::string(permissions::argument_of(kGeminiShell, call))).line();
      return compiled->ok()
                 ? RE2::PartialMatch(sformat("{{{}\"command\":{}{}}}", '\0', command, '\0'), *compiled)
                 : otherwise;
    };
  }

  Draft& draft_;
  const Node& rule_;
};

}  // namespace

void read_gemini_policy(Draft& draft) {
  const Node top = read_toml(draft.original());
  draft.check_keys(top, "rule safety_checker", false);
  CallRuleList rules;
  for (const Node& rule : top["rule"].elements()) PolicyRuleReader(draft, rule).add_to(rules);
  if (draft.files().owner_of(draft.original()) == Owner::kProject && !rules.empty())
    draft.warn(Code::kIgnoredRule, top["rule"].key_span,
               "Gemini CLI does not load a project's `.gemini/policies`",
               "put the file in `~/.gemini/policies`, or name it with `--policy`");

  // Make a set of rules for each distinct condition. It has the rules with that condition and the
  // unconditional rules.
  std::set<std::string> scopes{""};
  for (const CallRule& rule : rules) scopes.insert(rule.scope);
  if (scopes.size() > limits::kModes)
    top["rule"].refuse(sformat("the rules have more than the limit of {} conditions", limits::kModes),
                       "split the file");
  permissions::Permissions result{&kGeminiCli};
  for (const std::string& scope : scopes) {
    spend(4 * sizeof(CallRule) * rules.size());
    CallRuleList own;
    std::ranges::copy_if(rules, std::back_inserter(own),
                         [&](const CallRule& rule) { return rule.scope.empty() || rule.scope == scope; });
    result.calls[scope] = permissions::CallRules(std::move(own));
  }
  add_other_settings(draft, top, "rule");
  draft.set_permissions(std::move(result));
  leave_sandbox_unknown(draft, "the sandbox is chosen in `settings.json`, and not here");
}

}  // namespace dshc::import
