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

std::string tool_of_json(const Input& input, const Source& source) {
  const auto has = [&](std::string_view key) {
    return source.text().find(sformat("\"{}\"", key)) != std::string::npos;
  };
  const bool named_claude =
      input.name.find(".claude/") != std::string::npos || input.name.ends_with("managed-settings.json");
  try {
    const Node top = read_json(source, true);
    if (top.find("sandbox") != nullptr || top.find("permissions") != nullptr || named_claude) return "claude";
    if (top.find("process") != nullptr)
      throw Failure("dshc writes mxc requests, but does not read them", "write a policy");
    if (top.find("meta") != nullptr || top.find("workdir") != nullptr)
      throw Failure(sformat("`{}` looks like a nono profile, which dshc does not read", input.name),
                    "if it is not, give `--from`");
    if (top.find("filesystem") != nullptr || top.find("network") != nullptr) return "srt";
  } catch (const BadDocument&) {
    // Either reader will say where it is malformed.
    return has("sandbox") || has("permissions") || named_claude ? "claude" : "srt";
  }
  throw Failure(sformat("cannot tell whose settings `{}` holds", input.name), "say so with `--from`");
}

/// Where a user of the tool puts a deny of reading, of writing, and of a variable.
std::array<std::string, 3> remedies_of(const std::string& tool) {
  if (tool == "srt")
    return {"list it in `filesystem.denyRead`", "list it in `filesystem.denyWrite`",
            "deny each such variable in `credentials.envVars`"};
  if (tool == "claude")
    return {"list it in `sandbox.filesystem.denyRead`", "list it in `sandbox.filesystem.denyWrite`",
            "deny each such variable in `sandbox.credentials.envVars`"};
  if (tool == "codex")
    return {"make it `deny` in a permission profile", "make it `read` in a permission profile",
            "set `shell_environment_policy.include_only`"};
  if (tool == "sbpl")
    return {"add a later `(deny ...)` of the same operation",
            "add a later `(deny ...)` of the same operation", ""};
  const std::string elsewhere = "these settings cannot say that; start from `dshc import`";
  return {elsewhere, elsewhere, elsewhere};
}

void translate(Draft& draft, const Hints& hints) {
  const Source& source = draft.original();
  if (source.text().size() > limits::kFileBytes)
    throw BadDocument{{&source},
                      sformat("this file is larger than the limit of {} MiB", limits::kFileBytes >> 20U),
                      "name a file of settings",
                      "limit-exceeded"};
  draft.statement(
      sformat("# Imported from {}, as {} settings.", printable(name_of(source.name())), hints.tool));
  if (hints.tool != "mxc") draft.statement(hints.tool == "sbpl" ? "systems macos" : "systems linux, macos");
  try {
    if (hints.tool == "srt") read_srt(draft);
    if (hints.tool == "claude") read_claude(draft, hints.users_own);
    if (hints.tool == "codex") read_codex(draft);
    if (hints.tool == "dsh") read_harness(draft);
    if (hints.tool == "mxc") read_mxc(draft);
    if (hints.tool == "sbpl") read_sbpl(draft);
  } catch (const sbpl::Invalid& invalid) {
    throw BadDocument{invalid.span, invalid.message,
                      "mend it, or remove it from a copy of the profile and review it by hand"};
  } catch (const OutOfBudget&) {
    throw BadDocument{
        {&source}, "comparing this file's patterns runs out of budget", "simplify them", "analysis-limit"};
  }
}

}  // namespace

const std::vector<std::string>& tool_names() {
  static const std::vector<std::string> names{"srt", "claude", "codex", "dsh", "sbpl"};
  return names;
}

std::string detect(const Input& input) {
  const std::string name = fold_case(input.name);
  if (name.ends_with(".dsh")) return "";
  if (name.ends_with(".toml")) return "codex";
  if (name.ends_with(".yml") || name.ends_with(".yaml")) return "dsh";
  if (name.ends_with(".sb") || name.ends_with(".sbpl")) return "sbpl";
  const Source source(input.name, input.bytes);
  // No statement of a policy starts in any of these ways.
  std::string start;
  RE2::PartialMatch(source.text().substr(0, 65536),
                    R"(^(?:\s|#.*\n)*(;.*\n[^(]*\(version|[{(\[/-]|[\w.]+\s*=)?)", &start);
  if (name.ends_with(".json") || start == "{" || start == "/") return tool_of_json(input, source);
  return start.empty()                            ? ""
         : start == "-"                           ? "dsh"
         : start == "(" || start.starts_with(';') ? "sbpl"
                                                  : "codex";
}

Policy load(const Input& input, const Hints& hints, Diagnostics& errors) {
  const auto original = std::make_shared<const Source>(input.name, input.bytes);
  Draft draft(original);
  const std::size_t before = errors.size();
  std::shared_ptr<const Source> translation;
  try {
    translate(draft, hints);
    translation = draft.finish();
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
    if (errors.back().span.source == nullptr) errors.back().span = {&draft.original()};
    translation = std::make_shared<const Source>("", original, std::vector<Origin>{{0, 0, 0}});
  }
  Policy policy = load_policy({input.name, "", "", translation}, errors);
  policy.imported = {hints.tool, errors.size() == before ? draft.findings() : Diagnostics{}, draft.home(),
                     remedies_of(hints.tool)};
  // They are hidden in what is quoted, but are no business of the sandbox's.
  for (const std::string_view value : find_credentials(policy, draft.original().text())) {
    const auto begin = static_cast<std::size_t>(value.data() - draft.original().text().data());
    policy.credentials.push_back({&draft.original(), begin, begin + value.size()});
  }
  return policy;
}

void allow_everything(Draft& draft, const Span& cause, const std::string& message, const std::string& help) {
  draft.warn("unconfined-fallback", cause, message, help);
  draft.section("There is no sandbox.");
  draft.rule("allow read, write, exec, socket, connect, listen, service", {{"any", cause}});
}

}  // namespace dshc::import
