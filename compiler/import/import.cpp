#include "compiler/import/import.hpp"

#include <re2/re2.h>

#include "compiler/import/sbpl/reader.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/resolve/load.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

/// Tells Claude Code's settings from srt's by the file's name and top-level keys. Throws Failure
/// for other JSON.
Tool tool_of_json(const Input& input, const Source& source) {
  const auto has = [&](std::string_view key) {
    return source.text().find(sformat("\"{}\"", key)) != std::string::npos;
  };
  const bool named_claude =
      input.name.find(".claude/") != std::string::npos || input.name.ends_with("managed-settings.json");
  try {
    const Node top = read_json(source, true);
    if (top.find("sandbox") != nullptr || top.find("permissions") != nullptr || named_claude)
      return Tool::kClaude;
    if (top.find("process") != nullptr)
      throw Failure("dshc writes mxc requests, but does not read them", "write a policy");
    if (top.find("meta") != nullptr || top.find("workdir") != nullptr)
      throw Failure(sformat("`{}` looks like a nono profile, which dshc does not read", input.name),
                    "if it is not, give `--from`");
    if (top.find("filesystem") != nullptr || top.find("network") != nullptr) return Tool::kSrt;
  } catch (const BadDocument&) {
    // The JSON is malformed, so guess from its text. The reader of either tool will report the syntax error.
    return has("sandbox") || has("permissions") || named_claude ? Tool::kClaude : Tool::kSrt;
  }
  throw Failure(sformat("cannot tell whose settings `{}` holds", input.name), "say so with `--from`");
}

/// Runs the tool's reader on the draft's original file. Errors in the file are thrown as BadDocument.
void translate(Draft& draft, const FileRole& role) {
  const Source& source = draft.original();
  if (source.text().size() > limits::kFileBytes)
    throw BadDocument{{&source},
                      sformat("this file is larger than the limit of {} MiB", limits::kFileBytes >> 20U),
                      "name a file of settings",
                      Code::kLimitExceeded};
  const ToolInfo& tool = info_of(role.tool);
  draft.statement(
      sformat("# Imported from {}, as {} settings.", printable(dshc::name_of(source.name())), tool.name));
  if (!tool.systems.empty()) draft.statement(sformat("systems {}", tool.systems));
  try {
    tool.read(draft, role);
  } catch (const sbpl::Invalid& invalid) {
    throw BadDocument{invalid.span, invalid.message(),
                      "mend it, or remove it from a copy of the profile and review it by hand"};
  } catch (const OutOfBudget&) {
    throw BadDocument{{&source},
                      "comparing this file's patterns runs out of budget",
                      "simplify them",
                      Code::kAnalysisLimit};
  }
}

}  // namespace

std::optional<Tool> detect(const Input& input) {
  const std::string name = fold_case(input.name);
  if (name.ends_with(".dsh")) return std::nullopt;
  if (name.ends_with(".toml")) return Tool::kCodex;
  if (name.ends_with(".yml") || name.ends_with(".yaml")) return Tool::kHarness;
  if (name.ends_with(".sb") || name.ends_with(".sbpl")) return Tool::kSbpl;
  const Source source(input.name, input.bytes);
  // After blank space and `#` comments, look for an opening that no policy can have: `{` or `/` for JSON, `-`
  // for YAML, `(` or a `;` comment for SBPL, and `[` or `key =` for TOML.
  std::string start;
  RE2::PartialMatch(source.text().substr(0, 65536),
                    R"(^(?:\s|#.*\n)*(;.*\n[^(]*\(version|[{(\[/-]|[\w.]+\s*=)?)", &start);
  if (name.ends_with(".json") || start == "{" || start == "/") return tool_of_json(input, source);
  if (start.empty()) return std::nullopt;
  return start == "-" ? Tool::kHarness : start == "(" || start.starts_with(';') ? Tool::kSbpl : Tool::kCodex;
}

Policy load(const Input& input, const FileRole& role, Diagnostics& errors) {
  const auto original = std::make_shared<const Source>(input.name, input.bytes);
  Draft draft(original);
  const std::size_t before = errors.size();
  std::shared_ptr<const Source> translation;
  try {
    translate(draft, role);
    translation = draft.finish();
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
    if (errors.back().span.source == nullptr) errors.back().span = {&draft.original()};
    translation = std::make_shared<const Source>("", original, std::vector<Origin>{{0, 0, 0}});
  }
  Policy policy = load_policy({input.name, "", "", translation}, nullptr, errors);
  policy.imported = {errors.size() == before ? draft.findings() : Diagnostics{}, draft.home(),
                     info_of(role.tool).remedies};
  // Record the credentials in the original file, so that they are hidden wherever its lines are quoted.
  for (const std::string_view value : find_credentials(policy, draft.original().text())) {
    const auto begin = static_cast<std::size_t>(value.data() - draft.original().text().data());
    policy.literal_credentials.push_back({&draft.original(), begin, begin + value.size()});
  }
  return policy;
}

}  // namespace dshc::import
