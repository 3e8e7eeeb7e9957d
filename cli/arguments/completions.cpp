#include "cli/arguments/manual.hpp"
#include "compiler/policy/catalogue.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/target.hpp"

namespace dshc::cli {
namespace {

using Choices = std::vector<std::string>;

/// The words that an option takes; none for a file or free text.
Choices choices_of(const CommandHelp& command, const OptionHelp& option) {
  if (option.value == "SYSTEM") return system_names();
  Choices words;
  if (command.name == "compile" && option.value == "F") {
    for (const Target& target : targets())
      std::ranges::copy_if(target.formats, std::back_inserter(words),
                           [&](const std::string& format) { return std::ranges::count(words, format) == 0; });
  } else if (option.value == "TARGET" && (command.name == "compile" || command.name == "check")) {
    for (const Target& target : targets()) words.emplace_back(target.name);
  } else if (option.value == "F" || option.value == "TARGET" || option.value == "TOOL") {
    // The summary lists them, before any semicolon.
    for (std::string word : split(option.summary.substr(0, option.summary.find(';')), ' ')) {
      std::erase(word, ',');
      if (word != "or") words.push_back(word);
    }
  }
  return words;
}

Choices operand_choices(const CommandHelp& command) {
  Choices words;
  if (command.name == "completions") return {"bash", "zsh", "fish"};
  for (const Code& code : command.name == "checks" ? catalogue() : std::span<const Code>())
    words.emplace_back(code.name);
  for (const Module& module : command.name == "init" ? standard_modules() : std::span<const Module>()) {
    if (module.name.starts_with("preset/")) words.emplace_back(module.name.substr(module.name.find('/') + 1));
  }
  return words;
}

std::string for_bash(const std::vector<CommandHelp>& commands) {
  Choices names;
  std::string values;
  std::string others;
  for (const CommandHelp& command : commands) {
    names.push_back(command.name);
    Choices options;
    for (const OptionHelp& option : command.options) {
      options.insert(options.end(), option.names.begin(), option.names.end());
      if (option.value.empty()) continue;
      values +=
          sformat("      {0}:{1}) words='{2}' ;;\n", command.name,
                  join(option.names, " | " + command.name + ":"), join(choices_of(command, option), " "));
    }
    others += sformat("      {}:*:-*) words='{}' ;;\n", command.name, join(options, " "));
    if (const Choices words = operand_choices(command); !words.empty())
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
  const auto action = [](const Choices& words) {
    return words.empty() ? "_files" : "(" + join(words, " ") + ")";
  };
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += sformat("    {}\n", shell_word(command.name + ":" + command.summary));
    cases += sformat("  {}) _arguments -S \\\n", command.name);
    for (const OptionHelp& option : command.options) {
      const std::string value =
          option.value.empty() ? "" : sformat(":{}:{}", option.value, action(choices_of(command, option)));
      for (const std::string& name : option.names)
        cases += sformat("    {} \\\n", shell_word(sformat("*{}[{}]{}", name, option.summary, value)));
    }
    cases += sformat("    {} ;;\n", shell_word("*:argument:" + action(operand_choices(command))));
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
    if (const Choices words = operand_choices(command); !words.empty())
      text += sformat("{} -f -a '{}'\n", within, join(words, " "));
    for (const OptionHelp& option : command.options) {
      text += within;
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      const Choices words = choices_of(command, option);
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
