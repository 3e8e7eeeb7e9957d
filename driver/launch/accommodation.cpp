#include "driver/launch/accommodation.hpp"

#include <re2/re2.h>

#include "compiler/files/view.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/semantics/acceptance.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/policies/items.hpp"
#include "driver/programs/json_settings.hpp"
#include "driver/programs/registries.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// Makes a missing file in a directory that exists, or that the command could make. Returns the real path, or
/// "" if there is no regular file that the command cannot redirect.
std::string existing_file(const Context& context, const EffectivePolicy& effective, const std::string& path,
                          const std::string& blank) {
  const FileSystem files = context.files();
  const auto real = files.resolve(path);
  if (!real ||
      (!real->links.empty() && replaceable_link(*real, possibly_writable(effective, files)) != nullptr))
    return "";
  if (const FileStatus status = files.status(real->path); status.exists())
    return status.is_regular ? real->path : "";
  try {
    std::vector<std::string> made;
    if (effective.allowed(Axis::kWrite).contains(path))
      make_directories(context.host, std::string(parent_of(real->path)), made);
    context.host.create(real->path, blank, 0600);
    return real->path;
  } catch (const SystemError& error) {
    return error.is(std::errc::file_exists) ? real->path : "";
  }
}

/// The text of an agent's file as the agent is to see it.
std::string settings_to_show(const AgentFile& file, std::string text, const Occasion& occasion) {
  const User& user = occasion.user;
  if (file.answered != nullptr) text = file.answered(text, occasion);
  // With no credential, the stored login may be all that the agent has.
  const Accepted accepted(user.effective, Code::kKeyInSettings, {});
  if (!file.login.empty() && !occasion.keys.empty() && !accepted.is_unlimited() &&
      !accepted.paths().contains(file.path))
    text = patched(text, {{file.login, nullptr}});
  for (const runtime::HeldKey& held : occasion.keys) text = replaced(text, held.key, held.placeholder);
  return text;
}

/// Whether a settings file gives a value to a variable that the policy counts as a secret, or to an agent's
/// own setting for a key.
bool assigns_secret(const EffectivePolicy& effective, const std::string& text) {
  // A value that starts with `$` or `{` refers to a variable.
  const RE2 assignment(
      R"re(\b([A-Z][A-Z0-9_]+|apiKey|experimental_bearer_token)"?\s*[:=]\s*"[^"${\s][^"\s]{7})re",
      RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, assignment, &name);) {
    if (effective.secrets(Domain::kVariable).all().contains(name_subject(name))) return true;
  }
  return false;
}

/// An agent's state lies beside its settings, and may be large.
bool is_state(const User& user, const AgentFile& file) {
  const Term* allow = user.effective.granting(Axis::kWrite, file.path);
  return allow != nullptr && allow->rule->span.standard() && !is_within(file.path, user.path("$WORKSPACE")) &&
         user.effective.allowed(Axis::kWrite).contains(file.path);
}

void check_agent_file(const Occasion& occasion, const Agent& agent, const AgentFile& file,
                      const Environment& inside, const Substitutes& shown, Diagnostics& findings) {
  const User& user = occasion.user;
  const Policy& policy = user.effective.policy();
  const std::string& path = file.path;
  const Span use = use_of(policy, agent.module()).value();
  if (const std::vector<std::string> statements = statements_to_find(user, file, inside);
      !statements.empty()) {
    return warn_unless_accepted(
        user, path,
        {Code::kHiddenSetting, use,
         sformat("{} will not find its settings in `{}`", agent.title, user.shown(path)),
         "add: " + join(statements, "; ")},
        findings);
  }
  // The standard `host-code` knows only the usual places.
  if (file.answered != nullptr && user.effective.allowed(Axis::kWrite).contains(path) &&
      !user.effective.covered_by(policy.host_code).contains(path)) {
    warn_unless_accepted(user, path,
                         {Code::kHostCodeWritable, use,
                          sformat("the command can write `{}`, which {} obeys outside the sandbox too",
                                  user.shown(path), agent.title),
                          "move the agent's folder out of the trees that the policy lets be written"},
                         findings);
  }
  const std::string real = user.files.real_path("/", path);
  if (!user.files.status(real).is_regular || !user.may_read(real) || is_state(user, file)) return;
  const std::string text = shown.contains(real) ? shown.at(real) : user.files.contents(real);
  std::string rest = text;
  for (const runtime::HeldKey& held : occasion.keys) {
    if (text.find(held.key) != std::string::npos) {
      throw Failure(sformat("`{}` holds the key of the credential `{}`, and the command could read it",
                            user.shown(path), held.variable),
                    "take the key out of that file");
    }
    rest = replaced(rest, held.placeholder, "");
  }
  // This goes by the text, which may not be JSON that dshc can read.
  const bool has_login = !file.login.empty() &&
                         RE2::PartialMatch(text, RE2(file.login + R"("\s*:\s*(\{\s*)?"[^"])", RE2::Latin1));
  if (!has_login && find_credentials(policy, rest).empty() && !assigns_secret(user.effective, rest)) return;
  warn_unless_accepted(
      user, path,
      {Code::kKeyInSettings, use,
       sformat("`{}` holds a credential, which the tool calls of {} can read", user.shown(path), agent.title),
       sformat("move it to a `credential`, or add: accept key-in-settings for {} because \"...\"",
               item_for(user.effective.bound(), path))},
      findings);
}

Diagnostic hidden_registry(const User& user, const Toolchain& toolchain, const RegistrySetting& setting) {
  const Policy& policy = user.effective.policy();
  std::string help = carrying_statement(policy, setting);
  if (!help.empty()) {
    help = "add: " + help;
  } else {
    const std::vector<std::string> statements = revealing_statements(user, setting);
    help = "name the registry in the project's own settings, with any password as a `credential`";
    if (!statements.empty()) help += "; or if the file holds no password, add: " + join(statements, "; ");
  }
  if (!setting.overridden_by.empty()) help = "remove the `setenv` of " + setting.overridden_by;
  const std::string origin = origin_of(setting.url);
  return {Code::kHiddenSetting, use_of(policy, toolchain.module).value_or(policy.start()),
          sformat("{} will not see that `{}` names {}, and may use the public one", toolchain.name(),
                  setting.file.empty() ? setting.variable : user.shown(setting.file),
                  origin.empty() ? "a registry" : "the registry " + origin),
          help};
}

}  // namespace

