#include "compiler/import/detection.hpp"

#include <re2/re2.h>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

enum class Syntax { kPolicy, kJson, kToml, kYaml, kScheme, kStarlark };

bool has_match(const std::string& text, const char* regex) { return RE2::PartialMatch(text, regex); }

/// Whether `node` is a table with one of `keys`, which are separated by spaces.
bool has_any(const Node& node, std::string_view keys) {
  return node.kind == Node::Kind::kMap && std::ranges::any_of(split(keys, ' '), [&](const std::string& key) {
           return node.find(key) != nullptr;
         });
}

class Detector {
 public:
  explicit Detector(const Input& input)
      : source_(input.name, input.bytes),
        name_(fold_case(name_of(input.name))),
        // The user may be inside the agent's folder, so the real path counts too.
        places_(fold_case(sformat("/{}\n{}\n", input.name, input.identity))),
        syntax_(syntax()) {}

  [[nodiscard]] bool is_policy() const { return syntax_ == Syntax::kPolicy; }

  [[nodiscard]] std::optional<Tool> tool() const {
    try {
      if (syntax_ == Syntax::kJson) return tool_of_json();
      if (syntax_ == Syntax::kToml) return tool_of_toml();
      if (syntax_ == Syntax::kYaml) return tool_of_yaml();
    } catch (const BadDocument&) {
      // The file cannot be parsed. Choose any tool that uses this syntax, so that its reader reports the
      // error.
      return syntax_ == Syntax::kJson   ? Tool::kClaude
             : syntax_ == Syntax::kToml ? Tool::kCodex
                                        : Tool::kHarness;
    }
    if (is_policy()) return std::nullopt;
    return syntax_ == Syntax::kScheme ? Tool::kSbpl : Tool::kCodexRules;
  }

  /// Throws the Failure for a file without a tool.
  [[noreturn]] void refuse() const {
    const Node top = syntax_ == Syntax::kJson ? read_json(source_, JsonExtras::kCommas) : Node{};
    if (has_any(top, "process"))
      throw Failure("dshc writes mxc requests, but does not read them", "write a policy");
    if (is_nono(top))
      throw Failure(sformat("`{}` looks like a nono profile, which dshc does not read", source_.name()),
                    "if it is not, give `--from`");
    throw Failure(sformat("cannot tell whose settings `{}` holds", source_.name()), "say so with `--from`");
  }

 private:
  [[nodiscard]] Syntax syntax() const {
    const std::string& text = source_.text();
    if (name_.ends_with(".dsh")) return Syntax::kPolicy;
    if (name_.ends_with(".toml")) return Syntax::kToml;
    if (name_.ends_with(".yml") || name_.ends_with(".yaml")) return Syntax::kYaml;
    if (name_.ends_with(".sb") || name_.ends_with(".sbpl")) return Syntax::kScheme;
    if (name_.ends_with(".json") || name_.ends_with(".jsonc")) return Syntax::kJson;
    if (has_match(places_, R"(/\.codex/rules/[^/]*\.rules\n)") ||
        (!name_.ends_with(".md") && has_match(text, R"((?m)^\s*(prefix_rule|host_executable)\s*\()")))
      return Syntax::kStarlark;
    // After blank space and `#` comments, look for an opening that no policy can have: `{` or `/` for JSON,
    // `-` for YAML, `(` or a `;` comment for SBPL, and `[` or `key =` for TOML.
    std::string start;
    RE2::PartialMatch(text.substr(0, 65536), R"(^(?:\s|#.*\n)*(;.*\n[^(]*\(|[{(\[/-]|[\w.]+\s*=)?)", &start);
    if (start.empty()) return Syntax::kPolicy;
    if (start == "{" || start == "/") return Syntax::kJson;
    return start == "-" ? Syntax::kYaml : start.ends_with('(') ? Syntax::kScheme : Syntax::kToml;
  }

  static bool is_nono(const Node& top) { return has_any(top, "meta workdir extends"); }

