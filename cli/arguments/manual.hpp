// The man page and the shells' completions, made from the command line's own description.
#pragma once

#include <string>
#include <vector>

namespace dshc::cli {

struct OptionHelp {
  /// With their dashes.
  std::vector<std::string> names;
  /// `FILE`, `N` and the like; empty for a flag.
  std::string value;
  std::string summary;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string operands;
  std::vector<OptionHelp> options;
  std::vector<std::string> examples;
};

std::string man_page(const std::vector<CommandHelp>& commands);

/// Throws Failure for an unknown shell.
std::string completions(const std::string& shell, const std::vector<CommandHelp>& commands);

}  // namespace dshc::cli
