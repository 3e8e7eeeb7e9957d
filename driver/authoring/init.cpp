#include "driver/authoring/init.hpp"

#include "compiler/resolve/load.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "compiler/sets/path.hpp"
#include "driver/authoring/survey.hpp"
#include "driver/policies/default_policy.hpp"
#include "driver/policies/tracked_secrets.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

constexpr std::string_view kStarter =
#include "embedded/driver/authoring/starter.dsh.inc"
    ;

std::string_view first_paragraph(std::string_view text) { return text.substr(0, text.find("\n\n")); }

/// The starter's opening comment, then the preset's own opening comment, and a `use` of the preset.
std::string starter_of(const std::string& preset) {
  const std::string name = preset.starts_with("preset/") ? preset : "preset/" + preset;
  for (const Module& module : standard_modules()) {
    if (module.name == name) {
      return sformat("{}\n\n{}\nuse \"{}\"\n\n{}", first_paragraph(kStarter), first_paragraph(module.text),
                     name, "# Your own rules go here, such as: deny read \"**/*.pem\"\n");
    }
  }
  throw Failure(sformat("unknown preset `{}`", abbreviated(preset)), suggestion(preset, preset_names()));
}

/// The last statement of every new policy. It accepts the one gap that `run` has on Linux without `--live`.
constexpr std::string_view kAcceptLatePath =
    "accept late-path on linux, landlock because \"a secret that appears after launch can be read without "
    "--live\"\n";

/// The statements that let git work on the environment files that it tracks already.
std::string exposures_for(const Context& context, const std::string& text) {
  const FileSystem files = context.files();
  const auto workspace = current_workspace(files);
  if (!workspace) return "";
  Diagnostics none;
  const Policy policy = load_policy({kDefaultPolicyName, text}, nullptr, none);
  const EffectivePolicy effective(
      std::make_shared<const BoundPolicy>(policy, context.host.os(),
                                          Values{{"WORKSPACE", files.spelled(*workspace)}}),
      policy.default_mode);
  std::string lines;
  for (const std::string& path : tracked_secrets(effective, files, *workspace)) {
    // A plain `.env` is the likeliest to have real keys in its working copy, so that is left to the user.
    lines += (name_of(path) == ".env" ? "# " : "") + exposing_statement(effective.bound(), {path}) + "\n";
  }
  return lines.empty() ? "" : "\n# git cannot work on a file that it tracks and may not read.\n" + lines;
}

/// `text` with what the project's toolchains and the agent need, before its paragraph on the network or on
/// the user's own rules.
std::string with_programs(const Context& context, std::string text, const std::optional<Agent>& agent,
                          InitResult& result) {
  Draft draft(context, text);
  // A rule at the top level would hold in every mode, even in one that is meant to write nothing.
  const bool has_modes = draft.user().effective.policy().modes.size() > 1;
  if (has_modes || !current_workspace(context.files())) {
    if (!agent) return text;
    throw has_modes
        ? Failure("`--agent` cannot be added to a preset with modes", "leave the preset out")
        : Failure("this is no project's directory", "change to the project that the agent is to work on");
  }
  result.found = survey(draft, agent);
  if (agent) text = replaced(text, "# No network.", "# No other network.");
  return text.insert(std::min(text.find("\n# No "), text.find("\n# Your own rules")) + 1, draft.paragraphs());
}

Failure exists_already() {
  return Failure("`policy.dsh` exists already, and is left as it is", "move it away first");
}

}  // namespace

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Module& module : standard_modules()) {
    if (module.name.starts_with("preset/")) names.emplace_back(module.name.substr(module.name.find('/') + 1));
  }
  return names;
}

InitResult init(const Context& context, const InitRequest& request) {
  const auto agent = request.agent ? std::optional(agent_named(*request.agent)) : std::nullopt;
  std::string text = request.preset ? starter_of(*request.preset) : std::string(kStarter);
  if (context.host.status(kDefaultPolicyName, LastLink::kKeep).exists()) throw exists_already();
  InitResult result{.agent_command = agent ? join(agent->command, " ") : ""};
  text = with_programs(context, text, agent, result);
  text += sformat("{}\n{}", exposures_for(context, text), kAcceptLatePath);
  try {
    context.host.create(kDefaultPolicyName, text, 0666);
  } catch (const SystemError& error) {
    if (error.is(std::errc::file_exists)) throw exists_already();
    throw Failure("cannot write `policy.dsh`: " + error.message(),
                  "change to a directory that can be written");
  }
  const FileSystem files = context.files();
  result.is_default = current_workspace(files) == files.from_host(context.host.process().directory);
  return result;
}

}  // namespace dshc::driver
