#include "driver/authoring/survey.hpp"

#include <cctype>

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/reporting/quotation.hpp"
#include "compiler/sets/path.hpp"
#include "driver/authoring/installs.hpp"
#include "driver/programs/registries.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// The origins of `urls`, each once, without those that a policy cannot name.
std::vector<std::string> origins_of(const std::vector<std::string>& urls) {
  std::vector<std::string> origins;
  for (const std::string& url : urls) {
    try {
      const std::string origin = origin_of(url);
      parse_endpoint(origin);
      add_once(origins, origin);
    } catch (const BadItem&) {
      // Such as an address with a variable in it.
    }
  }
  return origins;
}

bool can_carry_key(const std::string& origin) {
  try {
    parse_web_origin(origin);
    return true;
  } catch (const BadItem&) {
    return false;
  }
}

/// What keeps dshc from reading a file that may name an agent's API.
std::optional<std::string> syntax_error_in(const User& user, const std::string& path) {
  constexpr std::array<std::string_view, 4> kNames{"settings.json", "config.toml", "opencode.json",
                                                   "opencode.jsonc"};
  if (std::ranges::count(kNames, name_of(path)) == 0 || is_within(path, user.path("$WORKSPACE")))
    return std::nullopt;
  const Source source(user.shown(path), user.files.contents(path));
  try {
    if (!source.text().empty())
      path.ends_with(".toml") ? read_toml(source) : read_json(source, JsonExtras::kComments);
    return std::nullopt;
  } catch (const BadDocument& bad) {
    // The reader's own message could quote a key.
    return sformat("{} has a syntax error; mend that, and run `dshc init` again", locate(bad.span));
  }
}

class Survey {
 public:
  Survey(Draft& draft, bool opens_hosts) : draft_(draft), opens_hosts_(opens_hosts) {}

  /// Modules come first, so that nothing is allowed by hand that a later one allows.
  void add_modules(const std::optional<Agent>& agent) {
    if (agent) {
      agent_paragraph_ = draft_.paragraph(
          sformat("{}. Start it with: dshc run -- {}", agent->title, join(agent->command, " ")));
      draft_.use(agent_paragraph_, agent->module());
      draft_.use(agent_paragraph_, "std/own-caches",
                 "so that nothing from the sandbox gets into your own builds");
    }
    for (Toolchain& toolchain : toolchains()) {
      std::string marker = marker_of(draft_.user(), toolchain);
      if (marker.empty()) continue;
      const std::size_t paragraph = draft_.paragraph(sformat("{}, for {}.", toolchain.name(), marker));
      draft_.use(paragraph, toolchain.module);
      used_.push_back({std::move(toolchain), std::move(marker), paragraph});
    }
  }

  void add_agent(const Agent& agent) {
    allow_installs(draft_, agent_paragraph_, {agent.command.front()}, {});
    allow_linked_settings(agent);
    found_.push_back(sformat("{}: {}", agent.title, whereabouts(agent.command.front())));
    for (const AgentFile& file : settings_files(draft_.user(), agent)) {
      if (const auto fault = syntax_error_in(draft_.user(), file.path))
        found_.push_back("  not looked at: " + *fault);
    }
    for (const Api& api : agent.apis(draft_.user())) add_api(api);
  }

  void add_toolchains() {
    for (Used& used : used_) {
      allow_installs(draft_, used.paragraph, used.toolchain.programs, used.toolchain.homes);
      find_registries(used);
    }
    for (const Used& used : used_) add_registries(used);
  }

  [[nodiscard]] const std::vector<std::string>& found() const { return found_; }

 private:
  struct Used {
    Toolchain toolchain;
    std::string marker;
    std::size_t paragraph;
    std::vector<std::string> origins{};
    /// The files and variables that name a registry, and that the tool will not see.
    std::vector<std::string> lost{};
  };

  std::string whereabouts(const std::string& program) {
    const std::string path = find_on_path(draft_.user(), program);
    return path.empty() ? sformat("`{}` is not on PATH", program) : draft_.user().shown(path);
  }

  /// Lets the agent find its settings, which are often links into a repository of dotfiles, or moved by a
  /// variable.
  void allow_linked_settings(const Agent& agent) {
    for (const AgentFile& file : settings_files(draft_.user(), agent)) {
      const Environment inside = draft_.environment();
      const User user = draft_.user();
      if (user.effective.covered_by(user.effective.policy().personal)
              .contains(user.files.real_path("/", file.path)))
        continue;
      for (const std::string& statement : statements_to_find(user, file, inside))
        draft_.add(agent_paragraph_, statement, "its settings");
    }
  }

