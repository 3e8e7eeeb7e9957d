#include "driver/launch/escalation.hpp"

#include "compiler/files/view.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/queries/diff.hpp"
#include "compiler/reporting/json_findings.hpp"
#include "compiler/reporting/quotation.hpp"
#include "compiler/semantics/environment.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/events/audit.hpp"
#include "runtime/launch/trusted.hpp"

namespace dshc::driver {
namespace {

constexpr unsigned kSecondsToAnswer = 300;

/// The file that the command `name` would start, if an earlier confined command could have written that file.
/// A harmless-looking command line would then run the sandbox's own code in the wider mode.
std::optional<std::string> writable_program(const Context& context, const EffectivePolicy& effective,
                                            const std::string& name) {
  const Host& host = context.host;
  const Environment& caller = host.process().environment;
  const Environment passed = filtered_environment(effective, caller);
  const bool by_name = name.find('/') == std::string::npos;
  for (const std::string& directory :
       by_name ? split(runtime::search_path(passed.contains("PATH") ? passed : caller), ':')
               : std::vector<std::string>{""}) {
    const std::string path =
        path_from(host.os(), host.process().directory, path_from(host.os(), directory, name));
    if (!host.permits(path, Permission::kExecute) ||
        host.status(path, LastLink::kFollow).kind == FileKind::kDirectory)
      continue;
    const FileSystem files = context.files();
    return runtime::out_of_reach(files, possibly_writable(effective, files), path) ? std::nullopt
                                                                                   : std::optional(path);
  }
  return std::nullopt;
}

/// What the person or the program that decides is told. The requester's text is made printable, so that it
/// cannot pass for dshc's own.
class Question {
 public:
  Question(const Context& context, const EffectivePolicy& from, const EffectivePolicy& to,
           const std::string& reason, const std::vector<std::string>& command)
      : from_(from),
        to_(to),
        policy_(from.policy()),
        reason_(printable(reason)),
        command_(command),
        directory_(context.host.process().directory),
        added_(diff_modes(from, to)),
        writable_program_(writable_program(context, to, command.front())) {}

  /// The requester's own words come first, so that however long they are, they cannot push what the mode adds
  /// off the screen.
  [[nodiscard]] std::string prompt() const {
    std::vector<std::string> words;
    words.reserve(command_.size());
    for (const std::string& word : command_) words.push_back(printable(shell_word(word)));
    std::string text = sformat("\ndshc: a command asks to run in mode `{}` instead of `{}`.\n",
                               to_.mode().name, from_.mode().name);
    text += sformat("  reason:    {}\n  directory: {}\n  command:   {}\n", reason_, printable(directory_),
                    join(words, " "));
    if (writable_program_)
      text += sformat("  beware:    this starts {}, which the sandbox can write\n",
                      printable(*writable_program_));
    text += "  it adds:\n";
    if (to_.mode().unconfined)
      text += "    everything: the mode is unconfined, and only variables are filtered\n";
    for (const Change& change : added_.gained) {
      if (to_.mode().unconfined && change.axis != name_of(Axis::kEnv)) continue;
      text += sformat("    {} {}", change.axis, printable(change.witness));
      text += change.allowing.empty() ? "\n"
                                      : sformat("  ({}: {})\n", printable(change.allowing.back().place()),
                                                quote({&policy_}, change.allowing.back()));
    }
    if (added_.truncated) text += "    and more; see `dshc show`\n";
    return text + sformat("Type yes to run it once in mode `{}`: ", to_.mode().name);
  }

  /// One line; see docs/schemas/escalation.json.
  [[nodiscard]] std::string json() const {
    std::vector<Json> gained;
    for (const Change& change : added_.gained) {
      std::vector<Json> rules;
      rules.reserve(change.allowing.size());
      for (const Span& span : change.allowing)
        rules.push_back(json_place(span).set("text", quote({&policy_}, span)));
      gained.push_back(Json::object({{"axis", change.axis}, {"witness", change.witness}, {"rules", rules}}));
    }
    const Json question = Json::object({{"format", "dshc.escalation/1"},
                                        {"policy", policy_.source().name()},
                                        {"digest", runtime::policy_digest(policy_)},
                                        {"from", from_.mode().name},
                                        {"to", to_.mode().name},
                                        {"unconfined", to_.mode().unconfined},
                                        {"command", command_},
                                        {"directory", directory_},
                                        {"writableProgram", writable_program_},
                                        {"reason", reason_},
                                        {"gained", gained},
                                        {"truncated", added_.truncated}});
    return question.line() + "\n";
  }

 private:
  const EffectivePolicy& from_;
  const EffectivePolicy& to_;
  const Policy& policy_;
  std::string reason_;
  const std::vector<std::string>& command_;
  const std::string& directory_;
  Difference added_;
  std::optional<std::string> writable_program_;
};

}  // namespace

Approval seek_approval(const Context& context, const EffectivePolicy& current,
                       const EscalationRequest& request, const std::vector<std::string>& command) {
  const Policy& policy = current.policy();
  std::vector<std::string> declared;
  for (const Escalation& escalation : policy.escalations) {
    if (escalation.from == current.mode_index()) declared.push_back(policy.modes[escalation.to].name);
  }
  if (std::ranges::count(declared, request.mode) == 0) {
    return Approval::refuse(sformat("`{}` is not a mode that `{}` may escalate to; the policy declares {}",
                                    abbreviated(request.mode), current.mode().name,
                                    declared.empty() ? "none" : listed(declared)));
  }
  for (const Policy* each : policy.with_ceilings()) {
    if (each->approval_never)
      return Approval::refuse(sformat("{} says `approval never`", each->approval_never->place()));
  }

  const EffectivePolicy wanted(current.shared_bound(), policy.find_mode(request.mode).value());
  const Question question(context, current, wanted, request.reason, command);
  const unsigned timeout = request.timeout.value_or(kSecondsToAnswer);
  return request.approver ? ask_approver(context, current, *request.approver, question.json(), timeout)
                          : ask_at_terminal(context, question.prompt(), timeout);
}

}  // namespace dshc::driver
