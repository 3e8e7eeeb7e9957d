#include "compiler/queries/outline.hpp"

#include <algorithm>

#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

/// One distinct pattern of the policy, which becomes a node of the outline if it changes the rights.
struct Row {
  Set set;
  const Item* item;
  /// If the pattern is an exception, the pattern that it is subtracted from; otherwise empty.
  Set cut_from{};
  /// Whether both that pattern and this one are globs, and neither holds the other. The row then stands only
  /// for the paths that match both, as `**/node_modules` does under `**/.env`.
  bool crosses = false;
  /// The terms through which the pattern can add rights: allows of it, and denies that except it.
  std::vector<const Term*> openers{};
  std::vector<const Row*> children{};

  [[nodiscard]] const Pattern& pattern() const { return set.pattern(); }
};

/// Collects the patterns as rows, and nests each under the row that contains it.
class Outliner {
 public:
  Outliner(const EffectivePolicy& effective, OutlineDetail detail)
      : effective_(effective), bound_(effective.bound()), detail_(detail) {}

  std::vector<OutlineNode> run() {
    collect();
    Row top{{}, nullptr};
    for (auto& [key, row] : rows_) parent_of_row(row, top).children.push_back(&row);
    return children_of(top, {}, "");
  }

 private:
  Row& add(const Pattern& pattern, const Item* item, const Set& cut_from, bool crosses = false) {
    std::string key = pattern.folded_base();
    for (const Segment& segment : pattern.folded_tail()) key += "/" + segment.spelling();
    if (crosses) key += " in " + bound_.spell(cut_from.pattern());
    Row& row = rows_.try_emplace(key, Row{Set(pattern), item, cut_from, crosses}).first->second;
    // If several items have this pattern, prefer one that the user wrote to one from the standard library.
    if (item != nullptr &&
        (row.item == nullptr || (row.item->span.standard() && !item->span.standard() && item->paths)))
      row.item = item;
    return row;
  }

  /// Adds a row for an exception of `term`, which is one of `terms`.
  void add_exception(const Pattern& pattern, const Term& term, const Terms& terms) {
    const Set set(pattern);
    const bool crosses = !pattern.is_literal() && !term.head.pattern().is_literal() &&
                         !is_subset(set, term.head) && !is_subset(term.head, set);
    // An exception that lies within another glob of the statement is meant for that one.
    const auto is_meant_for = [&](const Term* other) {
      return other->except == term.except && is_subset(set, other->head);
    };
    if (crosses && std::ranges::any_of(terms.overlapping(set), is_meant_for)) return;
    const auto own = std::ranges::find(term.rule->excepts, pattern.origin(), &Item::span);
    Row& row = add(pattern, own != term.rule->excepts.end() ? &*own : term.item, term.head, crosses);
    if (!term.rule->allows) row.openers.push_back(&term);
  }

