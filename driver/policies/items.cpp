#include "driver/policies/items.hpp"

#include <cctype>

#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {
namespace {

/// The parameter from whose directory to write `path`, or "".
std::string parameter_above(const BoundPolicy& bound, std::string_view path) {
  std::string nearest;
  std::size_t length = 1;
  const auto consider = [&](const std::string& name) {
    const auto& directory = bound.directory(name);
    if (!directory || directory->size() <= length || !is_within(path, *directory)) return;
    nearest = name;
    length = directory->size();
  };
  consider("WORKSPACE");
  if (!nearest.empty()) return nearest;
  consider("HOME");
  for (const auto& [name, parameter] : bound.policy().parameters) {
    if (parameter.in_path) consider(name);
  }
  return nearest;
}

/// `text` without what the language refuses as a likely mistake: `%NAME%`, and a space at the end.
std::string unmistakable(std::string text) {
  if (std::ranges::count(text, '%') > 1) text = replaced(text, "%", "[%]");
  return text.ends_with(' ') ? text.substr(0, text.size() - 1) + "[ ]" : text;
}

}  // namespace

std::string parameter_directory_above(const BoundPolicy& bound, std::string_view path) {
  const std::string parameter = parameter_above(bound, path);
  return parameter.empty() ? "" : bound.directory(parameter).value();
}

std::vector<Piece> pieces_for(std::string_view name) {
  std::vector<Piece> pieces;
  for (const char32_t character : decode(name)) {
    const bool can_be_written = !is_invisible(character) && !is_stray_byte(character);
    pieces.push_back(can_be_written ? Piece{Piece::Kind::kCharacter, character}
                                    : Piece{Piece::Kind::kBracket, 0, true, {{' ', '~'}}});
  }
  return pieces;
}

std::string item_for(const BoundPolicy& bound, const Pattern& pattern) {
  const std::string parameter = parameter_above(bound, pattern.base());
  if (parameter.empty()) return policy_string(unmistakable(bound.spell(pattern)));
  std::string rest;
  for (const Segment& name : literal_segments(pattern.base().substr(bound.directory(parameter)->size())))
    rest += "/" + name.spelling();
  for (const Segment& segment : pattern.tail()) rest += "/" + segment.spelling();
  // A path starts at the workspace anyway, unless it looks as if it started elsewhere.
  const auto first = static_cast<unsigned char>(rest.empty() ? '/' : rest[1]);
  const bool is_plain = parameter == "WORKSPACE" && rest.find(':') == std::string::npos &&
                        (std::isalnum(first) != 0 || first == '.' || first == '_');
  return policy_string(
      unmistakable(is_plain ? rest.substr(1) : (parameter == "HOME" ? "~" : "$" + parameter) + rest));
}

std::string item_for(const BoundPolicy& bound, const std::string& path) {
  const std::string start = parameter_directory_above(bound, path);
  Segments segments;
  for (const std::string_view name : components_of(std::string_view(path).substr(start.size())))
    segments.push_back(Segment::glob(pieces_for(name)));
  return item_for(bound, Pattern(start, segments, Reach::kBeneath));
}

}  // namespace dshc::driver
