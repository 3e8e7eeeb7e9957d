// The conversion has two steps. First the regular expression is expanded into alternatives without groups,
// each a glob in which a marker character stands for `.*`. Then each marker is replaced with wildcards. A
// `.*` can match across slashes and a glob's `*` cannot, so one marker may need several globs.
#include "compiler/import/sbpl/globs.hpp"

#include <algorithm>

#include "compiler/items/glob.hpp"
#include "grammar/support/error.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

using Globs = std::vector<std::string>;

/// The markers for `.*`, `^` and `$`. Expander refuses control characters as literals.
constexpr char kAnything = '\1';
constexpr char kStart = '\2';
constexpr char kFinish = '\3';
constexpr std::size_t kMostGlobs = 256;

/// Thrown to stop translating a regular expression that no globs can express.
struct NoGlob : Error {
  NoGlob() : Error("no globs match what the regular expression does") {}
};

/// Every concatenation of a glob from `left` with a glob from `right`.
Globs product(const Globs& left, const Globs& right) {
  if (left.size() * right.size() > kMostGlobs) throw NoGlob{};
  Globs all;
  for (const std::string& a : left) {
    for (const std::string& b : right) all.push_back(a + b);
  }
  return all;
}

/// A recursive-descent parser that expands a regular expression into globs with markers. Throws NoGlob.
class Expander {
 public:
  explicit Expander(const std::string& regex) : text_(regex) {}

  Globs run() {
    Globs all = alternatives(0);
    if (at_ != text_.size()) throw NoGlob{};
    return all;
  }

 private:
  bool take(char c) { return at_ < text_.size() && text_[at_] == c && ++at_ != 0; }

  Globs alternatives(unsigned depth) {
    if (depth > 16) throw NoGlob{};
    Globs all;
    do {
      Globs branch{""};
      while (at_ < text_.size() && text_[at_] != '|' && text_[at_] != ')')
        branch = product(branch, repeated(atom(depth)));
      all.insert(all.end(), branch.begin(), branch.end());
    } while (take('|') && all.size() <= kMostGlobs);
    return all;
  }

  /// Parses one character, bracket expression or parenthesised group.
  Globs atom(unsigned depth) {
    char c = text_[at_++];
    if (c == '(') {
      Globs group = alternatives(depth + 1);
      return take(')') ? group : throw NoGlob{};
    }
    if (c == '[') return {bracket()};
    if (c == '.') return {"?", "/"};
    if (c == '^' || c == '$') return {std::string(1, c == '^' ? kStart : kFinish)};
    if (c == '\\' && at_ < text_.size() && std::ispunct(static_cast<unsigned char>(text_[at_])) != 0) {
      c = text_[at_++];
    } else if (std::string_view("\\*+?{").find(c) != std::string_view::npos ||
               static_cast<unsigned char>(c) < ' ') {
      throw NoGlob{};
    }
    return {glob_escaped(c, "*?[{}$\\")};
  }

  /// Parses a bracket expression whose `[` has been consumed.
  std::string bracket() {
    const bool negated = take('^');
    const std::size_t end = text_.find(']', at_ + 1);
    if (end == std::string::npos) throw NoGlob{};
    std::string members = text_.substr(at_, end - at_);
    at_ = end + 1;
    // A glob's bracket never matches a slash, so refuse a bracket that could: a negated one that does not
    // list the slash, or a plain one that does.
    if ((std::erase(members, '/') != 0) != negated || members.find_first_of("[\\!") != std::string::npos)
      throw NoGlob{};
    return members.empty() ? "?" : (negated ? "[!" : "[") + members + "]";
  }

  /// Applies a following `?`, `*` or `+` to the atom `one`. Only a few repetitions can be written as globs:
  /// those of `.` and of `[^/]`, and those of a whole path component, such as `(/[^/]+)*`.
  Globs repeated(Globs one) {
    if (take('?')) one.emplace_back();
    const bool star = take('*');
    if (!star && !take('+')) return one;
    const std::string any(1, kAnything);
    if (one == Globs{"?", "/"}) return {star ? any : "?" + any};
    if (one == Globs{"?"}) return {star ? "*" : "?*"};
    if (star && (one == Globs{"/?*"} || one == Globs{"/*"})) return {"", "/" + any};
    if (star && (one == Globs{"?*/"} || one == Globs{"*/"})) return {"", any + "/"};
    throw NoGlob{};
  }

  const std::string& text_;
  std::size_t at_ = 0;
};

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos;) text.replace(at, from.size(), to);
}

/// Replaces each `.*` marker in `glob` with wildcards. For example, `a.*b` becomes `a*b` and `a*/**/*b`.
Globs without_anything(std::string glob) {
  const std::string any(1, kAnything);
  for (const std::string& redundant : {any + any, any + "*", "*" + any}) replace_all(glob, redundant, any);
  if (glob.starts_with(any + "/")) glob.replace(0, 1, "/**");
  if (glob.starts_with(any)) glob.replace(0, 1, "/**/*");
  const Globs parts = split(glob, kAnything);
  Globs all{parts.front()};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const bool after_slash = parts[i - 1].ends_with('/');
    const bool last = i + 1 == parts.size() && parts[i].empty();
    // A final `.*` needs only `*`, because a pattern also covers everything beneath what it matches.
    all = product(product(all, last          ? Globs{"*"}
                               : after_slash ? Globs{"**/*"}
                                             : Globs{"*", "*/**/*"}),
                  {parts[i]});
  }
  return all;
}

}  // namespace

std::optional<Globs> globs_of(const std::string& regex, bool names) {
  Globs all;
  try {
    for (std::string glob : Expander(regex).run()) {
      if (glob.starts_with(kStart)) {
        glob.erase(0, 1);
      } else {
        glob.insert(0, 1, kAnything);
      }
      const bool open = !glob.ends_with(kFinish) || glob.ends_with(std::string{kAnything, kFinish});
      if (glob.ends_with(kFinish)) {
        glob.pop_back();
      } else {
        glob += kAnything;
      }
      // Skip the alternatives that can match nothing: those with an anchor in the middle, names with a slash,
      // and paths that are not absolute and canonical.
      if (glob.find_first_of(std::string{kStart, kFinish}) != std::string::npos ||
          (names && glob.find('/') != std::string::npos))
        continue;
      if (!names && (glob.find("//") != std::string::npos || (glob.size() > 1 && glob.ends_with('/')) ||
                     (!glob.starts_with('/') && !glob.starts_with(kAnything))))
        continue;
      if (names) std::ranges::replace(glob, kAnything, '*');
      for (std::string each : names ? Globs{glob} : without_anything(glob))
        all.push_back(open || names ? each : each += '\n');
    }
  } catch (const NoGlob&) {
    return std::nullopt;
  }
  return all;
}

}  // namespace dshc::sbpl
