#include "compiler/permissions/shell_line.hpp"

#include <utility>

namespace dshc::permissions {

std::vector<std::vector<std::string>> commands_in(std::string_view line) {
  const auto is_one_of = [](char c, std::string_view set) { return set.find(c) != std::string_view::npos; };
  std::vector<std::vector<std::string>> commands(1);
  bool is_in_word = false;
  const auto word = [&]() -> std::string& {
    return std::exchange(is_in_word, true) ? commands.back().back() : commands.back().emplace_back();
  };
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '\\' && quote != '\'' && at + 1 < line.size()) {
      word() += line[++at];
    } else if (quote != '\0' ? c == quote : is_one_of(c, "'\"")) {
      word();
      quote = quote != '\0' ? '\0' : c;
    } else if (quote != '\0' || !is_one_of(c, " \t\n;|&()<>")) {
      word() += c;
    } else {
      is_in_word = false;
      const bool duplicates_stream = c == '&' && at > 0 && is_one_of(line[at - 1], "<>");
      if (is_one_of(c, "<>")) commands.back().emplace_back(1, c);
      if (!is_one_of(c, " \t<>") && !duplicates_stream) commands.emplace_back();
    }
  }
  std::erase_if(commands, [](const auto& words) { return words.empty(); });
  return commands;
}

}  // namespace dshc::permissions
