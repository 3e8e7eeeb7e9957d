#include "compiler/import/paths.hpp"

#include "compiler/host/path_text.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/limits.hpp"

namespace dshc::import {
namespace {

constexpr std::string_view kPlaceholderPrefix = "/\U0010FFFD";

/// Parses one component of a tool's glob. Rewrites `[^...]` as `[!...]`, and escapes the characters that are
/// special only in the policy language.
Segment glob_segment(const std::string& name) {
  std::string escaped;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t close = name[at] == '[' ? name.find(']', at + 2) : std::string::npos;
    if (close != std::string::npos) {
      escaped +=
          name[at + 1] == '^' ? "[!" + name.substr(at + 2, close - at - 1) : name.substr(at, close - at + 1);
      at = close;
    } else {
      escaped += glob_escaped(name[at], "[{}$\\");
    }
  }
  return parse_glob(escaped);
}

}  // namespace

std::string placeholder_for(const std::string& parameter) {
  return std::string(kPlaceholderPrefix) + parameter;
}

std::string root_of(const Pattern& pattern) {
  const std::string& base = pattern.base();
  return base.starts_with(kPlaceholderPrefix)
             ? base.substr(0, base.find('/', 1)).substr(kPlaceholderPrefix.size())
             : "";
}

std::string root_directory_of(const Pattern& pattern) {
  const std::string parameter = root_of(pattern);
  return parameter.empty() ? "" : placeholder_for(parameter);
}

Pattern pattern_of(const std::string& text) {
  const PathPattern path = parse_path_pattern(text == "any" ? "/" : text, false).front();
  return {path.parameter.empty() ? "" : placeholder_for(path.parameter), path.segments, Reach::kBeneath};
}

std::string text_of(const Pattern& pattern) {
  const std::string root = root_of(pattern);
  Segments segments = literal_segments(pattern.base().substr(root_directory_of(pattern).size()));
  segments.insert(segments.end(), pattern.tail().begin(), pattern.tail().end());
  std::string rest;
  for (const Segment& segment : segments) rest += "/" + segment.spelling();
  if (root.empty()) return rest.empty() ? "any" : rest;
  // A path in the workspace is written as a relative path, unless that would be read as the keyword `any`, as
  // starting at `~` or a drive, or as an invalid `%NAME%`.
  const bool plain = !rest.empty() && rest != "/any" && rest[1] != '~' && rest[1] != '%' &&
                     !starts_with_drive(rest.substr(1) + "/");
  if (root == "WORKSPACE" && plain) return rest.substr(1);
  return (root == "HOME" ? "~" : "$" + root) + rest;
}

Entry path_entry(const std::string& path, const Span& span, bool globs, const std::string& base) {
  if (path.empty() || path.size() > limits::kPatternBytes)
    throw BadDocument{span, "this path is empty, or longer than the limit for a pattern", "write another"};
  if (starts_with_drive(path))
    Draft::refuse(span, "this is a path on Windows, where the tool works differently");
  const bool in_home = path == "~" || path.starts_with("~/");
  const Pattern start = pattern_of(in_home ? "~" : path.starts_with('/') ? "/" : base);
  const std::string root = root_directory_of(start);
  Segments segments = literal_segments(start.base().substr(root.size()));
  try {
    for (const std::string_view part : components_of(std::string_view(path).substr(in_home ? 1 : 0))) {
      std::string name(part);
      if (name == ".." && (segments.empty() || !segments.back().is_literal()))
        throw BadDocument{span, "this path leads above its starting point, which a policy cannot say",
                          "write the whole path, or start it with `~`", Code::kUnsupportedSetting};
      if (name == "..") {
        segments.pop_back();
        continue;
      }
      // A component such as `**.pem` is read as `**/*.pem`.
      if (globs && name.starts_with("**")) segments.push_back(Segment::deep());
      if (globs && name == "**") continue;
      segments.push_back(globs ? glob_segment(name.substr(name.starts_with("**") ? 1 : 0))
                               : Segment::literal(name));
    }
    while (!segments.empty() && segments.back().is_deep()) segments.pop_back();
    Entry entry{text_of(Pattern(root, segments, Reach::kBeneath)), span};
    // Parse the text back, only to refuse an item that the policy language would reject.
    pattern_of(entry.text);
    return entry;
  } catch (const BadItem& bad) {
    Draft::refuse(span, bad.message());
  }
}

Entry project_path_entry(const Draft& draft, const std::string& path, const Span& span, bool globs,
                         const std::string& base) {
  const std::string plain = normalized(Os::kLinux, path);
  const bool leaves = base == "." && is_within(plain, "..");
  const auto project = leaves ? draft.files().project_directory(
                                    static_cast<std::size_t>(std::ranges::count(components_of(plain), "..")))
                              : std::nullopt;
  return path_entry(path, span, globs, project ? path_entry(*project, span, false).text : base);
}

Entry host_entry(const std::string& host, const Span& span) {
  try {
    parse_endpoint(host);
    return {host == "any" ? "any:*" : host, span};
  } catch (const BadItem& bad) {
    Draft::refuse(span, bad.message());
  }
}

bool lies_in(const Entry& inner, const Entry& outer) {
  // A fast path, since this is called for every pair of a file's paths: most pairs have the same first
  // component and then differ before any wildcard, so that neither can contain the other.
  spend(10 + inner.text.size() / 4);
  const auto [mine, theirs] = std::ranges::mismatch(inner.text, outer.text);
  const auto is_plain = [](char c) { return c != '*' && c != '?' && c != '['; };
  if (mine != inner.text.end() && theirs != outer.text.end() &&
      std::find(inner.text.begin(), mine, '/') != mine &&
      std::all_of(inner.text.begin(), mine + 1, is_plain) && is_plain(*theirs))
    return false;
  const Pattern small = pattern_of(inner.text);
  const Pattern large = pattern_of(outer.text);
  if (root_of(small) == root_of(large))
    return small.is_literal() ? large.matches(small.base_path()) : overlap(Set(small.exact()), Set(large));
  const auto names = components_of(large.base());
  if (root_of(small).empty() || !large.is_literal()) return false;
  if (root_of(large) == "HOME") return names.size() == 1 || (names.size() == 2 && !names[1].starts_with('.'));
  return root_of(large).empty() &&
         (names.size() <= 1 || (names.size() == 2 && (names[0] == "home" || names[0] == "Users")));
}

Entries lying_in(const Entries& entries, const Entry& outer, bool strictly) {
  Entries found;
  std::set<std::string_view> known;
  for (const Entry& entry : entries) {
    if ((!strictly || entry.text != outer.text) && lies_in(entry, outer) && known.insert(entry.text).second)
      found.push_back(entry);
  }
  return found;
}

}  // namespace dshc::import
