// The conversion has two steps. First the regular expression is expanded into alternatives without groups,
// each a glob in which a marker character stands for `.*`. Then each marker is replaced with wildcards. A
// `.*` can match across slashes and a glob's `*` cannot, so one marker may need several globs.
//
// A repeated class has a marker too. `a[0-9]*b` becomes `a*b` except `a*[!0-9]*b`, which never matches too
// much, and is exact if a path can be divided among the wildcards in only one way.
#include "compiler/import/sbpl/globs.hpp"

#include <algorithm>

#include "compiler/items/glob.hpp"
#include "grammar/support/error.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::sbpl {
namespace {

using Globs = std::vector<std::string>;

/// The markers for `.*`, `^` and `$`. Expander refuses control characters as literals.
constexpr char kAnything = '\1';
constexpr char kStart = '\2';
constexpr char kFinish = '\3';
/// The marker for any number of whole components, each after a slash.
constexpr char kComponents = '\4';
/// The marker of the first repeated class. The others follow it.
constexpr char kFirstRun = '\x10';
constexpr std::size_t kMostRuns = 16;
/// What dshc writes for one character that is not ASCII, in however many bytes or code points. It is the
/// last alternative of a group, whose `)` follows.
constexpr std::string_view kAnyNonAscii = "[a-zA-Z]?[^ -~]+)";
constexpr std::size_t kMostGlobs = 256;

/// Thrown for a regular expression that is malformed, or too large to bound closely.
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

/// Whether `c` is the marker of a run, which is a repeated class such as `[0-9]*`.
bool is_run(char c) { return c >= kFirstRun && c < ' '; }

/// The characters that `glob` matches, if it is one character or one bracket that is not negated.
std::optional<std::vector<CharRange>> members_of(const std::string& glob) {
  const std::u32string characters = decode(glob);
  if (characters.size() == 1 && characters[0] >= ' ' && glob != "/" && glob != "*" && glob != "?")
    return {{{characters[0], characters[0]}}};
  if (!glob.starts_with('[') || glob.starts_with("[!") || bracket_end(glob, 0) != glob.size() - 1)
    return std::nullopt;
  const Segment segment = parse_glob(glob);
  if (!segment.is_literal()) return segment.pieces().front().ranges;
  const char32_t only = decode(segment.text()).front();
  return {{{only, only}}};
}

/// A recursive-descent parser that expands a regular expression into globs with markers. Throws NoGlob.
class Expander {
 public:
  /// `folding` says which spellings the subjects do not tell apart.
  Expander(const std::string& regex, Folding folding, bool is_wide)
      : text_(regex), folding_(folding), is_wide_(is_wide) {}

  Globs run() {
    Globs all = alternatives(0);
    if (at_ != text_.size()) throw NoGlob{};
    return all;
  }

  [[nodiscard]] bool is_exact() const { return is_exact_; }
  /// The glob for one character that is not in the class of the marker `run`.
  [[nodiscard]] const std::string& outside(char run) const {
    return complements_.at(static_cast<std::size_t>(run - kFirstRun));
  }

 private:
  /// Approximates a part of the expression that no globs can express: by `wide` if the result may match too
  /// much, and otherwise by `narrow`. Marks the result as inexact.
  Globs bounded(Globs narrow = {}, Globs wide = {{kAnything}}) {
    is_exact_ = false;
    return std::move(is_wide_ ? wide : narrow);
  }

  bool take(char c) { return at_ < text_.size() && text_[at_] == c && ++at_ != 0; }

  Globs alternatives(unsigned depth) {
    if (depth > 16) throw NoGlob{};
    Globs all;
    bool any_non_ascii = false;
    do {
      if (depth > 0 && std::string_view(text_).substr(at_).starts_with(kAnyNonAscii)) {
        at_ += kAnyNonAscii.size() - 1;
        any_non_ascii = true;
        break;
      }
      Globs branch{""};
      while (at_ < text_.size() && text_[at_] != '|' && text_[at_] != ')') {
        const Globs next = repeated(atom(depth));
        branch = product(branch, branch.size() * next.size() > kMostGlobs ? bounded() : next);
      }
      all.insert(all.end(), branch.begin(), branch.end());
      if (all.size() > kMostGlobs) all = bounded();
    } while (take('|'));
    return depth == 0 || all.empty() ? all : as_one_bracket(all, any_non_ascii);
  }

