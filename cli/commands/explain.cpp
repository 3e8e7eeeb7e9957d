#include "driver/analysis/explain.hpp"

#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/render/answers.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

Axis axis_named(std::string_view word) {
  if (const auto axis = find_axis(word)) return *axis;
  throw BadItem{sformat("unknown axis `{}`", abbreviated(word)), suggestion(word, axis_names())};
}

/// `explain --stdin`: answers each line of standard input with a line of JSON.
class QuestionStream {
 public:
  explicit QuestionStream(driver::Explainer& explainer)
      : explainer_(explainer), writer_(explainer.policy(), explainer.mode()) {}

  /// All the questions that have arrived are answered before waiting for more, so that a program can ask one
  /// question at a time. Returns the exit status.
  int run() {
    constexpr std::size_t kLongestLine = 65536;
    std::string pending;
    // Set while the rest of a line that was too long is being discarded.
    bool overlong = false;
    for (bool open = true; open;) {
      const std::string block = platform::read_available_input();
      open = !block.empty();
      pending += block;
      if (!open && (!pending.empty() || overlong)) pending += '\n';

      std::string answers;
      std::size_t start = 0;
      for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1) {
        const auto answer =
            std::exchange(overlong, false) || end - start > kLongestLine
                ? AnswerWriter::json_error(sformat("the line is longer than {} bytes", kLongestLine))
                : answer_line(std::string_view(pending).substr(start, end - start));
        if (!answer) return kCannotAnswer;
        answers += *answer;
      }
      overlong |= pending.size() - start > kLongestLine;
      pending.erase(0, overlong ? pending.size() : start);
      print(answers);
    }
    return kFine;
  }

 private:
  /// Nothing if the question runs out of budget.
  std::optional<std::string> answer_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::size_t gap = line.find_first_of(" \t");
    const std::size_t start = line.find_first_not_of(" \t", gap);
    if (start == std::string_view::npos) return AnswerWriter::json_error("expected `AXIS SUBJECT`");
    try {
      const Axis axis = axis_named(line.substr(0, gap));
      const auto explanation = explainer_.ask(axis, line.substr(start), false);
      if (!explanation) return std::nullopt;
      return writer_.json(axis, line.substr(start), explanation->answer, nullptr);
    } catch (const BadItem& bad) {
      return AnswerWriter::json_error(sformat("{}; {}", bad.message(), bad.help()));
    }
  }

  driver::Explainer& explainer_;
  AnswerWriter writer_;
};

}  // namespace

int explain_command(const driver::Context& context, const Options& options) {
  const std::vector<std::string>& operands = options.operands;
  if (operands.size() != (options.from_stdin ? 1 : 3))
    throw Failure("`explain` takes a policy and either `AXIS SUBJECT` or `--stdin`",
                  "see `dshc explain --help`");
  if (options.from_stdin && operands.front() == "-")
    throw Failure("standard input cannot hold both the policy and the questions", "name the policy's file");
  const bool json = driver::chosen_format(options.format, {"text", "json"}) == "json";

  const auto explainer =
      driver::Explainer::open(context, {operands.front(), choices_of(options), options.from});
  if (!explainer) return kCannotAnswer;
  if (options.from_stdin) return QuestionStream(*explainer).run();
  try {
    const Axis axis = axis_named(operands[1]);
    const auto explanation = explainer->ask(axis, operands[2], true);
    if (!explanation) return kCannotAnswer;
    const auto& [answer, other_modes] = *explanation;
    AnswerWriter writer(explainer->policy(), explainer->mode());
    if (json) print(writer.json(axis, operands[2], answer, &other_modes));
    if (!json && !options.quiet)
      print(writer.text(axis, operands[2], answer, other_modes, Style(context.host, Stream::kOut)));
    return answer.decision.allowed ? kFine : kNo;
  } catch (const BadItem& bad) {
    throw Failure(bad.message(), bad.help());
  }
}

}  // namespace dshc::cli
