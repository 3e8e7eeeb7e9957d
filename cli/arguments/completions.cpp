// The completion scripts for bash, zsh and fish.
#include "cli/arguments/manual.hpp"
#include "compiler/policy/catalogue.hpp"
#include "driver/authoring/init.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/target.hpp"

namespace dshc::cli {
namespace {

using Words = std::vector<std::string>;

/// The values to offer for an option; none if it takes a file or free text.
Words option_values(const CommandHelp& command, const OptionHelp& option) {
  if (option.value == "SYSTEM") return system_names();
  Words words;
  if (command.name == "compile" && option.value == "F") {
    for (const Target& target : targets()) {
      for (const std::string& format : target.formats) add_once(words, format);
    }
  } else if (option.value == "TARGET" && (command.name == "compile" || command.name == "check")) {
    for (const Target& target : targets()) words.emplace_back(target.name());
  } else if (option.value == "F" || option.value == "TARGET" || option.value == "TOOL") {
    // The help of these options starts with their values, as in "text, json or sarif", up to any semicolon.
    for (std::string word : split(option.summary.substr(0, option.summary.find(';')), ' ')) {
      std::erase(word, ',');
      if (word != "or") words.push_back(word);
    }
  }
  return words;
}

Words operand_values(const CommandHelp& command) {
  Words words;
  if (command.name == "completions") return {"bash", "zsh", "fish"};
  if (command.name == "init") return driver::preset_names();
  if (command.name == "checks") {
    for (const CodeInfo& code : catalogue()) words.emplace_back(code.name);
  }
  return words;
}

std::string for_bash(const std::vector<CommandHelp>& commands) {
  Words names;
  std::string values;
  std::string others;
  for (const CommandHelp& command : commands) {
    names.push_back(command.name);
    Words options;
    for (const OptionHelp& option : command.options) {
      options.insert(options.end(), option.names.begin(), option.names.end());
      if (option.value.empty()) continue;
      values +=
          sformat("      {0}:{1}) words='{2}' ;;\n", command.name,
                  join(option.names, " | " + command.name + ":"), join(option_values(command, option), " "));
    }
    others += sformat("      {}:*:-*) words='{}' ;;\n", command.name, join(options, " "));
    if (const Words words = operand_values(command); !words.empty())
      others += sformat("      {}:*) words='{}' ;;\n", command.name, join(words, " "));
  }
  return sformat(R"(# shellcheck shell=bash
_dshc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=none
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  else
    case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}    esac
    [[ $words != none ]] || case ${{COMP_WORDS[1]}}::$word in
{}      *) words= ;;
    esac
  fi
  # shellcheck disable=SC2207 # plain words, and bash 3 has no mapfile
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _dshc dshc
)",
                 join(names, " "), values, others);
}

std::string for_zsh(const std::vector<CommandHelp>& commands) {
  const auto action = [](const Words& words) {
    return words.empty() ? "_files" : "(" + join(words, " ") + ")";
  };
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += sformat("    {}\n", shell_word(command.name + ":" + command.summary));
    cases += sformat("  {}) _arguments -S \\\n", command.name);
    for (const OptionHelp& option : command.options) {
      const std::string value =
          option.value.empty() ? "" : sformat(":{}:{}", option.value, action(option_values(command, option)));
      for (const std::string& name : option.names)
        cases += sformat("    {} \\\n", shell_word(sformat("*{}[{}]{}", name, option.summary, value)));
    }
    cases += sformat("    {} ;;\n", shell_word("*:argument:" + action(operand_values(command))));
  }
  return sformat(
      "#compdef dshc\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n{}  )\n  _describe command "
      "subcommands\n  return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      names, cases);
}

std::string for_fish(const std::vector<CommandHelp>& commands) {
  std::string text;
  for (const CommandHelp& command : commands) {
    text += sformat("complete -c dshc -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                    shell_word(command.summary));
    const std::string within = sformat("complete -c dshc -n '__fish_seen_subcommand_from {}'", command.name);
    if (const Words words = operand_values(command); !words.empty())
      text += sformat("{} -f -a '{}'\n", within, join(words, " "));
    for (const OptionHelp& option : command.options) {
      text += within;
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      const Words words = option_values(command, option);
      text += sformat("{} -d {}\n",
                      !words.empty()         ? " -x -a '" + join(words, " ") + "'"
                      : option.value.empty() ? ""
                                             : " -r",
                      shell_word(option.summary));
    }
  }
  return text;
}

}  // namespace

std::string completions(const std::string& shell, const std::vector<CommandHelp>& commands) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return for_zsh(commands);
  if (shell == "fish") return for_fish(commands);
  throw Failure(sformat("unknown shell `{}`", abbreviated(shell)),
                suggestion(shell, {"bash", "zsh", "fish"}));
}

}  // namespace dshc::cli