  /// If each alternative is one character or bracket, a single glob for them all. Else the alternatives.
  [[nodiscard]] Globs as_one_bracket(const Globs& alternatives, bool any_non_ascii) const {
    Piece bracket{Piece::Kind::kBracket};
    for (const std::string& glob : alternatives) {
      // Fold a literal, so that a letter and its combining accent become one character. Do not fold a
      // bracket, since that would change its ranges.
      const auto ranges = members_of(glob.starts_with('[') ? glob : fold(glob, folding_));
      if (!ranges) return any_non_ascii ? throw NoGlob{} : alternatives;
      for (const CharRange range : *ranges) add_once(bracket.ranges, range);
    }
    if (!any_non_ascii) return {spelling_of(bracket)};
    Piece others{Piece::Kind::kBracket, 0, true};
    const Piece folded = Segment::glob({bracket}).folded(folding_).pieces().front();
    for (char32_t c = ' '; c <= '~'; ++c) {
      if (c != '/' && !folded.accepts(folding_ == Folding::kNone ? c : fold_case(c)))
        others.ranges.push_back({c, c});
    }
    return {spelling_of(others)};
  }

  /// The glob for a bracket. One that lists a single character, in whatever cases, becomes that character.
  [[nodiscard]] std::string spelling_of(const Piece& bracket) const {
    const auto is_first_member = [&](CharRange range) {
      return range.first == range.last &&
             fold(encode(range.first), folding_) == fold(encode(bracket.ranges[0].first), folding_);
    };
    if (!bracket.negated && std::ranges::all_of(bracket.ranges, is_first_member))
      return Segment::literal(encode(bracket.ranges[0].first)).spelling();
    return Segment::glob({bracket}).spelling();
  }

  /// Parses one character, bracket expression or parenthesised group.
  Globs atom(unsigned depth) {
    char c = text_[at_++];
    if (c == '(') {
      Globs group = alternatives(depth + 1);
      return take(')') ? group : throw NoGlob{};
    }
    if (c == '[') return bracket();
    if (c == '.') return {"?", "/"};
    if (c == '^' || c == '$') return {std::string(1, c == '^' ? kStart : kFinish)};
    if (static_cast<unsigned char>(c) >= 0x80) return {encode(decode(text_, --at_))};
    if (c == '\\' && at_ < text_.size() && std::ispunct(static_cast<unsigned char>(text_[at_])) != 0) {
      c = text_[at_++];
    } else if (c == '\\' && at_ < text_.size()) {
      // It is not known whether Seatbelt supports classes such as `\d`, so approximate.
      return bounded({}, std::string_view("dws").find(text_[at_++]) != std::string_view::npos
                             ? Globs{"?"}
                             : Globs{{kAnything}});
    } else if (std::string_view("\\*+?{").find(c) != std::string_view::npos ||
               static_cast<unsigned char>(c) < ' ') {
      throw NoGlob{};
    }
    return {glob_escaped(c, "*?[{}$\\")};
  }

  /// Parses a bracket expression whose `[` has been consumed.
  Globs bracket() {
    const bool negated = take('^');
    std::size_t end = text_.find(']', at_ + 1);
    while (end != std::string::npos && text_[end - 1] == ':' && text_.find("[:", at_) < end)
      end = text_.find(']', end + 1);
    if (end == std::string::npos) throw NoGlob{};
    std::string written = text_.substr(at_, end - at_);
    at_ = end + 1;
    // It is not known whether Seatbelt supports named classes such as `[:alpha:]`, nor whether a backslash in
    // a bracket is an escape or a member, so approximate.
    if (written.find("\\.") != std::string::npos) {
      is_exact_ = false;
      written = replaced(written, "\\.", is_wide_ != negated ? ".\1" : ".");
    }
    if (written.ends_with('\\')) throw NoGlob{};
    if (written.find_first_of("[\\") != std::string::npos) return bounded({}, {"?", "/"});
    const std::u32string members = decode(replaced(written, "\1", "\\"));
    Piece piece{Piece::Kind::kBracket, 0, negated};
    for (std::size_t i = 0; i < members.size(); ++i) {
      const bool is_range = i + 2 < members.size() && members[i + 1] == '-';
      piece.ranges.push_back({members[i], members[is_range ? i + 2 : i]});
      if (members[i] < ' ' || piece.ranges.back().last < members[i]) throw NoGlob{};
      if (is_range) i += 2;
    }
    // A glob's bracket never matches a slash.
    const bool has_slash = piece.accepts('/');
    std::erase(piece.ranges, CharRange{'/', '/'});
    if (!negated && piece.ranges.empty()) return {"/"};
    return has_slash ? Globs{spelling_of(piece), "/"} : Globs{spelling_of(piece)};
  }