  /// Adds a row for the home directory, the workspace, and each pattern of a path rule or of its exceptions.
  void collect() {
    add(Pattern(bound_.directory("HOME").value(), {}, Reach::kBeneath, bound_.folding()), nullptr, {});
    add(Pattern(bound_.directory("WORKSPACE").value(), {}, Reach::kBeneath, bound_.folding()), nullptr, {});
    for (const bool allows : {true, false}) {
      for (const Axis axis : kPathAxes) {
        const Terms& terms = allows ? effective_.allows(axis) : effective_.denies(axis);
        for (const Term& term : terms) {
          Row& row = add(term.head.pattern(), term.item, {});
          // `allow exec any` adds a right only where another row allows reading, so it is no opener.
          if (allows && (axis != Axis::kExec || term.item->kind != Item::Kind::kAny))
            row.openers.push_back(&term);
          term.except.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
            if (overlap(Set(pattern), term.head)) add_exception(pattern, term, terms);
          });
        }
      }
    }
  }

  /// The row under which `row` is shown. An exception that crosses, or lies strictly within, the glob that it
  /// is subtracted from goes under that glob. Any other row goes under the nearest literal row above it, or
  /// else under `top`.
  Row& parent_of_row(const Row& row, Row& top) {
    if (!row.cut_from.is_nothing() && !row.cut_from.pattern().is_literal() && row.cut_from != row.set &&
        (row.crosses || is_subset(row.set, row.cut_from)) && !is_subset(row.cut_from, row.set)) {
      return std::ranges::find(rows_, row.cut_from, [](const auto& each) { return each.second.set; })->second;
    }
    std::string_view path = row.pattern().folded_base();
    for (bool itself = row.pattern().is_literal();; itself = false, path = path.substr(0, path.rfind('/'))) {
      const auto found = rows_.find(path);
      if (!itself && found != rows_.end() && found->second.pattern().is_literal()) return found->second;
      if (path.empty()) return top;
    }
  }

  /// A path that the row's pattern matches, outside its children where possible.
  [[nodiscard]] static std::string sample_of(const Row& row) {
    if (row.pattern().is_literal()) return std::string(row.pattern().base_path());
    const Set matches = row.crosses ? row.set & row.cut_from : Set(row.pattern().exact());
    std::vector<Set> nested;
    nested.reserve(row.children.size());
    for (const Row* child : row.children) nested.push_back(child->set);
    const auto outside = find_witness(matches - Set::of(nested));
    return outside ? *outside : find_witness(matches).value_or(std::string(row.pattern().base_path()));
  }

  /// The paths in the glob of `row` that are allowed on `axis` because of `opener`, and not because of an
  /// allow of a literal path.
  [[nodiscard]] Set opened_by(const Row& row, const Term& opener, Axis axis) const {
    const std::vector<Axis> axes = opener.rule->allows ? granting_axes(axis) : denying_axes(axis);
    if (std::ranges::count(axes, opener.rule->axis) == 0) return {};
    if (!opener.rule->allows) return row.set & opener.head & effective_.allowed(axis);
    std::vector<Set> literals;
    for (const Axis granting : axes) {
      for (const Term* term : effective_.allows(granting).overlapping(row.set)) {
        if (term->head.pattern().is_literal()) literals.push_back(term->set);
      }
    }
    return (opener.set & effective_.allowed(axis)) - Set::of(literals);
  }

  /// If the row is a glob, a path at which it opens a right that is not among those `shown`. Its first sample
  /// may be denied by another rule or granted already, and the glob would then seem to open nothing.
  [[nodiscard]] std::optional<std::string> better_sample(const Row& row, Rights shown) const {
    if (row.pattern().is_literal()) return std::nullopt;
    // The rights that matter most come first, and none of them is given up for a later one.
    Set keeps_rights = effective_.everything(Axis::kRead);
    for (const Axis axis : {Axis::kWrite, Axis::kRead, Axis::kSocket, Axis::kExec}) {
      if (shown.has(axis)) {
        keeps_rights = keeps_rights & effective_.allowed(axis);
        continue;
      }
      for (const Term* opener : row.openers) {
        if (auto path = find_witness(opened_by(row, *opener, axis) & keeps_rights)) return path;
      }
    }
    return std::nullopt;
  }

  /// Turns the children of `parent` into nodes, whose names leave out `prefix`. A row that is not wanted is
  /// replaced by its own children, except that the home directory and the workspace are kept as headings if
  /// they have any.
  [[nodiscard]] std::vector<OutlineNode> children_of(const Row& parent, Rights inherited,
                                                     const std::string& prefix) const {
    std::vector<OutlineNode> nodes;
    for (const Row* row : parent.children) {
      std::string sample = sample_of(*row);
      Rights rights(effective_, sample);
      bool is_wanted = rights != inherited || (detail_ == OutlineDetail::kEveryPattern &&
                                               row->item != nullptr && row->item->kind != Item::Kind::kAny);
      if (const auto better = better_sample(*row, rights != inherited ? rights : Rights{})) {
        sample = *better;
        rights = {effective_, sample};
        is_wanted = true;
      }
      const std::string spelled = bound_.spell(row->pattern());
      const bool landmark = row->item == nullptr || spelled == "~" || spelled == "$WORKSPACE";
      if (!is_wanted && !landmark) {
        std::ranges::move(children_of(*row, rights, prefix), std::back_inserter(nodes));
        continue;
      }
      const std::string below = !row->pattern().is_literal() ? prefix
                                : spelled.ends_with('/')     ? spelled
                                                             : spelled + "/";
      OutlineNode node{spelled.starts_with(prefix) && prefix != "/" ? spelled.substr(prefix.size()) : spelled,
                       spelled,
                       std::move(sample),
                       rights,
                       row->item,
                       children_of(*row, rights, below)};
      if (is_wanted || !node.children.empty()) nodes.push_back(std::move(node));
    }
    return nodes;
  }

  const EffectivePolicy& effective_;
  const BoundPolicy& bound_;
  OutlineDetail detail_;
  std::map<std::string, Row, TreeOrder> rows_;
};

}  // namespace

std::vector<OutlineNode> outline(const EffectivePolicy& effective, OutlineDetail detail) {
  const WorkBudget budget;
  return Outliner(effective, detail).run();
}

}  // namespace dshc
