#include "driver/programs/agents.hpp"

#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::vector<Agent> all_agents() { return {claude_code(), codex(), copilot(), gemini(), opencode()}; }

}  // namespace

std::string Occasion::placeholder(std::string_view variable) const {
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

std::vector<Api> apis_with_keys(const User& user, std::vector<Api> apis) {
  const Api usual = apis.front();
  std::erase_if(apis, [&](const Api& api) { return user.variable(api.key).empty(); });
  return apis.empty() ? std::vector{usual} : apis;
}

}  // namespace dshc::driver
