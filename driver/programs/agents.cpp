#include "driver/programs/agents.hpp"

#include "compiler/sets/path.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::vector<Agent> all_agents() { return {claude_code(), codex(), copilot(), gemini(), opencode()}; }

}  // namespace

std::string AgentStart::placeholder(std::string_view variable) const {
  const auto held = std::ranges::find(keys, variable, &runtime::HeldKey::variable);
  return held == keys.end() ? "" : held->placeholder;
}

Agent agent_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Agent& agent : all_agents()) {
    if (agent.name == name || agent.command.front() == name) return agent;
    names.push_back(agent.name);
  }
  throw Failure(sformat("unknown agent `{}`", abbreviated(name)), suggestion(name, names));
}

std::vector<Agent> agents_of(const Policy& policy) {
  std::vector<Agent> agents = all_agents();
  std::erase_if(agents, [&](const Agent& agent) { return !use_of(policy, agent.module()); });
  return agents;
}

std::vector<AgentFile> settings_files(const User& user, const Agent& agent) {
  std::vector<AgentFile> files;
  std::set<std::string> known;
  const std::string workspace = user.path("$WORKSPACE");
  const auto add = [&](AgentFile file) {
    file.path = user.path(file.path);
    // A repository's link could have dshc open, or make, any file.
    const bool is_projects_link =
        is_within(file.path, workspace) &&
        user.files.real_path("/", file.path) !=
            user.files.real_path("/", workspace) + file.path.substr(workspace.size());
    if (!is_projects_link && known.insert(file.path).second) files.push_back(std::move(file));
  };
  for (const AgentFile& file : agent.files(user)) add(file);
  for (std::size_t named = files.size(), i = 0; i < named; ++i) {
    const std::string real = user.files.real_path("/", files[i].path);
    const Listing entries = user.files.status(real).kind == FileKind::kDirectory && user.may_read(real)
                                ? user.files.list(real)
                                : nullptr;
    if (!entries) continue;
    for (const DirectoryEntry& entry : *entries) {
      if (entry.kind != FileKind::kDirectory) add({child_of(files[i].path, entry.name)});
    }
  }
  return files;
}

std::vector<std::string> statements_to_find(const User& user, const AgentFile& file,
                                            const Environment& inside) {
  const EffectivePolicy& effective = user.effective;
  const std::string real = user.files.real_path("/", file.path);
  // Where the command may write, it could have left a link to any file.
  if (effective.allowed(Axis::kWrite).contains(file.path)) return {};
  if (!user.files.status(real).exists() || effective.restricting(Axis::kRead, real) != nullptr ||
      effective.restricting(Axis::kRead, file.path) != nullptr)
    return {};
  std::vector<std::string> statements;
  if (!user.may_read(real)) {
    // Only an allow of the path itself brings the links on the way to it.
    const bool is_link_seen = user.may_read(std::string(parent_of(file.path)));
    statements.push_back("allow read " + item_for(effective.bound(), is_link_seen ? real : file.path));
  }
  if (!file.named_by.empty() && value_in(inside, file.named_by).empty())
    statements.push_back(
        sformat("setenv {} = {}", file.named_by, policy_string(replaced(user.shown(file.path), "$", "[$]"))));
  return statements;
}

std::vector<Api> apis_with_keys(const User& user, std::vector<Api> apis) {
  const Api usual = apis.front();
  std::erase_if(apis, [&](const Api& api) { return user.variable(api.key).empty(); });
  return apis.empty() ? std::vector{usual} : apis;
}

}  // namespace dshc::driver