  /// The marker for any number of what `glob` matches, if that is one character of a name.
  std::optional<std::string> run_of(const std::string& glob) {
    Piece others{Piece::Kind::kBracket, 0, true};
    if (const auto members = members_of(glob)) {
      others.ranges = *members;
    } else if (glob.starts_with("[!") && bracket_end(glob, 0) == glob.size() - 1) {
      others = parse_glob(glob).pieces().front();
      others.negated = false;
    }
    if (others.ranges.empty() || complements_.size() == kMostRuns) return std::nullopt;
    complements_.push_back(spelling_of(others));
    return std::string(1, static_cast<char>(kFirstRun + complements_.size() - 1));
  }

  /// Applies a following `?`, `*`, `+` or `{n}` to the atom `one`. Globs can repeat `.`, a class, and a whole
  /// path component, as in `(/[^/]+)*`.
  Globs repeated(Globs one) {
    // Sources disagree on whether Seatbelt supports `{n}`, so approximate.
    if (take('{')) {
      at_ = std::min(text_.find('}', at_), text_.size() - 1) + 1;
      return bounded();
    }
    if (take('?')) one.emplace_back();
    const bool star = take('*');
    if (!star && !take('+')) return one;
    const std::string any(1, kAnything);
    if (one == Globs{"?", "/"}) return {star ? any : "?" + any};
    if (one == Globs{"?"}) return {star ? "*" : "?*"};
    if (one == Globs{"/"}) return star ? Globs{"", "/"} : one;
    const Globs first = star ? Globs{""} : one;
    if (one == Globs{"/?*"}) return product(first, {std::string(1, kComponents)});
    if (one == Globs{"/*"}) return product(first, {"", "/" + any});
    if (one == Globs{"?*/"} || one == Globs{"*/"}) return product(first, {"", any + "/"});
    const bool is_class = one.size() == 1 || (one.size() == 2 && one[1] == "/");
    if (const auto run = is_class ? run_of(one[0]) : std::nullopt) {
      const Globs within_name = product(first, {*run});
      return one.size() == 1 ? within_name : bounded(within_name, product(first, {any}));
    }
    if (star) one.emplace_back();
    return bounded(one, product(first, {any}));
  }

  const std::string& text_;
  Folding folding_;
  bool is_wide_;
  bool is_exact_ = true;
  Globs complements_;
  std::size_t at_ = 0;
};

/// Replaces `from` until none is left. Unlike replaced(), this also replaces occurrences that an earlier
/// replacement has formed.
void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos;) text.replace(at, from.size(), to);
}

/// Replaces each kComponents marker. Before a slash it is `/**`. Elsewhere it matches nothing, or some
/// components, the last of which runs on into what follows.
Globs without_components(const Globs& globs) {
  Globs all;
  for (std::string glob : globs) {
    replace_all(glob, {kComponents, '/'}, "/**/");
    Globs expanded{""};
    const Globs parts = split(glob, kComponents);
    for (const std::string& part : parts) {
      const std::string some = part.empty() || part[0] == kFinish ? std::string{'/', kAnything} : "/**/?*";
      expanded = product(expanded, &part == parts.data() ? Globs{part} : Globs{part, some + part});
    }
    all.insert(all.end(), expanded.begin(), expanded.end());
  }
  return all;
}

/// Joins each exact glob and the glob for all that lies beneath its matches, if both are there.
Globs with_trees_joined(Globs globs) {
  for (std::string& glob : globs) {
    if (!glob.ends_with('\n')) continue;
    const auto beneath = std::ranges::find(globs, glob.substr(0, glob.size() - 1) + "/*");
    if (beneath == globs.end()) continue;
    beneath->clear();
    glob.pop_back();
  }
  std::erase(globs, "");
  return globs;
}

