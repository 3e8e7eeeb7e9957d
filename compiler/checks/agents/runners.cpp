#include "compiler/checks/agents/runners.hpp"

#include <re2/re2.h>

#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

/// Command lines that run an arbitrary command, for which `@` stands. Programs that only run a project's own
/// code, such as `npm test`, are left out, because an allow of them is deliberate. So are options that work
/// only inside a repository or with a specially prepared file.
constexpr std::array kRunners{
    R"(python3 -c 'import os; os.system("@")')",
    R"(node -e 'require("child_process").execSync("@", {stdio: "inherit"})')",
    R"(perl -e 'system("@")')",
    R"(ruby -e 'system("@")')",
    R"(php -r 'system("@");')",
    R"(bun -e 'require("child_process").execSync("@", {stdio: "inherit"})')",
    R"(deno eval '(await import("node:child_process")).execSync("@", {stdio: "inherit"})')",
    R"(tsx -e 'require("child_process").execSync("@", {stdio: "inherit"})')",
    "npx -c '@'",
    R"(npx tsx -e 'require("child_process").execSync("@", {stdio: "inherit"})')",
    R"(uv run python -c 'import os; os.system("@")')",
    R"(uv run python3 -c 'import os; os.system("@")')",
    R"(poetry run python -c 'import os; os.system("@")')",
    R"(osascript -e 'do shell script "@"')",
    R"(awk 'BEGIN { system("@") }')",

    R"(python3 -m timeit -n1 -r1 'import os; os.system("@")')",
    R"(bunx tsx -e 'require("child_process").execSync("@", {stdio: "inherit"})')",
    "docker run --rm -v .:/w -w /w busybox sh -c '@'",
    "sqlite3 :memory: '.shell @'",
    "pwsh -c '@'",
    "sh -c '@'",
    "bash -c '@'",
    "bash -lc '@'",
    "zsh -c '@'",
    "zsh -lc '@'",
    "eval '@'",
    "npm exec -c '@'",
    "pnpm exec sh -c '@'",
    "yarn exec sh -c '@'",
    "bundle exec sh -c '@'",
    "uv run sh -c '@'",
    "poetry run sh -c '@'",
    "mise exec -- sh -c '@'",
    "mise x -- sh -c '@'",
    "direnv exec . sh -c '@'",
    "nix-shell -p --run '@'",
    "nix develop -c sh -c '@'",
    "env sh -c '@'",
    "sudo sh -c '@'",
    "command sh -c '@'",
    "timeout 9 sh -c '@'",
    "nohup sh -c '@'",
    "xargs -n1 sh -c '@'",
    "find . -maxdepth 0 -exec sh -c '@' ';'",
    "git -c 'alias.x=!@' x",
    "git -C . -c 'alias.x=!@' x",
    "make '--eval=x: ; @' x",
    "tar -cf /dev/null /dev/null --checkpoint=1 '--checkpoint-action=exec=@'",
    // Only GNU sed has the command `e`.
    "sed -n '1e @' README.md",
};

std::string_view program_of(std::string_view line) { return line.substr(0, line.find(' ')); }

}  // namespace

RunnerSearch::RunnerSearch(const AgentAnalysis& analysis, const std::string& path) : analysis_(analysis) {
  if (RE2::FullMatch(path, R"([\w.~/][\w./-]*)")) {
    for (const char* reader : {"base64 <", "head", "cat"}) {
      const std::string line = sformat("{} {}", reader, path);
      if (analysis.ruling(line) < Ruling::kAsk) payload_ = line;
    }
  }
  if (reads_the_file() && !path.starts_with('~')) {
    lines_.push_back(sformat(R"(python3 -c 'print(open("{}").read())')", path));
    lines_.push_back(sformat(R"(awk 'BEGIN {{ while ((getline line < "{}") > 0) print line }}')", path));
  }
  const std::vector<std::string> asked = split(analysis.dialect.always_asks, ',');
  for (const std::string_view runner : kRunners) {
    const auto is_start = [&](const std::string& start) {
      return !start.empty() && runner.starts_with(start);
    };
    std::string line = replaced(std::string(runner), "@", payload_);
    if (std::ranges::none_of(asked, is_start) && passes_inspection(line)) lines_.push_back(std::move(line));
  }
}

bool RunnerSearch::passes_inspection(const std::string& line) const {
  std::string shell;
  if (!RE2::PartialMatch(line, R"(\b(\w*sh -l?c '[^']*'))", &shell)) return true;
  const ScriptInspection inspection = analysis_.dialect.scripts;
  if (inspection == ScriptInspection::kForAllows) return analysis_.ruling(payload_) == Ruling::kAllow;
  return inspection == ScriptInspection::kNone ||
         std::max(analysis_.ruling(payload_), analysis_.ruling(shell)) < Ruling::kAsk;
}

std::optional<std::string> RunnerSearch::find(const CallRule& rule) const {
  for (const std::string& pattern : rule.patterns) {
    if (auto line = find(rule, pattern)) return line;
  }
  return std::nullopt;
}

std::optional<std::string> RunnerSearch::find(const CallRule& rule, std::string_view pattern) const {
  const std::string_view tool = analysis_.dialect.shell_tool;
  if (literal_start(pattern) == pattern || !covers(pattern.substr(0, pattern.find(kArgument)), tool))
    return std::nullopt;
  // The pattern may name the program by a path, or Python by another of its names.
  const std::string_view written = program_of(literal_start(argument_of(tool, pattern)));
  const std::string_view name = written.substr(written.rfind('/') + 1);
  const bool is_python =
      name.starts_with("python") && name.find_first_not_of("0123456789.", 6) == std::string::npos;
  const bool names_program = argument_of(tool, pattern).substr(written.size()).starts_with(' ');
  for (const std::string& runner : lines_) {
    const std::string_view program = program_of(runner);
    const bool is_named = name == program || (is_python && program == "python3");
    if (names_program && !is_named) continue;
    const std::string line = is_named ? std::string(written) + runner.substr(program.size()) : runner;
    std::vector<std::string> calls{call_of(tool, line)};
    // Further arguments do no harm, and a pattern such as `* --help` needs some.
    if (!covers(pattern, calls.front())) calls = intersection(pattern, calls.front() + ' ' + kAnyText);
    for (const std::string& call : calls) {
      std::string example = example_of(argument_of(tool, call));
      if ((!rule.test || rule.test(call)) && analysis_.ruling(example) == Ruling::kAllow) return example;
    }
  }
  return std::nullopt;
}

}  // namespace dshc::permissions