  [[nodiscard]] std::optional<Tool> tool_of_json() const {
    if (has_match(places_, R"(/\.?claude/settings(\.local)?\.json\n|/managed-settings\.json\n)"))
      return Tool::kClaude;
    if (has_match(places_, R"(/\.?opencode\.jsonc?\n)")) return Tool::kOpencode;
    if (has_match(places_, R"(/\.gemini/settings\.json\n)")) return Tool::kGemini;
    if (has_match(places_, R"(/\.cursor/(sandbox|cli|cli-config)\.json\n)")) return Tool::kCursor;
    if (has_match(places_, R"(srt-settings\.json\n)")) return Tool::kSrt;
    const Node top = read_json(source_, JsonExtras::kCommas);
    if (top.kind != Node::Kind::kMap || is_nono(top) || has_any(top, "process")) return std::nullopt;
    const std::string& schema = top["$schema"].text;
    if (schema.find("opencode.ai/config") != std::string::npos ||
        has_any(top["permission"], "* bash edit read webfetch external_directory"))
      return Tool::kOpencode;
    if (schema.find("claude-code-settings") != std::string::npos) return Tool::kClaude;
    if (has_any(top, "networkPolicy additionalReadwritePaths additionalReadonlyPaths disableTmpWrite") ||
        has_match(top["type"].text, "^(workspace_read(write|only)|insecure_none)$") ||
        (has_any(top["permissions"], "allow deny") &&
         (has_any(top, "approvalMode") || name_.starts_with("cli") ||
          has_match(source_.text(), R"("Shell\()"))))
      return Tool::kCursor;
    if (has_any(top["permissions"], "allow ask deny defaultMode additionalDirectories") ||
        has_any(top["sandbox"], "enabled filesystem network excludedCommands autoAllowBashIfSandboxed"))
      return Tool::kClaude;
    if (has_any(top["filesystem"], "denyRead allowRead allowWrite denyWrite") ||
        has_any(top["network"], "allowedDomains deniedDomains"))
      return Tool::kSrt;
    if (!name_.starts_with("settings")) return std::nullopt;
    if (has_any(top["tools"], "sandbox allowed exclude core useRipgrep") ||
        has_any(top["security"], "auth folderTrust") ||
        has_any(top["general"], "preferredEditor vimMode checkpointing defaultApprovalMode") ||
        has_any(top["context"], "fileName") || has_any(top["hooks"], "BeforeTool AfterTool") ||
        has_any(top, "selectedAuthType coreTools excludeTools contextFileName"))
      return Tool::kGemini;
    if (has_any(top["hooks"], "PreToolUse PostToolUse UserPromptSubmit SessionStart Stop Notification") ||
        has_any(top, "enabledPlugins statusLine includeCoAuthoredBy enableAllProjectMcpServers"))
      return Tool::kClaude;
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Tool> tool_of_toml() const {
    if (has_match(places_, R"(/\.gemini/policies/[^/]*\n)")) return Tool::kGeminiPolicy;
    if (has_match(places_, R"(/\.?codex/([^/]*\.)?config\.toml\n)")) return Tool::kCodex;
    const Node top = read_toml(source_);
    if (std::ranges::any_of(top["rule"].children, [](const Node& rule) {
          return has_any(rule, "toolName commandPrefix commandRegex mcpName");
        }))
      return Tool::kGeminiPolicy;
    const std::vector<std::string> keys = split(
        "sandbox_mode sandbox_workspace_write default_permissions shell_environment_policy approval_policy "
        "model_reasoning_effort model_provider model_providers mcp_servers",
        ' ');
    const auto is_profile = [](const Node& table) { return has_any(table, "extends filesystem network"); };
    const bool is_codex =
        std::ranges::any_of(top.members(),
                            [&](const Node& member) { return closest(member.key, keys).has_value(); }) ||
        std::ranges::any_of(top["permissions"].children, is_profile) ||
        (name_.ends_with("config.toml") && top["model"].kind == Node::Kind::kString);
    return is_codex ? std::optional(Tool::kCodex) : std::nullopt;
  }

  [[nodiscard]] std::optional<Tool> tool_of_yaml() const {
    const bool is_list = read_yaml(source_).kind == Node::Kind::kList;
    const bool has_rows =
        has_match(source_.text(), R"(@deepseek-ai/|\bid: *['"]?(sandbox|approval|permission)\b)");
    return name_.starts_with("cordis") || (is_list && has_rows) ? std::optional(Tool::kHarness)
                                                                : std::nullopt;
  }

  Source source_;
  std::string name_;
  /// The file's paths, each starting with a slash and ending with a newline.
  std::string places_;
  Syntax syntax_;
};

}  // namespace

std::optional<Tool> recognise(const Input& input) { return Detector(input).tool(); }

std::optional<Tool> detect(const Input& input) {
  const Detector detector(input);
  const auto tool = detector.tool();
  if (!tool && !detector.is_policy()) detector.refuse();
  return tool;
}

bool is_settings(const Input& input) {
  const auto tool = recognise(input);
  return tool && (tool != Tool::kSbpl || has_match(Source(input.name, input.bytes).text(),
                                                   R"(\((version|allow|deny|import|define)\s)"));
}

bool may_hold_settings(std::string_view path) {
  static const RE2 kPlaces(
      R"((?i)(^|/)([^/]*(claude|gemini|cursor)/(settings|settings\.local|sandbox|cli|cli-config)\.json)"
      R"(|[^/]*codex/([^/]*config\.toml|(rules/)?[^/]*\.rules)|[^/]*gemini/policies/[^/]*\.toml)"
      R"(|\.?opencode\.jsonc?|managed-settings\.json|[^/]*srt-settings\.json|[^/]*\.(sb|sbpl))$)");
  return RE2::PartialMatch(std::string(path), kPlaces);
}

}  // namespace dshc::import
