#include "targets/seatbelt/citations.hpp"

#include <array>

#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::seatbelt {
namespace {

/// Where the last component of a file's name starts. On Windows the name may have backslashes.
std::size_t start_of_base_name(const std::string& name) { return name.find_last_of("/\\") + 1; }

std::string file_of(const Policy& policy, const Source& source) {
  if (source.standard()) return source.name();
  const std::string& main = policy.source().name();
  const std::string directory = main.substr(0, start_of_base_name(main));
  const bool is_absolute = source.name().starts_with('/') || source.name().find(":/") == 1;
  const bool is_nearby = !policy.installed.contains(&source) &&
                         (directory.empty() ? !is_absolute : source.name().starts_with(directory));
  return source.name().substr(is_nearby ? directory.size() : start_of_base_name(source.name()));
}

/// `text` without its line breaks, its indentation and its lines of comment.
std::string unfolded(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string& line : split(text, '\n')) {
    const std::size_t start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line[start] != '#') lines.push_back(line.substr(start));
  }
  return join(lines, " ");
}

/// The ASCII letters and digits of `text`, with a dash for anything else, and starting with a letter.
std::string symbol_of(std::string_view text) {
  std::string symbol;
  for (const char32_t c : decode(text))
    symbol += c < 0x80 && std::isalnum(static_cast<int>(c)) != 0 ? static_cast<char>(c) : '-';
  return symbol.empty() || std::isalpha(static_cast<unsigned char>(symbol[0])) == 0 ? "the" + symbol : symbol;
}

}  // namespace

std::string place_of(const Policy& policy, const Span& span) {
  return printable(sformat("{}:{}", file_of(policy, *span.source), span.position().line));
}

std::string citation_of(const Policy& policy, const Span& statement) {
  std::string text = redacted(policy, unfolded(statement.text()));
  // The standard library's statements are long lists, which the filters below the comment repeat.
  const std::size_t most_characters = statement.standard() ? 40 : 200;
  std::size_t end = 0;
  for (std::size_t count = 0; count < most_characters && end < text.size(); ++count) decode(text, end);
  if (end < text.size()) text.replace(end, std::string::npos, "...");
  return place_of(policy, statement) + ": " + text;
}

std::string name_of_statement(const Span& statement) {
  const std::string file = statement.source->name().substr(start_of_base_name(statement.source->name()));
  return sformat("{}-line-{}", symbol_of(file.substr(0, file.find('.'))), statement.position().line);
}

std::string name_of_set(const Item& item, Domain domain) {
  constexpr std::array<std::string_view, 3> kStandard{"host-code", "host-code-of-system", "personal"};
  std::string name = symbol_of(item.mention.text());
  if (std::ranges::count(kStandard, name) != 0) return name;
  return name + (domain == Domain::kService ? "-services" : "-paths");
}

}  // namespace dshc::seatbelt
