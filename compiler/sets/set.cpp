#include "compiler/sets/set.hpp"

#include <algorithm>
#include <bit>

#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"

namespace dshc {

namespace {

std::size_t hash_combine(std::size_t hash, std::uint64_t value) {
  const std::uint64_t product = (hash ^ value) * 0x9E3779B97F4A7C15;
  return product ^ (product >> 32U);
}

/// Mixes `text` into `hash`, eight bytes at a time. On long paths this takes a third of the
/// work of std::hash.
std::size_t hash_combine(std::size_t hash, std::string_view text) {
  std::uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = hash_combine(hash, word);
  }
  for (const char c : text) word = word << 8U | static_cast<unsigned char>(c);
  return hash_combine(hash + 1, word);
}

}  // namespace

/// A union, with two tables for looking up its members: `by_base` for index(), and `by_hash` for
/// has_member(). Each is built on first use, because many unions are never queried.
struct Set::UnionNode : Node {
  mutable std::optional<PathIndex> by_base;
  mutable std::vector<const Set*> by_hash;

  explicit UnionNode(Node&& node) : Node(std::move(node)) {}
};

Set::Set(Pattern&& pattern) : node_(std::make_shared<PatternNode>(std::move(pattern))) {}

Set::Set(Kind kind, std::vector<Set> operands, std::string_view base) {
  spend(150 + 40 * operands.size());
  const Folding folding = operands.front().folding();
  Node node{kind, folding, base, std::move(operands)};
  if (kind != Kind::kUnion) node.needed = node.operands.front().node_->needed;
  node_ = kind == Kind::kUnion ? std::make_shared<UnionNode>(std::move(node))
                               : std::make_shared<Node>(std::move(node));
}

const PathIndex& Set::index() const {
  std::optional<PathIndex>& index = static_cast<const UnionNode&>(*node_).by_base;
  if (index) return *index;
  std::vector<std::string_view> bases;
  bases.reserve(operands().size());
  for (const Set& member : operands()) bases.push_back(member.base());
  return index.emplace(bases);
}

std::size_t Set::hash() const {
  std::size_t& hash = node_->hash;
  if (hash != 0) return hash;
  for (const Set& operand : operands()) hash = hash_combine(hash, operand.hash());
  if (kind() != Kind::kPattern) return hash;
  hash = hash_combine(hash, base());
  for (const Segment& segment : pattern().folded_tail()) hash = hash_combine(hash, segment.text());
  return hash;
}

Set Set::of(const std::vector<Set>& members) {
  const auto present = [](const Set& set) { return !set.is_nothing(); };
  const auto count = std::ranges::count_if(members, present);
  if (count < 2) return count == 0 ? Set() : *std::ranges::find_if(members, present);
  std::vector<Set> flat;
  flat.reserve(members.size());
  for (const Set& member : members) {
    if (member.kind() == Kind::kUnion) {
      flat.insert(flat.end(), member.operands().begin(), member.operands().end());
    } else if (present(member)) {
      flat.push_back(member);
    }
  }
  std::string_view base = flat.front().base();
  for (const Set& member : flat) {
    while (!is_within(member.base(), base)) base = base.substr(0, base.rfind('/'));
  }
  return {Kind::kUnion, std::move(flat), base};
}

Set Set::beneath(std::string_view path, Folding folding) {
  return Set(Pattern(path, {}, Reach::kBeneath, folding));
}

Set Set::exactly(std::string_view path, Folding folding) {
  return Set(Pattern(path, {}, Reach::kExact, folding));
}

Set operator&(const Set& a, const Set& b) {
  if (a.is_nothing() || b.is_nothing()) return {};
  return {Set::Kind::kIntersection, {a, b}, a.base().size() > b.base().size() ? a.base() : b.base()};
}

Set operator-(const Set& a, const Set& b) {
  if (a.is_nothing() || b.is_nothing()) return a;
  return {Set::Kind::kDifference, {a, b}, a.base()};
}

std::vector<Set> Set::members() const {
  if (is_nothing()) return {};
  return kind() == Kind::kUnion ? operands() : std::vector{*this};
}

