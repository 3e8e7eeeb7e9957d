#include "compiler/items/path_pattern.hpp"

#include <algorithm>

#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// The 52 letters must come first, because has_drive_letter() recognises a letter by its index.
constexpr std::string_view kWordCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

bool has_drive_letter(std::string_view text) {
  return text.size() >= 2 && text[1] == ':' && kWordCharacters.find(text[0]) < 52;
}

/// Replaces each backslash with a slash, except inside bracket expressions.
std::string with_slashes(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[') at = bracket_end(text, at);
    if (text[at] == '\\') text[at] = '/';
  }
  return text;
}

/// Throws BadItem if `text` contains `%NAME%`, which looks like a Windows variable but would not be expanded.
void refuse_windows_variable(std::string_view text) {
  for (std::size_t open = text.find('%'); open != std::string_view::npos; open = text.find('%', open + 1)) {
    const std::size_t close = text.find('%', open + 1);
    if (close == std::string_view::npos) return;
    const std::string name = upper_case(text.substr(open + 1, close - open - 1));
    if (!is_parameter_name(name.substr(0, name.find('(')))) continue;
    std::string help = sformat("declare `param {0} from env` and write `${0}`; a literal `%` is `[%]`", name);
    if (name == "USERPROFILE" || name == "HOME") help = "write `~`";
    if (name == "TEMP" || name == "TMP") help = "write `$TMPDIR`";
    throw BadItem{sformat("`{}` is not expanded", text.substr(open, close - open + 1)), help};
  }
}

/// Throws BadItem for forms of path that the language does not support, such as UNC paths and URLs.
void refuse_foreign_forms(std::string_view text, bool windows_only) {
  if (text.empty()) throw BadItem{"a path cannot be empty", "write \".\" for the workspace, or `none`"};
  if (text.starts_with("\\\\") || (windows_only && text.starts_with("//"))) {
    throw BadItem{"UNC and device paths cannot be confined", "write a path on a drive, such as \"C:/work\""};
  }
  if (text.starts_with(' ') || text.ends_with(' ')) {
    throw BadItem{"this path starts or ends with a space", "delete it, or write `[ ]` if the name has it"};
  }
  if (has_drive_letter(text) && !starts_with_drive(text)) {
    throw BadItem{"a drive needs a slash after it",
                  sformat("write `{}/{}`", text.substr(0, 2), text.substr(2))};
  }
  if (const std::size_t scheme = text.find("://"); scheme > 1 && scheme < text.find('/')) {
    throw BadItem{"this is a URL, not a path",
                  "write a path here; endpoints belong to `connect` and `listen`"};
  }
  refuse_windows_variable(text);
}

/// Removes the leading drive, `~` or parameter from `rest`, and returns a pattern that starts there. A
/// relative path starts at the workspace.
PathPattern parse_root(std::string_view& rest) {
  PathPattern pattern;
  if (starts_with_drive(rest)) {
    pattern.has_drive = true;
    pattern.segments.push_back(Segment::literal(upper_case(rest.substr(0, 2))));
    rest.remove_prefix(2);
  } else if (rest.starts_with('~')) {
    pattern.parameter = "HOME";
    rest.remove_prefix(1);
    if (!rest.empty() && rest[0] != '/' && rest[0] != '\\') {
      throw BadItem{
          "`~user` is not expanded",
          "write `~/` for the home directory, or the full path; a name that starts with `~` is `./~name`"};
    }
  } else if (rest.starts_with('$')) {
    const ParameterUse use = parse_parameter_use(rest);
    pattern.parameter = use.name;
    rest.remove_prefix(use.length);
    if (!rest.empty() && rest[0] != '/' && rest[0] != '\\') {
      throw BadItem{sformat("`${}` is a directory, so a `/` must follow it", use.name),
                    sformat("write `${}/{}`", use.name, abbreviated(rest))};
    }
  } else if (!rest.starts_with('/')) {
    pattern.parameter = "WORKSPACE";
    pattern.relative = true;
  }
  return pattern;
}

PathPattern parse_alternative(std::string text, bool windows_only) {
  refuse_foreign_forms(text, windows_only);
  if (windows_only || starts_with_drive(text)) text = with_slashes(std::move(text));
  std::string_view rest = text;
  PathPattern pattern = parse_root(rest);
  pattern.segments.reserve(1 + static_cast<std::size_t>(std::ranges::count(rest, '/')));
  for (const std::string_view component : components_of(rest)) {
    Segment segment = component == "**" ? Segment::deep() : parse_glob(component);
    if (segment.is_literal() && segment.text() == "..") {
      throw BadItem{"`..` means different things once links are involved",
                    "write the path from `/`, `~` or a parameter"};
    }
    if (!segment.is_literal() || segment.text() != ".") pattern.segments.push_back(std::move(segment));
  }
  // A path item covers everything beneath its matches anyway, so a final `**` adds nothing.
  while (!pattern.segments.empty() && pattern.segments.back().is_deep()) pattern.segments.pop_back();
  return pattern;
}

}  // namespace

bool starts_with_drive(std::string_view text) {
  return has_drive_letter(text) && (text.size() == 2 || text[2] == '/' || text[2] == '\\');
}

bool is_parameter_name(std::string_view text) {
  const auto upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  return !text.empty() && upper(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return upper(c) || (c >= '0' && c <= '9') || c == '_'; });
}

ParameterUse parse_parameter_use(std::string_view text) {
  const bool braced = text.starts_with("${");
  const std::size_t begin = braced ? 2 : 1;
  const std::size_t end = std::min(text.find_first_not_of(kWordCharacters, begin), text.size());
  if (end == begin || (braced && !text.substr(end).starts_with('}'))) {
    throw BadItem{"`$` must start a parameter", "write `$NAME` or `${NAME}`; a literal `$` is `[$]`"};
  }
  return {std::string(text.substr(begin, end - begin)), braced ? end + 1 : end};
}

std::vector<PathPattern> parse_path_pattern(std::string_view text, bool windows_only) {
  std::vector<std::string> alternatives = expand_braces(text);
  std::vector<PathPattern> patterns;
  patterns.reserve(alternatives.size());
  for (std::string& alternative : alternatives)
    patterns.push_back(parse_alternative(std::move(alternative), windows_only));
  return patterns;
}

}  // namespace dshc
