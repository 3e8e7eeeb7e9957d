#include <unistd.h>

#include <cstring>
#include <utility>

#include "cli/choices.hpp"
#include "cli/loading.hpp"
#include "cli/render/answers.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/checks/check.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

Axis axis_named(std::string_view word) {
  if (const auto axis = find_axis(word)) return *axis;
  throw BadItem{sformat("unknown axis `{}`", abbreviated(word)), suggestion(word, axis_names())};
}

/// Holds a judge for each mode, made when first asked.
class Authorizers {
 public:
  Authorizers(const Policy& policy, const Options& options)
      : policy_(policy),
        os_(policy.imported && !policy.holds_on(host_os()) ? system_for(policy, options, host_os())
                                                           : chosen_os(options)),
        given_(given_values(options)) {
    require_declared(given_, {&policy});
    require_holds_on(policy, os());
    if (os() == host_os()) {
      const MachineValues values = values_here(policy, given_, files_);
      machine_ = values.all;
      given_ = values.given;
    }
    check_values(policy, given_);
  }

  [[nodiscard]] Os os() const { return os_.value_or(host_os()); }

  Answer ask(std::size_t mode, Axis axis, std::string_view subject) {
    // Under `--os`, parameters stay symbolic as in `check`. But an absolute path of this system may lie in
    // this machine's home, and calling it allowed for want of knowing that would be wrong.
    const bool paths = domain_of(axis) == Domain::kPath;
    const bool real = paths && machine_ && (!os_ || subject.starts_with('/'));
    std::unique_ptr<Authorizer>& authorizer = authorizers_[{mode, real}];
    if (!authorizer) {
      const bool on_files = real && !os_ && os() == Os::kLinux;
      authorizer =
          std::make_unique<Authorizer>(policy_, os(), real ? *machine_ : given_, mode,
                                       on_files ? &files_ : nullptr, on_files ? start_directory() : "");
    }
    return authorizer->ask(axis, subject);
  }

 private:
  /// Relative paths start here, unless `-D` has put the workspace somewhere else.
  [[nodiscard]] std::string start_directory() const {
    const std::string directory = current_process().directory;
    const auto workspace = given_.find("WORKSPACE");
    return workspace == given_.end() || is_within(directory, workspace->second) ? directory : "";
  }

  const Policy& policy_;
  std::optional<Os> os_;
  Values given_;
  std::optional<Values> machine_;
  FileSystem files_;
  std::map<std::pair<std::size_t, bool>, std::unique_ptr<Authorizer>> authorizers_;
};

class Explainer {
 public:
  Explainer(const Policy& policy, const Options& options)
      : policy_(policy),
        options_(options),
        mode_(chosen_mode(policy, options)),
        authorizers_(policy, options),
        writer_(policy, mode_) {}

  int explain_one(Axis axis, const std::string& subject, bool json) {
    const Answer answer = authorizers_.ask(mode_, axis, subject);
    std::vector<std::string> modes;
    for (std::size_t mode = 0; mode < policy_.modes.size() && !answer.decision.allowed; ++mode) {
      if (mode != mode_ && authorizers_.ask(mode, axis, subject).decision.allowed)
        modes.push_back(policy_.modes[mode].name);
    }
    if (json) {
      print(writer_.json(axis, subject, answer,
                         answer.decision.allowed ? "" : ",\"modes\":" + Json(modes).line()));
    } else if (!options_.quiet) {
      print(writer_.text(axis, subject, answer, modes));
    }
    return answer.decision.allowed ? kFine : kNo;
  }

  /// Answers are flushed whenever no further question is waiting.
  int explain_stream() {
    constexpr std::size_t kLongestLine = 65536;
    std::string pending;
    bool overlong = false;
    std::vector<char> buffer(kLongestLine);
    for (bool open = true; open;) {
      const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
      if (size < 0 && errno == EINTR) continue;
      if (size < 0) throw Failure(sformat("cannot read standard input: {}", std::strerror(errno)));
      open = size > 0;
      pending.append(buffer.data(), static_cast<std::size_t>(size));
      if (!open && (!pending.empty() || overlong)) pending += '\n';
      std::string answers;
      std::size_t start = 0;
      for (std::size_t end = 0; (end = pending.find('\n', start)) != std::string::npos; start = end + 1) {
        answers += std::exchange(overlong, false) || end - start > kLongestLine
                       ? refusal(sformat("the line is longer than {} bytes", kLongestLine))
                       : answer_line(std::string_view(pending).substr(start, end - start));
      }
      overlong |= pending.size() - start > kLongestLine;
      pending.erase(0, overlong ? pending.size() : start);
      print(answers);
    }
    return kFine;
  }

 private:
  static std::string refusal(const std::string& error) {
    return Json::object({{"format", "dshc.explain/1"}, {"allowed", false}, {"error", error}}).line() + "\n";
  }

  std::string answer_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::size_t gap = line.find_first_of(" \t");
    const std::size_t start = line.find_first_not_of(" \t", gap);
    if (start == std::string_view::npos) return refusal("expected `AXIS SUBJECT`");
    try {
      const Axis axis = axis_named(line.substr(0, gap));
      return writer_.json(axis, line.substr(start), authorizers_.ask(mode_, axis, line.substr(start)), "");
    } catch (const BadItem& bad) {
      return refusal(sformat("{}; {}", bad.message, bad.help));
    }
  }

  const Policy& policy_;
  const Options& options_;
  std::size_t mode_;
  Authorizers authorizers_;
  AnswerWriter writer_;
};

}  // namespace

int explain_command(const Options& options) {
  const std::vector<std::string>& operands = options.operands;
  if (operands.size() != (options.from_stdin ? 1 : 3)) {
    throw Failure("`explain` takes a policy and either `AXIS SUBJECT` or `--stdin`",
                  "see `dshc explain --help`");
  }
  if (options.from_stdin && operands.front() == "-") {
    throw Failure("standard input cannot hold both the policy and the questions", "name the policy's file");
  }
  const bool json = chosen_format(options, {"text", "json"}) == "json";
  const Loaded loaded = load_any(operands.front(), options);
  if (!loaded.errors.empty()) {
    print_diagnostics(*loaded.policy, loaded.errors, Stream::kErr);
    return kCannotAnswer;
  }
  try {
    Explainer explainer(*loaded.policy, options);
    return options.from_stdin ? explainer.explain_stream()
                              : explainer.explain_one(axis_named(operands[1]), operands[2], json);
  } catch (const BadItem& bad) {
    throw Failure(bad.message, bad.help);
  } catch (const OutOfBudget& exhausted) {
    print_diagnostics(*loaded.policy, {analysis_limit(*loaded.policy, exhausted)}, Stream::kErr);
    return kCannotAnswer;
  }
}

}  // namespace dshc::cli