  void add_api(const Api& api) {
    const std::vector<std::string> origins = origins_of(api.urls);
    if (origins.empty()) {
      found_.emplace_back("  the address of its API is not one that a policy can name; add it by hand");
      return;
    }
    draft_.connect(agent_paragraph_, origins, true);
    std::string said = "  API " + join(origins, ", ");
    const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (api.key.empty() || !std::ranges::all_of(api.key, is_of_name)) {
      said += ", with no variable for a key";
    } else if (!std::ranges::all_of(origins, can_carry_key)) {
      said += sformat("; {} is withheld, since dshc sends a key only over https", api.key);
    } else {
      std::vector<std::string> items;
      std::ranges::transform(origins, std::back_inserter(items), policy_string);
      draft_.add(agent_paragraph_, sformat("credential {} for {}", api.key, join(items, ", ")),
                 "used, but never seen");
      said += sformat(", with the key in {}{}", api.key,
                      draft_.user().variable(api.key).empty() ? ", which you have yet to set" : "");
    }
    found_.push_back(said);
  }

  /// Runs a tool to have it print its registries. Returns none if it is not installed.
  std::vector<std::string> ask(const RegistryQuery& query) {
    const Host& host = draft_.context().host;
    std::vector<std::string> command = query.command;
    const std::string program = find_on_path(draft_.user(), command.front());
    if (program.empty()) return {};
    command.front() = draft_.user().files.spelled(program);
    if (!query.assignment.empty() && host.os() != Os::kWindows)
      command.insert(command.begin(), {"/usr/bin/env", query.assignment});
    const ProgramResult result = host.run_program(command, "/");
    return addresses_in(query.is_in_errors ? result.errors : result.output, query);
  }

  /// Carries a hidden setting into the sandbox if a variable can, and else says what the user can do.
  void carry(const RegistrySetting& setting, Used& used) {
    const User user = draft_.user();
    if (!setting.is_hidden || (!setting.moved_to.empty() && user.effective.os() == Os::kLinux)) return;
    const std::string source = setting.file.empty() ? setting.variable : user.shown(setting.file);
    if (const std::string statement = carrying_statement(user.effective.policy(), setting);
        !statement.empty())
      return draft_.add(used.paragraph, statement, sformat("from {}, which the sandbox hides", source));
    if (std::ranges::count(used.lost, source) != 0) return;
    used.lost.push_back(source);
    const std::vector<std::string> statements = revealing_statements(user, setting);
    draft_.remark(
        used.paragraph,
        sformat("The sandbox hides {}, which names a registry. Name that in the project's own settings{}",
                source, statements.empty() ? "." : ","));
    if (!statements.empty())
      draft_.remark(used.paragraph,
                    "or if nobody who uses this policy has a password in that file, let it be read:");
    for (const std::string& statement : statements) draft_.remark(used.paragraph, statement);
  }

  void find_registries(Used& used) {
    std::vector<std::string> urls;
    bool is_default_used = true;
    for (const RegistrySetting& setting :
         registry_settings(draft_.user(), used.toolchain, draft_.environment())) {
      urls.push_back(setting.url);
      carry(setting, used);
      is_default_used &= !setting.replaces_default();
    }
    if (is_default_used) {
      for (const RegistryQuery& query : used.toolchain.queries)
        std::ranges::move(ask(query), std::back_inserter(urls));
    }
    used.origins = origins_of(urls);
  }

  void add_registries(const Used& used) {
    const Toolchain& toolchain = used.toolchain;
    // If a tool of this ecosystem cannot see a setting, no registry is opened. The tool could otherwise fetch
    // a public package that has the name of a private one.
    const bool is_allowed = opens_hosts_ && std::ranges::none_of(used_, [&](const Used& other) {
                              return other.toolchain.ecosystem == toolchain.ecosystem && !other.lost.empty();
                            });
    draft_.connect(used.paragraph, used.origins, is_allowed);
    found_.push_back(sformat("{}, for {}: {}", toolchain.name(), used.marker, whereabouts(toolchain.name())));
    for (const std::string& source : used.lost)
      found_.push_back(sformat("  {} names a registry and stays hidden; the policy says what to do", source));
    found_.push_back(used.origins.empty() ? "  no registry; name any that it needs with `allow connect`"
                                          : sformat("  registry {}{}", join(used.origins, ", "),
                                                    is_allowed ? "" : ", left as a comment"));
  }

  Draft& draft_;
  bool opens_hosts_;
  std::size_t agent_paragraph_ = 0;
  std::vector<Used> used_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> survey(Draft& draft, const std::optional<Agent>& agent) {
  Survey survey(draft, agent.has_value());
  survey.add_modules(agent);
  if (agent) survey.add_agent(*agent);
  survey.add_toolchains();
  return survey.found();
}

}  // namespace dshc::driver
