#include "driver/launch/question.hpp"

#include "compiler/files/view.hpp"
#include "compiler/host/host_paths.hpp"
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

constexpr std::string_view kSetenvAxis = "setenv";

/// The file that the command `name` would start, if an earlier confined command could have written that file.
/// A harmless-looking command line would then run the sandbox's own code in the wider mode.
std::optional<std::string> program_if_writable(const Context& context, const EffectivePolicy& effective,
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

}  // namespace

Question::Question(const Context& context, const EffectivePolicy& current, const EffectivePolicy& wanted,
                   std::string_view requesters_reason, std::vector<std::string> arguments)
    : policy(current.policy()),
      from(current.mode()),
      to(wanted.mode()),
      reason(printable(requesters_reason)),
      command(std::move(arguments)),
      directory(context.host.process().directory),
      added(diff_modes(current, wanted)),
      writable_program(program_if_writable(context, wanted, command.front())) {
  // A `setenv` of the wider mode counts as a gain, since a variable such as LD_PRELOAD changes what the
  // command does.
  for (const Setenv& setenv : policy.setenvs) {
    if (wanted.in_scope(setenv.scope) && !current.in_scope(setenv.scope))
      added.gained.push_back(
          {std::string(kSetenvAxis), to.name, wanted.os(), setenv.variable, {setenv.span}});
  }
}

std::string Question::command_line() const {
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& word : command) words.push_back(printable(shell_word(word)));
  return join(words, " ");
}

std::vector<Change> Question::notable_gains() const {
  std::vector<Change> gains = added.gained;
  std::erase_if(gains, [&](const Change& gain) {
    return to.unconfined && gain.axis != name_of(Axis::kEnv) && gain.axis != kSetenvAxis;
  });
  return gains;
}

/// The requester's own words come first, so that however long they are, they cannot push what the mode adds
/// off the screen.
std::string Question::prompt() const {
  std::string text =
      sformat("\ndshc: a command asks to run in mode `{}` instead of `{}`.\n", to.name, from.name);
  text += sformat("  reason:    {}\n  directory: {}\n  command:   {}\n", reason, printable(directory),
                  command_line());
  if (writable_program)
    text +=
        sformat("  beware:    this starts {}, which the sandbox can write\n", printable(*writable_program));
  text += "  it adds:\n";
  if (to.unconfined) text += "    everything: the mode is unconfined, and only variables are filtered\n";
  for (const Change& change : notable_gains()) {
    text += sformat("    {} {}", change.axis, printable(change.witness));
    text += change.allowing.empty() ? "\n"
                                    : sformat("  ({}: {})\n", printable(change.allowing.back().place()),
                                              quote({&policy}, change.allowing.back()));
  }
  if (added.truncated) text += "    and more; see `dshc show`\n";
  return text + sformat("Type yes to run it once in mode `{}`: ", to.name);
}

std::string Question::json() const {
  std::vector<Json> gained;
  for (const Change& change : added.gained) {
    std::vector<Json> rules;
    rules.reserve(change.allowing.size());
    for (const Span& span : change.allowing)
      rules.push_back(json_place(span).set("text", quote({&policy}, span)));
    gained.push_back(Json::object({{"axis", change.axis}, {"witness", change.witness}, {"rules", rules}}));
  }
  const Json question = Json::object({{"format", "dshc.escalation/1"},
                                      {"policy", policy.source().name()},
                                      {"digest", runtime::policy_digest(policy)},
                                      {"from", from.name},
                                      {"to", to.name},
                                      {"unconfined", to.unconfined},
                                      {"command", command},
                                      {"directory", directory},
                                      {"writableProgram", writable_program},
                                      {"reason", reason},
                                      {"gained", gained},
                                      {"truncated", added.truncated}});
  return question.line() + "\n";
}

}  // namespace dshc::driver
