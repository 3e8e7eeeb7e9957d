// Breadth-first search over the product of character-level automata.
//
// Each pattern is compiled to a nondeterministic automaton whose states are positions in a list of
// instructions. A search state holds one position for each `in` pattern, because a single accepting run shows
// that a pattern matches. It holds the set of all positions that the `out` patterns can be in (the subset
// construction), because every run of those patterns must fail.
//
// A state is dropped if an `out` pattern will accept whatever follows. It is also dropped if an earlier state
// had the same `in` positions and a subset of its `out` positions, because the earlier state accepts every
// continuation that the new state would. The number of states can still be exponential in a pattern's length,
// which is why the search has a budget.
#include "compiler/sets/search.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

constexpr char32_t kLastCharacter = 0x10FFFF;
/// Characters in order of preference. Where several characters would do, the search picks the earliest in
/// this list, so that witnesses are easy to read.
constexpr std::u32string_view kPreferred =
    U"abcdefghijklmnopqrstuvwxyz0123456789_-ABCDEFGHIJKLMNOPQRSTUVWXYZ+=@%,:~!#^&();<>|'`\"$*?[]{}\\ ./";

/// Indexes into Search::program_. They are kept in a string because strings can be hashed, and short strings
/// need no allocation.
using Positions = std::u32string;

/// The kind of an instruction. kCharacter, kBracket and kStar match as the Piece of that kind does, and kEnd
/// accepts. `**` compiles to two instructions: kDeep, which either consumes a slash or skips both
/// instructions, and then kInside, which consumes any number of characters, slashes included.
enum class Step : std::uint8_t { kCharacter, kBracket, kStar, kDeep, kInside, kEnd };

struct Instruction {
  Step step;
  char32_t character = 0;
  const Piece* bracket = nullptr;
};

/// The state of a small automaton that keeps the path canonical, by rejecting components that are empty, "."
/// or "..". kAtStart is the initial state, from which only a slash may follow. The other states say what has
/// been read since the last slash: nothing, ".", "..", or a valid name.
enum ComponentState : char32_t { kAtStart, kEmpty, kDot, kDotDot, kValidName };

/// Returns the state after reading `c`, or nullopt if a canonical path cannot continue with `c`.
std::optional<ComponentState> next_component_state(ComponentState component, char32_t c) {
  if (c == '/')
    return component == kAtStart || component == kValidName ? std::optional(kEmpty) : std::nullopt;
  if (component == kAtStart) return std::nullopt;
  if (c != '.') return kValidName;
  return component == kValidName ? kValidName : static_cast<ComponentState>(component + 1);
}

/// The sort key of a character: its index in kPreferred, with all other characters after those.
std::size_t rank(char32_t c) {
  static constexpr auto kRanks = [] {
    std::array<std::size_t, 128> ranks{};
    for (char32_t each = 0; each < ranks.size(); ++each)
      ranks[each] = std::min(kPreferred.find(each), kPreferred.size() + each);
    return ranks;
  }();
  return c < kRanks.size() ? kRanks[c] : kPreferred.size() + c;
}

/// Builds, without searching, the shortest match of `pattern` that the search would find first. Returns
/// nullopt for the harder cases: a pattern with a bracket, or a component that would come out as "." or "..".
///
/// `within` is a directory in which the match is wanted. If the pattern's tail starts with `**`, the `**` is
/// used to descend to that directory.
std::optional<std::string> simple_shortest_match(const Pattern& pattern, const std::string& within) {
  std::string path = pattern.folded_base();
  const Segments& tail = pattern.folded_tail();
  if (!tail.empty() && tail.front().is_deep() && within.size() > path.size()) {
    // Do not descend if the segment after `**` matches a directory on the way to `within`, because a shorter
    // match might then start at that directory.
    const auto way = components_of(std::string_view(within).substr(path.size()));
    if (std::ranges::none_of(way, [&](std::string_view name) { return tail[1].matches(name); }))
      path = within;
  }
  for (const Segment& segment : tail) {
    if (segment.is_deep()) continue;
    std::string name = segment.is_literal() ? segment.text() : "";
    for (const Piece& piece : segment.pieces()) {
      if (piece.kind == Piece::Kind::kBracket) return std::nullopt;
      if (piece.kind == Piece::Kind::kCharacter) append(name, piece.character);
    }
    if (name == "." || name == "..") return std::nullopt;
    path.append("/").append(name.empty() ? "a" : name);
  }
  return path.empty() ? "/" : path;
}

