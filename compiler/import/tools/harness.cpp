// Translates the YAML configuration of the dsh harness. The file is a list of rows, each of which configures
// the plug-in with its `id`, and it acts as a patch over the configuration that the harness ships with.
// JavaScript expressions (`!!js`) are never evaluated: the stock ones are recognised by their text, and
// others in the settings that are read here are refused.
#include <re2/re2.h>

#include "compiler/import/paths.hpp"
#include "compiler/import/tools/tools.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

const std::vector<std::string>& harness_modes() {
  static const std::vector<std::string> modes{"read-only", "workspace-write", "danger-full-access"};
  return modes;
}

/// Whether `node` is a JavaScript expression that matches the regular expression `pattern`, after removing
/// its spaces and turning double quotes into single ones. If `word` is given, it receives the
/// first capture group.
bool is_expression(const Node& node, const char* pattern, std::string* word = nullptr) {
  if (!node.tag.ends_with(":js")) return false;
  std::string text = node.string();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  std::ranges::replace(text, '"', '\'');
  return word != nullptr ? RE2::FullMatch(text, pattern, word) : RE2::FullMatch(text, pattern);
}

/// Returns `node`, or throws BadDocument if it has a YAML tag, as a JavaScript expression does.
const Node& plain(const Node& node) {
  if (!node.tag.empty())
    Draft::refuse(node.span, "this is not one of the harness's stock expressions, and none is evaluated");
  return node;
}

class HarnessReader {
 public:
  explicit HarnessReader(Draft& draft) : draft_(draft), top_(read_yaml(draft.original())) {}

  void run() {
    if (top_.is_null()) top_.refuse("this file has no rows", "write `[]` for the shipped settings");
    collect(top_);
    const Node& policy = config("sandbox-policy", "mode workspaceRoot");
    const Node& approval = config("approval", "policy");
    const Node& permission = config("permission", "presets defaultPreset");
    const Node& runner =
        config("sandbox", "runnerCommand runnerFailureSignatures probeTimeoutMs")["runnerCommand"];
    if (!runner.is_null()) Draft::refuse(runner.key_span, "another program enforces the sandbox");

    // A row's `config` replaces the shipped one entirely. So without such a config the mode is the shipped
    // `workspace-write`, while a config that omits `mode` gets the schema's default, `read-only`.
    Entry mode{policy.is_null() ? "workspace-write" : "read-only", policy["mode"].span};
    if (is_expression(
            policy["mode"],
            R"(process\.env\.DSH_PERMISSION_MODE\?\?'(read-only|workspace-write|danger-full-access)')",
            &mode.text) ||
        policy.is_null()) {
      draft_.omit(mode.span, "`DSH_PERMISSION_MODE`, which can choose any mode; `--mode` does that");
    } else {
      mode.text = plain(policy["mode"]).choice(harness_modes());
    }
    const bool follows_mode = is_expression(
        approval["policy"],
        R"(\(process\.env\.DSH_PERMISSION_MODE\?\?'[a-z-]+'\)==='danger-full-access'\?'never':'ask')");
    bool asks = follows_mode || plain(approval["policy"]).choice({"ask", "never"}) == "ask";
    if (const Node& chosen = plain(permission["defaultPreset"]); !chosen.is_null()) {
      const Node& presets = plain(permission["presets"]);
      const Node* preset = presets.is_null() ? nullptr : &plain(presets.required(chosen.string()));
      mode = {(preset != nullptr ? plain(preset->required("sandbox")) : chosen).choice(harness_modes()),
              chosen.span};
      asks = preset == nullptr || plain((*preset)["approval"]).choice({"ask", "never"}) == "ask";
    }
    const Node& root = policy["workspaceRoot"];
    const bool here = root.is_null() || is_expression(root, R"(process\.cwd\(\))");
    write(mode, here ? Entry{"$WORKSPACE", root.span} : path_entry(plain(root).string(), root.span, false),
          asks);
  }

 private:
  /// Records the `config` of each row that concerns the sandbox, including rows nested under `insert`.
  /// Refuses a file that disables such a row or gives it to another plug-in.
  void collect(const Node& rows) {
    for (const Node& row : plain(rows).elements()) {
      if (const Node* inserted = row.find("insert")) collect(*inserted);
      if (const Node* merge = row.find("<<"))
        Draft::refuse(merge->key_span, "this row is merged with another");
      if (row.find("id") == nullptr) continue;
      const std::string& id = row["id"].string();
      const bool known = id == "sandbox-policy" || id == "sandbox" || id == "approval" || id == "permission";
      if (!known && id != "bash-sandbox" && id != "fs-sandbox") {
        if (const auto meant = closest(id, {"sandbox-policy", "approval", "permission"}))
          draft_.warn(Code::kMisspeltKey, row["id"].span,
                      sformat("no shipped row has the id `{}`", abbreviated(id)),
                      sformat("did you mean `{}`?", *meant));
        continue;
      }
      draft_.check_keys(row, "id name config disabled inject");
      if (!is_expression(row["disabled"], R"(process\.platform==='win32')") &&
          plain(row["disabled"]).flag(false))
        Draft::refuse(row["disabled"].span,
                      "without this row, something else confines commands, or nothing does");
      if (row.find("name") != nullptr && !row["name"].string().starts_with("@deepseek-ai/dsh-"))
        Draft::refuse(row["name"].span, "another plug-in takes this row's place");
      if (const Node* settings = row.find("config")) configs_[id] = &plain(*settings);
    }
  }

  /// The `config` of the row `id`, with its keys checked against `keys`, or a null node if the
  /// file gives none.
  const Node& config(const std::string& id, std::string_view keys) {
    static const Node kShipped;
    const Node& found = configs_.contains(id) ? *configs_.at(id) : kShipped;
    draft_.check_keys(found, keys);
    return found;
  }

  /// Writes the harness's three modes, with `mode` as the default. `asks` says whether escalations
  /// can be approved.
  void write(const Entry& mode, const Entry& workspace, bool asks) {
    draft_.section("The harness confines writing, and nothing else.");
    draft_.rule("allow read, exec, socket, connect, listen, service", {{"any"}});
    draft_.rule("allow write", {{"/dev/null"}});
    draft_.rule("allow env", {{"any"}}, {{"*{KEY,PASSWORD,SECRET,TOKEN}*"}, {"DSH_*"}});
    draft_.section();
    draft_.statement("mode read-only\nmode workspace-write {");
    draft_.rule("allow write", {workspace, {"$TMPDIR"}, {"/tmp"}});
    draft_.statement("}\nmode danger-full-access unconfined because \"the harness's top mode\"", mode.span);
    draft_.section();
    draft_.statement("default mode " + mode.text, mode.span);
    draft_.statement(
        "escalate read-only -> workspace-write, danger-full-access\n"
        "escalate workspace-write -> danger-full-access");
    if (!asks) draft_.statement("approval never");
  }

  Draft& draft_;
  Node top_;
  std::map<std::string, const Node*> configs_;
};

}  // namespace

void read_harness(Draft& draft) { HarnessReader(draft).run(); }

}  // namespace dshc::import