Substitutes prepare_settings(const Context& context, const Occasion& occasion, const Environment& inside) {
  const User& user = occasion.user;
  const EffectivePolicy& effective = user.effective;
  Substitutes substitutes;
  const auto substitute = [&](const std::string& path, const std::string& blank, const std::string& text) {
    if (const std::string real = existing_file(context, effective, path, blank); !real.empty())
      substitutes[real] = text;
  };
  for (const Agent& agent : agents_of(effective.policy())) {
    for (const AgentFile& file : settings_files(user, agent)) {
      const std::string path = file.path;
      // An agent that may write a file can keep its own answers there.
      if (!effective.allowed(Axis::kRead).contains(path) || effective.allowed(Axis::kWrite).contains(path))
        continue;
      if (file.is_needed) existing_file(context, effective, path, file.blank);
      const std::string text = context.files().contents(path);
      if (const std::string shown = settings_to_show(file, text, occasion); shown != text)
        substitute(path, file.blank, shown);
    }
  }
  if (effective.policy().setenvs.empty()) return substitutes;
  for (const Toolchain& toolchain : toolchains()) {
    for (const SettingsFile& file : toolchain.settings) {
      if (const auto moved = moved_settings(user, file, inside))
        substitute(moved->sought, "", user.files.contents(moved->path));
    }
  }
  return substitutes;
}

void check_settings(const Occasion& occasion, const std::vector<std::string>& command,
                    const Environment& inside, const Substitutes& shown, Diagnostics& findings) {
  const User& user = occasion.user;
  for (const Agent& agent : agents_of(user.effective.policy())) {
    for (const AgentFile& file : settings_files(user, agent))
      check_agent_file(occasion, agent, file, inside, shown, findings);
  }
  const bool connects = find_witness(user.effective.allowed(Axis::kConnect)).has_value();
  const bool reaches_any_host =
      user.effective.allowed(Axis::kConnect).contains(endpoint_subject("any-host.invalid:443"));
  for (const Toolchain& toolchain : toolchains()) {
    if (!connects && !use_of(user.effective.policy(), toolchain.module)) continue;
    if (!has_users_settings(user, toolchain, inside)) continue;
    std::vector<RegistrySetting> hidden = registry_settings(user, toolchain, inside);
    std::erase_if(hidden, [&](const RegistrySetting& setting) {
      return !setting.is_hidden ||
             (!setting.moved_to.empty() && shown.contains(user.files.real_path("/", setting.moved_to)));
    });
    if (hidden.empty() || !((toolchain.is_used_anywhere && reaches_any_host) ||
                            starts_program(command, toolchain.name()) || !marker_of(user, toolchain).empty()))
      continue;
    for (const RegistrySetting& setting : hidden)
      warn_unless_accepted(user, setting.file, hidden_registry(user, toolchain, setting), findings);
  }
}

std::optional<std::string> nested_sandbox(const User& user, const std::vector<std::string>& command) {
  for (const Agent& agent : agents_of(user.effective.policy())) {
    if (agent.inner_sandbox == nullptr || !starts_program(command, agent.command.front())) continue;
    if (const std::string remedy = agent.inner_sandbox(user, command); !remedy.empty())
      return sformat("the sandbox of {} cannot start inside dshc's, so its tool calls may fail; {}",
                     agent.title, remedy);
  }
  return std::nullopt;
}

std::vector<runtime::Denial> without_routine(const User& user, std::vector<runtime::Denial> denials) {
  for (const Agent& agent : agents_of(user.effective.policy())) {
    for (const std::string& routine : agent.routine_writes) {
      const std::string beginning = user.files.real_path("/", user.path(routine));
      std::erase_if(denials,
                    [&](const runtime::Denial& denial) { return denial.path.starts_with(beginning); });
    }
  }
  return denials;
}

}  // namespace dshc::driver
