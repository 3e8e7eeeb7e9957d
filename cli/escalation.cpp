#include "cli/escalation.hpp"
#include "cli/choices.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/unicode.hpp"

#ifdef DSHC_RUNTIME
#include <filesystem>

#include "cli/render/diagnostics.hpp"
#include "compiler/queries/diff.hpp"
#include "grammar/support/text.hpp"
#include "runtime/events/audit.hpp"
#include "runtime/launch/trusted.hpp"
#include "runtime/linux/approval.hpp"

namespace dshc::cli {
namespace {

constexpr unsigned kSecondsToAnswer = 300;

/// The file that `name` would start, if an earlier confined command could have written it.
std::optional<std::string> planted_program(const EffectivePolicy& effective, const std::string& name) {
  const ProcessContext here = current_process();
  const Environment passed = filtered_environment(effective, here.environment);
  const FileSystem files;
  const bool by_name = name.find('/') == std::string::npos;
  for (const std::string& directory :
       by_name ? split(runtime::search_path(passed.contains("PATH") ? passed : here.environment), ':')
               : std::vector<std::string>{""}) {
    const std::string path = (std::filesystem::path(here.directory) / directory / name).string();
    if (access(path.c_str(), X_OK) != 0 || std::filesystem::is_directory(path)) continue;
    return runtime::out_of_reach(files, possibly_writable(effective, files), path) ? std::nullopt
                                                                                   : std::optional(path);
  }
  return std::nullopt;
}

class EscalationRequest {
 public:
  EscalationRequest(const Options& options, const EffectivePolicy& from, const EffectivePolicy& to)
      : options_(options),
        from_(from),
        to_(to),
        policy_(from.policy()),
        added_(diff_modes(from, to)),
        planted_(planted_program(to, options.command.front())) {}

  /// The requester's own words come first, so that they cannot push what matters off the screen.
  [[nodiscard]] std::string prompt() const {
    std::vector<std::string> words;
    for (const std::string& word : options_.command) words.push_back(printable(shell_word(word)));
    std::string text = sformat("\ndshc: a command asks to run in mode `{}` instead of `{}`.\n",
                               to_.mode().name, from_.mode().name);
    text += sformat("  reason:    {}\n  directory: {}\n  command:   {}\n", printable(options_.reason.value()),
                    printable(current_process().directory), join(words, " "));
    if (planted_)
      text += sformat("  beware:    this starts {}, which the sandbox can write\n", printable(*planted_));
    text += "  it adds:\n";
    if (to_.mode().unconfined)
      text += "    everything: the mode is unconfined, and only variables are filtered\n";
    for (const Change& change : added_.gained) {
      if (to_.mode().unconfined && change.axis != "env") continue;
      text += sformat("    {} {}", change.axis, printable(change.witness));
      text += change.allowing.empty() ? "\n"
                                      : sformat("  ({}: {})\n", printable(change.allowing.back().place()),
                                                quote({&policy_}, change.allowing.back()));
    }
    if (added_.truncated) text += "    and more; see `dshc show`\n";
    return text + sformat("Type yes to run it once in mode `{}`: ", to_.mode().name);
  }

  [[nodiscard]] std::string json() const {
    std::vector<Json> gained;
    for (const Change& change : added_.gained) {
      std::vector<Json> rules;
      for (const Span& span : change.allowing)
        rules.push_back(json_place(span).set("text", quote({&policy_}, span)));
      gained.push_back(Json::object({{"axis", change.axis}, {"witness", change.witness}, {"rules", rules}}));
    }
    return Json::object({{"format", "dshc.escalation/1"},
                         {"policy", policy_.source().name()},
                         {"digest", runtime::policy_digest(policy_)},
                         {"from", from_.mode().name},
                         {"to", to_.mode().name},
                         {"unconfined", to_.mode().unconfined},
                         {"command", options_.command},
                         {"directory", current_process().directory},
                         {"writableProgram", planted_},
                         {"reason", printable(options_.reason.value())},
                         {"gained", gained},
                         {"truncated", added_.truncated}})
               .line() +
           "\n";
  }

 private:
  const Options& options_;
  const EffectivePolicy& from_;
  const EffectivePolicy& to_;
  const Policy& policy_;
  Difference added_;
  std::optional<std::string> planted_;
};

}  // namespace

std::string seek_approval(const Options& options, const EffectivePolicy& current) {
  const Policy& policy = current.policy();
  std::vector<std::string> declared;
  for (const Escalation& escalation : policy.escalations) {
    if (escalation.from == current.mode_index()) declared.push_back(policy.modes[escalation.to].name);
  }
  if (std::ranges::count(declared, options.escalate.value()) == 0) {
    return sformat("`{}` is not a mode that `{}` may escalate to; the policy declares {}",
                   abbreviated(*options.escalate), current.mode().name,
                   declared.empty() ? "none" : listed(declared));
  }
  if (policy.approval_never) return sformat("{} says `approval never`", policy.approval_never->place());
  for (const Ceiling& ceiling : policy.ceilings) {
    if (const auto& never = ceiling.policy->approval_never)
      return sformat("{} says `approval never`", never->place());
  }
  const EffectivePolicy wanted(current.shared_bound(), policy.find_mode(*options.escalate).value());
  const EscalationRequest request(options, current, wanted);
  const unsigned timeout = options.timeout.value_or(kSecondsToAnswer);
  return options.approver
             ? runtime::ask_approver(current, current_process(), *options.approver, request.json(), timeout)
             : runtime::ask_at_terminal(request.prompt(), timeout);
}

}  // namespace dshc::cli
#endif
