// What dshc knows about coding agents, beyond the rules of their modules. Each agent has a file in agents/.
#pragma once

#include "driver/programs/user.hpp"
#include "runtime/launch/credentials.hpp"

namespace dshc::driver {

/// A model's API, and the variable that holds its key. Without one, the agent finds its key elsewhere.
struct Api {
  std::string key;
  std::vector<std::string> urls;
};

/// One start of an agent.
struct AgentStart {
  const User& user;
  const std::vector<runtime::HeldKey>& keys;
  bool is_at_terminal;

  /// The placeholder of the policy's credential of that name, or "" if there is none.
  [[nodiscard]] std::string placeholder(std::string_view variable) const;
};

/// A file or a folder of settings, which an agent reads and may not write.
struct AgentFile {
  /// As User::path() takes it.
  std::string path;
  /// At its first start an agent asks questions, such as whether to trust the project, and saves the answers,
  /// which the sandbox refuses. This returns the file's text with those answers in it. It is given "" for a
  /// missing file.
  std::string (*with_answers)(const std::string& text, const AgentStart& start) = nullptr;
  /// The member of a JSON file in which the agent stores a login.
  std::string login{};
  /// What to write if the file is missing and its directory exists: always if `is_needed`, and else only so
  /// that there is a file to show the answers in.
  std::string blank{};
  bool is_needed = false;
  /// A variable that has to hold the path, or the agent will not look there.
  std::string named_by{};
};

struct Agent {
  /// As in `--agent NAME` and `std/agents/NAME`.
  std::string name;
  std::string title;
  /// The command that starts it under dshc. The first word is its program.
  std::vector<std::string> command;
  /// The APIs that the user has set it up for, or else the usual one.
  std::vector<Api> (*apis)(const User& user);
  std::vector<AgentFile> (*files)(const User& user);
  /// If its own sandbox is on, the way to switch that off; else "".
  std::string (*inner_sandbox)(const User& user, const std::vector<std::string>& command) = nullptr;
  /// The prefixes of the paths that it tries to write at every start, and does not need.
  std::vector<std::string> routine_writes{};
  /// Changes the command's variables, where it cannot work with them as they are.
  void (*adjust)(Environment& inside) = nullptr;

  [[nodiscard]] std::string module() const { return "std/agents/" + name; }
};

Agent claude_code();
Agent codex();
Agent copilot();
Agent gemini();
Agent opencode();

/// Throws Failure if there is none of that name. An agent's program names it too.
Agent agent_named(const std::string& name);
/// Those whose modules `policy` uses.
std::vector<Agent> agents_of(const Policy& policy);

/// Agent::files, each followed by the files directly in it if it is a folder. No path is listed twice, and
/// none that is in the project and has a link in it.
std::vector<AgentFile> settings_files(const User& user, const Agent& agent);

/// The statements that would let the agent find `file`; none if it does, or a rule forbids it. `inside` is
/// the command's environment.
std::vector<std::string> statements_to_find(const User& user, const AgentFile& file,
                                            const Environment& inside);

/// Those of `apis` whose key is set, or if there is none the first.
std::vector<Api> apis_with_keys(const User& user, std::vector<Api> apis);

}  // namespace dshc::driver