/// One run of the search that the top of this file describes. `states_` is both the queue and the record from
/// which the resulting path is reconstructed.
class Search {
 public:
  Search(const Patterns& in, const Patterns& out, std::size_t& budget) : in_(in), out_(out), budget_(budget) {
    prefix_ = in.front()->folded_base();
    for (const Patterns* side : {&in, &out}) {
      for (const Pattern* pattern : *side) {
        while (prefix_.size() > 1 && !is_within(pattern->folded_base(), prefix_))
          prefix_ = parent_of(prefix_);
      }
    }
    if (prefix_ == "/") prefix_ = "";
    State start{{kAtStart}, {}, 0, 0};
    for (const Pattern* pattern : in) start.in += compile(*pattern);
    for (const Pattern* pattern : out) start.out += compile(*pattern);
    states_.push_back(std::move(start));
  }

  std::optional<std::string> run() {
    for (std::size_t index = 0; index < states_.size(); ++index) {
      if (accepts(states_[index])) return spell(index);
      for (const char32_t c : alphabet(states_[index])) advance(index, c);
    }
    return std::nullopt;
  }

 private:
  struct State {
    /// Element 0 is the ComponentState. It is followed by one position for each `in` pattern.
    Positions in;
    /// Every position that an `out` pattern can be in, sorted and without duplicates.
    Positions out;
    /// The index of the preceding state, and the character that led from that state to this one.
    std::size_t parent;
    char32_t via;
  };

  /// Appends the instructions for the part of `pattern` after `prefix_`, and returns the
  /// first one's position.
  char32_t compile(const Pattern& pattern) {
    const auto start = static_cast<char32_t>(program_.size());
    const auto text = [&](std::string_view literal) {
      for (std::size_t at = 0; at < literal.size();)
        program_.push_back({Step::kCharacter, decode(literal, at)});
    };
    const auto deep = [&] { program_.insert(program_.end(), {{Step::kDeep}, {Step::kInside}}); };
    text(std::string_view(pattern.folded_base()).substr(prefix_.size()));
    for (const Segment& segment : pattern.folded_tail()) {
      if (segment.is_deep()) {
        deep();
        continue;
      }
      text("/");
      if (segment.is_literal()) text(segment.text());
      for (const Piece& piece : segment.pieces()) {
        const Step wildcard = piece.kind == Piece::Kind::kStar ? Step::kStar : Step::kBracket;
        program_.push_back(
            {piece.kind == Piece::Kind::kCharacter ? Step::kCharacter : wildcard, piece.character, &piece});
      }
    }
    if (pattern.reach() == Reach::kBeneath) deep();
    program_.push_back({Step::kEnd});
    return start;
  }

  /// Calls `visit` for the epsilon closure of `at`: `at` itself, and each position that can be reached from
  /// there without consuming a character.
  template <typename Visit>
  void closure(char32_t at, Visit visit) const {
    for (;; at += program_[at].step == Step::kDeep ? 2U : 1U) {
      visit(at, program_[at]);
      const Step step = program_[at].step;
      if (step != Step::kStar && step != Step::kDeep && step != Step::kInside) return;
    }
  }

  /// Appends to `into` each position that can be reached from `from` by consuming `c`.
  void successors(char32_t from, char32_t c, Positions& into) const {
    closure(from, [&](char32_t at, const Instruction& instruction) {
      const Step step = instruction.step;
      if (step == Step::kInside || (step == Step::kStar && c != '/')) {
        into += at;
      } else if ((step == Step::kCharacter && c == instruction.character) ||
                 (step == Step::kDeep && c == '/') ||
                 (step == Step::kBracket && c != '/' && instruction.bracket->accepts(c))) {
        into += static_cast<char32_t>(at + 1);
      }
    });
  }

