#include "driver/launch/agent_settings.hpp"

#include <re2/re2.h>

#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/items.hpp"
#include "driver/programs/json_settings.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// The text of an agent's file as the agent is to see it.
std::string settings_to_show(const AgentFile& file, std::string text, const AgentStart& start) {
  const User& user = start.user;
  if (file.with_answers != nullptr) text = file.with_answers(text, start);
  // With no credential, the stored login may be all that the agent has.
  if (!file.login.empty() && !start.keys.empty() && !user.accepts(Code::kKeyInSettings, file.path))
    text = patched(text, {{file.login, nullptr}});
  for (const runtime::HeldKey& held : start.keys) text = replaced(text, held.key, held.placeholder);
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

/// Whether the file was too large to be read whole. Reading stops just past the limit on its size.
bool is_cut_short(const std::string& contents) { return contents.size() > limits::kFileBytes; }

/// Whether `file` is part of the state that the agent's module lets it write, such as its history. That lies
/// beside the settings and may be large, so it is not searched for credentials.
bool is_state(const User& user, const AgentFile& file) {
  const Term* allow = user.effective.granting(Axis::kWrite, file.path);
  return allow != nullptr && allow->rule->span.standard() && !is_within(file.path, user.path("$WORKSPACE")) &&
         user.effective.allowed(Axis::kWrite).contains(file.path);
}

void check_agent_file(const AgentStart& start, const Agent& agent, const AgentFile& file,
                      const Environment& inside, const Substitutes& shown, Diagnostics& findings) {
  const User& user = start.user;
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
  if (file.with_answers != nullptr && user.effective.allowed(Axis::kWrite).contains(path) &&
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
  if (is_cut_short(text)) {
    return warn_unless_accepted(
        user, path,
        {Code::kKeyInSettings, use,
         sformat("`{}` is too large for dshc to look for credentials in", user.shown(path)),
         "make it smaller, or deny reading it"},
        findings);
  }
  std::string rest = text;
  for (const runtime::HeldKey& held : start.keys) {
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

}  // namespace

Substitutes prepare_agent_settings(const Context& context, const AgentStart& start) {
  const EffectivePolicy& effective = start.user.effective;
  Substitutes substitutes;
  for (const Agent& agent : agents_of(effective.policy())) {
    for (const AgentFile& file : settings_files(start.user, agent)) {
      // An agent that may write a file can keep its own answers there.
      if (!effective.allowed(Axis::kRead).contains(file.path) ||
          effective.allowed(Axis::kWrite).contains(file.path))
        continue;
      if (file.is_needed) ensure_file(context, effective, file.path, file.blank);
      const std::string text = context.files().contents(file.path);
      if (is_cut_short(text)) continue;
      const std::string shown = settings_to_show(file, text, start);
      const std::string real = shown == text ? "" : ensure_file(context, effective, file.path, file.blank);
      if (!real.empty()) substitutes[real] = shown;
    }
  }
  return substitutes;
}

void check_agent_settings(const AgentStart& start, const Environment& inside, const Substitutes& shown,
                          Diagnostics& findings) {
  for (const Agent& agent : agents_of(start.user.effective.policy())) {
    for (const AgentFile& file : settings_files(start.user, agent))
      check_agent_file(start, agent, file, inside, shown, findings);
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

std::vector<runtime::Denial> without_routine_writes(const User& user, std::vector<runtime::Denial> denials) {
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
