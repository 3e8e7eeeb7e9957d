// Reads Codex's `rules/*.rules`. A rule matches a prefix of a command's arguments, and the strictest match
// wins. The behaviour was checked against Codex 0.177.3.
#include "compiler/import/tools/calls.hpp"
#include "compiler/import/tools/starlark.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

using Prefix = std::vector<std::string>;

std::string ask_in_codex(const std::vector<std::string>& words) {
  return sformat(R"(add prefix_rule(pattern = ["{}"], decision = "prompt"))", join(words, R"(", ")"));
}

constexpr permissions::Dialect kCodexCli{
    .shell_tool = "command", .how_to_ask = ask_in_codex, .runs_readers_unasked = true};

/// The call's arguments as a table. `names` are the function's parameters, in order.
Node named_arguments(Node call, const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < call.children.size(); ++i) {
    Node& argument = call.children[i];
    if (argument.key.empty() && i < names.size()) argument.key = names[i];
    if (std::ranges::count(names, argument.key) == 0)
      throw BadDocument{argument.key_span, sformat("`{}` takes no such argument", call.text),
                        suggestion(argument.key, names)};
  }
  call.kind = Node::Kind::kMap;
  return call;
}

/// Each choice among the pattern's alternatives.
std::vector<Prefix> prefixes_of(const Node& pattern) {
  if (pattern.elements().empty()) pattern.refuse("this pattern is empty", "name a program");
  std::vector<Prefix> all{{}};
  for (const Node& element : pattern.elements()) {
    const std::vector<Node> choices =
        element.kind == Node::Kind::kList ? element.elements() : std::vector{element};
    if (choices.empty()) element.refuse("this list of alternatives is empty", "name one");
    if (all.size() * choices.size() * pattern.elements().size() > 16 * limits::kAlternatives)
      throw BadDocument{element.span, "this pattern stands for more words than the limit", "split the rule",
                        Code::kLimitExceeded};
    std::vector<Prefix> longer;
    for (const Prefix& start : all) {
      for (const Node& choice : choices) longer.emplace_back(start).push_back(choice.string());
    }
    all = std::move(longer);
  }
  return all;
}

/// Codex refuses a file in which a rule's own examples fail.
void check_examples(Draft& draft, const Node& examples, const std::vector<Prefix>& prefixes,
                    bool must_match) {
  for (const Node& example : examples.elements()) {
    Prefix words;
    for (const Node& word : example.children) words.push_back(word.string());
    for (Prefix& command : permissions::commands_in(example.text))
      std::ranges::move(command, std::back_inserter(words));
    const auto matches = [&](const Prefix& prefix) {
      spend(10 * prefix.size());
      return prefix.size() <= words.size() &&
             std::equal(prefix.begin() + 1, prefix.end(), words.begin() + 1) &&
             (prefix.front() == words.front() || (must_match && prefix.front() == name_of(words.front())));
    };
    if (std::ranges::any_of(prefixes, matches) != must_match)
      draft.warn(
          Code::kRejectedSetting, example.span,
          sformat("the rule {} this example, so Codex refuses the file", must_match ? "misses" : "matches"),
          "mend the pattern or the example");
  }
}

void add_prefix_rule(Draft& draft, const Node& call, CallRuleList& rules) {
  const std::string decision = call["decision"].choice({"allow", "prompt", "forbidden"});
  const Ruling ruling = decision == "allow"    ? Ruling::kAllow
                        : decision == "prompt" ? Ruling::kAsk
                                               : Ruling::kDeny;
  const Node& pattern = call.required("pattern");
  const std::vector<Prefix> prefixes = prefixes_of(pattern);
  check_examples(draft, call["match"], prefixes, true);
  check_examples(draft, call["not_match"], prefixes, false);
  if (std::ranges::count(prefixes.front(), "*") != 0 ||
      (prefixes.front().size() == 1 && prefixes.front().front().find(' ') != std::string::npos))
    draft.warn(Code::kIgnoredRule, pattern.span,
               "each string must equal one whole argument, and `*` is no wildcard",
               "list the first arguments one by one; any may follow");
  for (Prefix words : prefixes) {
    if (rules.size() == limits::kItems)
      throw BadDocument{pattern.span, sformat("more than the limit of {} rules", limits::kItems),
                        "split the file", Code::kLimitExceeded};
    const std::string name = join(words, " ");
    std::ranges::transform(words, words.begin(), shell_word);
    const std::string line = permissions::literal_pattern(join(words, " ")) + ' ' + permissions::kAnyText;
    rules.push_back(strictest_wins(pattern, ruling, command_patterns(kCodexCli.shell_tool, line)));
    rules.back().name = abbreviated(name);
  }
}

}  // namespace

void read_codex_rules(Draft& draft) {
  CallRuleList rules;
  SettingsFiles& files = draft.files();
  const bool has_neighbours = files.owner_of(files.named()) != Owner::kUnknown;
  for (const Source* file : has_neighbours ? files.all_beside(".rules") : std::vector{&files.named()}) {
    for (const Node& call : read_starlark_calls(*file)) {
      if (call.text == "prefix_rule") {
        add_prefix_rule(draft,
                        named_arguments(call, {"pattern", "decision", "match", "not_match", "justification"}),
                        rules);
      } else if (call.text == "host_executable" || call.text == "network_rule") {
        // These bear on no check, so any change to them counts as a widening.
        add_opaque_setting(draft, call, call.flattened());
      } else {
        call.refuse(sformat("there is no function `{}`", abbreviated(call.text)),
                    suggestion(call.text, {"prefix_rule", "host_executable", "network_rule"}));
      }
    }
  }
  draft.set_permissions({&kCodexCli,
                         permissions::Containment::kSandboxedUnlessAllowed,
                         {{"", permissions::CallRules(std::move(rules))}}});
  leave_sandbox_unknown(draft, "the sandbox is chosen in `config.toml`, and not here");
}

}  // namespace dshc::import