/// Replaces each `.*` marker in `glob` with wildcards. For example, `a.*b` becomes `a*b` and `a*/**/*b`.
Globs without_anything(std::string glob) {
  const std::string any(1, kAnything);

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

/// Drops each repetition beside a `.*`, where it adds nothing.
std::string without_idle_repeats(const std::string& glob) {
  const auto repeats = [](char c) { return is_run(c) || c == '*' || c == kAnything; };
  std::string result;
  for (const char c : glob) {
    while (c == kAnything && !result.empty() && repeats(result.back())) result.pop_back();
    if (!repeats(c) || !result.ends_with(kAnything)) result += c;
  }
  return result;
}

/// Whether a path can be divided in only one way among the repeated classes of `glob`.
bool has_unambiguous_runs(const std::string& glob) {
  bool is_floating = false;
  for (const std::string& name : split(glob, '/')) {
    const auto runs = std::ranges::count_if(name, is_run);
    if (runs != 0 && (is_floating || runs + std::ranges::count(name, '*') > 1)) return false;
    is_floating |= name == "**";
  }
  return true;
}

/// Returns `glob` with a star for each repeated class. If `stray` is the offset of one such class, that one
/// becomes `*`, `outside`, `*`. The result then matches the paths with a character there that is not in the
/// class.
std::string with_stars(const std::string& glob, std::size_t stray = std::string::npos,
                       const std::string& outside = "") {
  std::string result;
  for (std::size_t at = 0; at < glob.size(); ++at) {
    const bool follows_run = at > 0 && is_run(glob[at - 1]);
    if (!is_run(glob[at]) && !(follows_run && glob[at] == '*')) result += glob[at];
    if (is_run(glob[at]) && !result.ends_with('*')) result += '*';
    if (at == stray) result += outside + '*';
  }
  return result;
}

GlobBound without_runs(const Globs& globs, const Expander& expander, bool is_wide) {
  GlobBound bound{{}, expander.is_exact()};
  for (const std::string& marked : globs) {
    Glob& glob = bound.globs.emplace_back(Glob{with_stars(marked)});
    const bool is_exact = has_unambiguous_runs(marked);
    bound.is_exact &= is_exact;
    const std::string tree = marked.substr(0, marked.find('\n'));
    for (std::size_t at = 0; at < tree.size() && (is_exact || !is_wide); ++at) {
      if (is_run(tree[at])) glob.excepts.push_back(with_stars(tree, at, expander.outside(tree[at])));
    }
  }
  return bound;
}

}  // namespace

GlobBound globs_of(const std::string& regex, bool names, bool is_wide) {
  Expander expander(regex, names ? Folding::kNone : Folding::kCaseAndForm, is_wide);
  Globs all;
  try {
    for (std::string glob : without_components(expander.run())) {
      if (glob.starts_with(kStart)) {
        glob.erase(0, 1);
      } else {
        glob.insert(0, 1, kAnything);
      }
      if (glob.ends_with(kFinish)) {
        glob.pop_back();
      } else {
        glob += kAnything;
      }
      glob = without_idle_repeats(glob);
      const bool open = glob.ends_with(kAnything);
      // Skip the alternatives that can match nothing: those with an anchor in the middle, names with a slash,
      // and paths that are not absolute and canonical.
      if (glob.find_first_of(std::string{kStart, kFinish}) != std::string::npos ||
          (names && glob.find('/') != std::string::npos))
        continue;
      if (!names && (glob.find("//") != std::string::npos || (glob.size() > 1 && glob.ends_with('/')) ||
                     (!glob.starts_with('/') && !glob.starts_with(kAnything))))
        continue;
      // No component is empty, so a star alone says as much.
      replace_all(glob, "/?*/", "/*/");
      if (glob.ends_with("/?*")) glob.erase(glob.size() - 2, 1);
      if (names) std::ranges::replace(glob, kAnything, '*');
      if (names) replace_all(glob, "**", "*");
      for (std::string each : names ? Globs{glob} : without_anything(glob))
        all.push_back(open || names ? each : each += '\n');
    }
  } catch (const NoGlob&) {
    return {is_wide ? std::vector<Glob>{{names ? "*" : "/"}} : std::vector<Glob>{}, false};
  }
  return without_runs(with_trees_joined(std::move(all)), expander, is_wide);
}

}  // namespace dshc::sbpl