  /// Whether the path that leads to `state` is an answer: it is canonical, every `in` pattern matches it, and
  /// no `out` pattern does.
  [[nodiscard]] bool accepts(const State& state) const {
    const auto at_end = [&](char32_t from) {
      bool end = false;
      closure(from, [&](char32_t, const Instruction& instruction) { end = instruction.step == Step::kEnd; });
      return end;
    };
    return (state.in[0] == kAtStart || state.in[0] == kValidName) &&
           std::all_of(state.in.begin() + 1, state.in.end(), at_end) &&
           std::ranges::none_of(state.out, at_end);
  }

  /// Returns the characters to try from `state`, in order of preference. Characters that the current
  /// instructions cannot tell apart lead to the same state, so one representative of each such class is
  /// enough. The classes are each character that an instruction names, and the rest of each interval between
  /// the ends of bracket ranges.
  [[nodiscard]] std::u32string alphabet(const State& state) const {
    if (state.in[0] == kAtStart) return U"/";
    const std::u32string_view in = std::u32string_view(state.in).substr(1);
    for (const char32_t at : in) {
      if (program_[at].step == Step::kCharacter) return {program_[at].character};
    }
    std::u32string named = U"./";
    std::u32string cuts{1, kLastCharacter + 1};
    const auto note = [&](char32_t, const Instruction& instruction) {
      if (instruction.step == Step::kCharacter) named += instruction.character;
      if (instruction.step != Step::kBracket) return;
      for (const CharRange range : instruction.bracket->ranges) cuts += {range.first, range.last + 1};
    };
    for (const char32_t at : in) closure(at, note);
    for (const char32_t at : state.out) closure(at, note);
    std::ranges::sort(cuts);
    std::u32string letters = named;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      if (const auto c = unnamed_character(cuts[i - 1], cuts[i], named)) letters += *c;
    }
    std::ranges::sort(letters, {}, rank);
    letters.erase(std::unique(letters.begin(), letters.end()), letters.end());
    return letters;
  }

  /// Returns a character of [first, end) that is not in `named`, to represent all such characters, or nullopt
  /// if there is none. Readable characters are preferred. Surrogates are skipped, and so are characters that
  /// cannot occur in a folded path if the patterns fold.
  [[nodiscard]] std::optional<char32_t> unnamed_character(char32_t first, char32_t end,
                                                          std::u32string_view named) const {
    const bool folds = in_.front()->folding() != Folding::kNone;
    const auto usable = [&](char32_t c) {
      return c >= first && c < end && named.find(c) == std::u32string_view::npos &&
             (c < 0xD800 || c > 0xDFFF) && (!folds || fold_case(c) == c);
    };
    if (const auto c = std::ranges::find_if(kPreferred, usable); c != kPreferred.end()) return *c;
    constexpr char32_t kFirstVisible = 0xA1;
    for (const char32_t start : {std::max(first, kFirstVisible), first}) {
      for (char32_t c = start; c < end; ++c) {
        if (usable(c)) return c;
      }
    }
    return std::nullopt;
  }

  /// Queues the states that follow state `index` on the character `c`.
  void advance(std::size_t index, char32_t c) {
    const auto component = next_component_state(static_cast<ComponentState>(states_[index].in[0]), c);
    if (!component) return;
    State next{{*component}, {}, index, c};
    for (const char32_t at : states_[index].out) successors(at, c, next.out);
    charge(1 + next.out.size() / 8);
    const auto takes_all = [&](char32_t at) {
      return program_[at].step == Step::kInside && program_[at + 1].step == Step::kEnd;
    };
    if (std::ranges::any_of(next.out, takes_all)) return;
    std::ranges::sort(next.out);
    next.out.erase(std::unique(next.out.begin(), next.out.end()), next.out.end());
    choose(next);
  }

  /// Fills in the remaining positions of `next.in` recursively, and queues a state for each combination of
  /// successor positions of the `in` patterns.
  void choose(State& next) {
    const std::size_t pattern = next.in.size();
    if (pattern > in_.size()) return add(next);
    Positions options;
    successors(states_[next.parent].in[pattern], next.via, options);
    for (const char32_t at : options) {
      charge(options.size() > 1 ? 1 : 0);
      next.in += at;
      choose(next);
      next.in.pop_back();
    }
  }

  /// Queues `state`, unless an earlier state makes it redundant.
  void add(const State& state) {
    // Testing every earlier state for subsumption would take quadratic time. So test only the first few that
    // have the same `in` positions, and beyond those drop only exact duplicates.
    constexpr std::size_t kCompared = 16;
    std::vector<std::size_t>& peers = peers_[state.in];
    const auto subsumes = [&](std::size_t peer) {
      return std::ranges::includes(state.out, states_[peer].out);
    };
    if (std::ranges::any_of(peers, subsumes)) return;
    if (peers.size() < kCompared) {
      peers.push_back(states_.size());
    } else if (!seen_.insert(state.in + state.out).second) {
      return;
    }
    if (states_.size() >= kStatesPerSearch) throw out_of_budget(in_, out_);
    states_.push_back(state);
  }

  void charge(std::size_t work) {
    if (work > budget_) throw out_of_budget(in_, out_);
    budget_ -= work;
    spend(kStepsPerUnit * work);
  }

  /// Reconstructs the path that leads to state `index`.
  [[nodiscard]] std::string spell(std::size_t index) const {
    std::u32string reversed;
    for (; index != 0; index = states_[index].parent) reversed += states_[index].via;
    std::string path(prefix_);
    std::for_each(reversed.rbegin(), reversed.rend(), [&](char32_t c) { append(path, c); });
    return path.empty() ? "/" : path;
  }

  const Patterns& in_;
  const Patterns& out_;
  std::size_t& budget_;
  /// The leading components that all patterns share; the search starts after them.
  std::string_view prefix_;
  std::vector<Instruction> program_;
  std::vector<State> states_;
  /// For each value of State::in, the indexes of the first few states that have that value. See add().
  std::unordered_map<Positions, std::vector<std::size_t>> peers_;
  /// The `in` and `out` positions, concatenated, of the states for which `peers_` had no room.
  std::unordered_set<Positions> seen_;
};

}  // namespace

