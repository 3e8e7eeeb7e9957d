// The check `respelt-deny`: a denied command has another spelling, which runs with no prompt.
#include "compiler/checks/agents/agent_analysis.hpp"
#include "compiler/permissions/shell_line.hpp"
#include "grammar/support/text.hpp"

namespace dshc::permissions {
namespace {

using Words = std::vector<std::string>;

struct Respelling {
  std::string line;
  /// The start that a rule would have to name in order to cover it.
  Words start;
  /// If it only prints a file, that file.
  std::string printed{};
};

bool is_among(const std::string& word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) != 0;
}

/// Other ways to write `words`. Each names the missing file or branch `x`, so that trying it does no harm.
std::vector<Respelling> respellings(const Words& words) {
  const std::string& program = words.front();
  const auto option =
      std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
  const Words command(words.begin(), option);
  const std::string options = join({option, words.end()}, " ");
  const bool is_push = words.size() >= 2 && program == "git" && words[1] == "push";
  const std::string operand = is_push && command.size() == 2 ? "origin x" : "x";

  std::vector<Respelling> all;
  if (is_among(program, "cat head tail less grep") && words.size() == 2 && options.empty() &&
      words[1].find('/') == std::string::npos)
    all.push_back({sformat("{} ./{}", program, words[1]), {program}, "./" + words[1]});
  if (program == "rm" && words.size() >= 2 && is_among(words[1], "-rf -fr -Rf -fR")) {
    all.push_back({"rm --recursive --force x", {program}});
    all.push_back({"rm -r -f x", {program}});
  }
  if (is_among(program, "rm chmod chown") && !options.empty() && words.size() <= 3)
    all.push_back({sformat("{} -v {} x", program, options), {program}});
  if (is_among(program, "git gh npm pnpm yarn cargo kubectl aws") && command.size() >= 2 && !options.empty())
    all.push_back({sformat("{} {} {}", join(command, " "), operand, options), {words[0], words[1]}});
  if (is_push && words.size() == 4 && options.empty())
    all.push_back({sformat("git push {} x:{}", words[2], words[3]), {"git", "push"}});
  if (program == "git" && command.size() >= 2 && !(is_push && command.size() > 2))
    all.push_back(
        {sformat("git -C . {} {}", join({words.begin() + 1, words.end()}, " "), operand), {"git", "-C"}});
  return all;
}

/// Returns the words of the command that a deny's pattern names. Returns none if the pattern has a wildcard
/// before its end, or a word that would be unsafe to repeat in a witness, such as an absolute path.
Words plain_words(std::string_view pattern) {
  const std::string_view start = literal_start(pattern);
  const auto commands = commands_in(start);
  if (pattern.size() > start.size() + 1 || commands.size() != 1) return {};
  const auto is_risky = [](const std::string& word) {
    return word.empty() || word.find_first_of(" '\"$*~<>") != std::string::npos || word.starts_with('/');
  };
  return std::ranges::any_of(commands.front(), is_risky) ? Words{} : commands.front();
}

bool runs_unasked(const AgentAnalysis& analysis, const Respelling& other) {
  const Ruling ruling = analysis.ruling(other.line);
  const Dialect& dialect = analysis.dialect;
  if (other.printed.empty() || !dialect.runs_readers_unasked) return ruling == Ruling::kAllow;
  // An agent that runs programs such as `cat` without an allow applies its rules on reading to them.
  return ruling < Ruling::kAsk &&
         analysis.calls.ruling(call_of(dialect.read_tool, other.printed)) < Ruling::kAsk;
}

}  // namespace

void check_respelt_deny(const AgentAnalysis& analysis) {
  for (const CallRule& rule : analysis.calls.rules()) {
    if (rule.ruling != Ruling::kDeny || rule.test || rule.span.source == nullptr) continue;
    const Words words = plain_words(argument_of(analysis.dialect.shell_tool, rule.patterns.front()));
    if (words.empty() || analysis.calls.ruling(example_of(rule.patterns.front())) != Ruling::kDeny) continue;
    for (const Respelling& other : respellings(words)) {
      if (!runs_unasked(analysis, other)) continue;
      Diagnostic& finding =
          analysis.warn(Code::kRespeltDeny, rule.span,
                        sformat("`{}` is denied, but this runs with no prompt: {}", rule.name, other.line),
                        analysis.dialect.how_to_ask(other.start), other.line);
      analysis.mention_guard(finding);
      break;
    }
  }
}

}  // namespace dshc::permissions