std::vector<Set> Set::grouped_members() const {
  std::vector<Set> result;
  std::vector<std::pair<Set, std::vector<Set>>> groups;
  for (const Set& member : members()) {
    if (member.kind() != Kind::kDifference) {
      result.push_back(member);
      continue;
    }
    auto group = std::ranges::find(groups, member.operands()[1], [](const auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(group, {member.operands()[1], {}});
    group->second.push_back(member.operands()[0]);
  }
  for (const auto& [less, heads] : groups) result.push_back(of(heads) - less);
  return result;
}

bool Set::contains(std::string_view subject) const {
  return folding() == Folding::kNone ? contains_folded(subject) : contains_folded(fold(subject, folding()));
}

bool Set::contains_folded(std::string_view subject) const {
  constexpr std::size_t kWorthAnIndex = 12;
  spend(8);
  const auto holds = [&](const Set& set) { return set.contains_folded(subject); };
  switch (kind()) {
    case Kind::kEmpty:
      return false;
    case Kind::kPattern:
      return pattern().matches(subject);
    case Kind::kIntersection:
      return std::ranges::all_of(operands(), holds);
    case Kind::kDifference:
      return holds(operands()[0]) && !holds(operands()[1]);
    case Kind::kUnion:
      if (operands().size() < kWorthAnIndex) return std::ranges::any_of(operands(), holds);
      return index().any_above(subject, [&, bytes = byte_mask(subject)](std::size_t number) {
        return operands()[number].may_contain(bytes) && holds(operands()[number]);
      });
  }
  return false;
}

std::vector<const Set*> Set::members_at(const std::vector<std::size_t>& numbers) const {
  std::vector<const Set*> result;
  result.reserve(numbers.size());
  for (const std::size_t number : numbers) result.push_back(&operands()[number]);
  return result;
}

std::vector<const Set*> Set::members_above(std::string_view subject) const {
  return members_at(index().above(subject));
}

std::vector<const Set*> Set::members_overlapping(std::string_view base) const {
  return members_at(index().related(base));
}

bool Set::has_member(const Set& set) const {
  std::vector<const Set*>& cached = static_cast<const UnionNode&>(*node_).by_hash;
  // The hash table uses open addressing with linear probing. It is at most a third full, so a probe soon
  // reaches a free slot.
  const auto place_of = [](std::vector<const Set*>& table, const Set& wanted) -> const Set*& {
    const std::size_t hash = wanted.hash();
    for (std::size_t at = hash;; ++at) {
      const Set*& place = table[at & (table.size() - 1)];
      if (place == nullptr || (place->node_->hash == hash && *place == wanted)) return place;
    }
  };
  if (cached.empty()) {
    std::vector<const Set*> table(std::bit_ceil(3 * operands().size()));
    for (const Set& member : operands()) place_of(table, member) = &member;
    cached = std::move(table);
  }
  return place_of(cached, set) != nullptr;
}

void Set::for_each_pattern(const std::function<void(const Pattern&, bool)>& visit, bool adds) const {
  if (is_nothing()) return;
  spend(10);
  if (kind() == Kind::kPattern) visit(pattern(), adds);
  for (const Set& operand : operands()) {
    const bool subtracted = kind() == Kind::kDifference && &operand == &operands()[1];
    operand.for_each_pattern(visit, adds != subtracted);
  }
}

Set Set::moved(std::string_view from, std::string_view to) const {
  return moved(fold(from, folding()), from, to);
}

Set Set::moved(std::string_view folded, std::string_view from, std::string_view to) const {
  if (is_nothing() || (!is_within(base(), folded) && !is_within(folded, base()))) return {};
  std::vector<Set> parts;
  if (kind() == Kind::kPattern) {
    for (Pattern& part : pattern().moved(from, to)) parts.emplace_back(std::move(part));
  }
  for (const Set& operand : operands()) parts.push_back(operand.moved(folded, from, to));
  return combined(kind(), parts);
}

Set Set::with_folding(Folding folding) const {
  if (is_nothing()) return {};
  if (kind() == Kind::kPattern)
    return Set(Pattern(pattern().base(), pattern().tail(), pattern().reach(), folding, pattern().origin()));
  std::vector<Set> parts;
  for (const Set& operand : operands()) parts.push_back(operand.with_folding(folding));
  return combined(kind(), parts);
}

Set Set::combined(Kind kind, const std::vector<Set>& operands) {
  if (kind == Kind::kIntersection) return operands.at(0) & operands.at(1);
  return kind == Kind::kDifference ? operands.at(0) - operands.at(1) : of(operands);
}

bool Set::operator==(const Set& other) const {
  if (node_ == other.node_) return true;
  spend(10);
  if (kind() != other.kind() || base() != other.base()) return false;
  return kind() == Kind::kPattern ? pattern() == other.pattern() : operands() == other.operands();
}

}  // namespace dshc