std::optional<std::string> shortest_path(const Patterns& in, const Patterns& out, std::size_t& budget) {
  if (in.empty()) throw InternalError("a search needs a pattern to stay within");
  // First try the shortest match of each `in` pattern, which settles most questions without a search. An
  // answer must match that pattern, so no answer can be shorter.
  const Pattern* deepest =
      *std::ranges::max_element(in, {}, [](const Pattern* each) { return each->folded_base().size(); });
  for (const Pattern* pattern : in) {
    auto path = simple_shortest_match(*pattern, deepest->folded_base());
    const auto covers = [&](const Pattern* other) { return other->matches(path.value()); };
    if (path && std::ranges::all_of(in, covers) && std::ranges::none_of(out, covers)) return path;
  }
  return Search(in, out, budget).run();
}

OutOfBudget out_of_budget(const Patterns& in, const Patterns& out) {
  Span culprit;
  std::size_t most = 0;
  for (const Patterns* side : {&in, &out}) {
    for (const Pattern* pattern : *side) {
      std::size_t weight = pattern->origin().standard() ? 1 : 100;
      for (const Segment& segment : pattern->tail()) weight += 1 + segment.pieces().size();
      if (weight <= most || pattern->origin().source == nullptr) continue;
      most = weight;
      culprit = pattern->origin();
    }
  }
  return {
      sformat("a question about this pattern needs more than the budget of {} states, so nothing is proved",
              kStatesPerSearch),
      "simplify it: a run of `?` or brackets after a `*` is the usual cause", culprit};
}

}  // namespace dshc
