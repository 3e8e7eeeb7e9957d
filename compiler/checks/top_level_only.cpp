// The check `top-level-only`: a deny or an exception such as "*.pem" matches only at the top of the
// workspace, although its author probably meant it to match at any depth.
#include "compiler/checks/analysis.hpp"

namespace dshc {
namespace {

/// Whether the author probably expected `path` to match at any depth, or to be looked up in PATH.
bool expects_depth(const Item& item, const PathPattern& path, Axis axis) {
  if (!path.relative || path.segments.size() != 1 ||
      item.span.text().find_first_of("/\\") != std::string::npos) {
    return false;
  }
  const Segment& name = path.segments.front();
  return axis == Axis::kExec || (!name.is_literal() && name.spelling() != "*");
}

/// Reports `item` if a deeper path with the same name is still allowed. A program's name is looked for
/// anywhere on the file system, and any other name in the subdirectories of the workspace.
void check_item(Analysis& analysis, const Rule& rule, const Item& item, const PathPattern& path) {
  const bool program = rule.axis == Axis::kExec && path.segments.front().is_literal();
  for (const EffectivePolicy& effective : analysis.selected()) {
    if (!effective.in_scope(item.scope) || !effective.confines(rule.axis)) continue;
    const BoundPolicy& bound = effective.bound();
    const Set deeper(Pattern(program ? "" : bound.directory("WORKSPACE").value(),
                             {Segment::glob({Piece::star()}), Segment::deep(), path.segments.front()},
                             Reach::kExact, bound.folding(), item.span));
    const Set own = rule.allows ? effective.covered_by(rule) : effective.everything(rule.axis);
    const auto witness = find_witness(deeper & own & effective.allowed(rule.axis));
    if (!witness ||
        analysis.accepted(Code::kTopLevelOnly, effective, effective.covered_by(item, Domain::kPath)))
      continue;
    std::string anywhere(item.span.text());
    anywhere.insert(1, program ? "/**/" : "**/");
    const std::string spelled = effective.spell(rule.axis, *witness);
    analysis.report({Code::kTopLevelOnly,
                     item.span,
                     sformat("this covers only the top of the workspace; `{}` can still be {}", spelled,
                             participle(rule.axis)),
                     "write " + anywhere,
                     Severity::kWarning,
                     spelled,
                     {},
                     Fix{item.span, anywhere}});
  }
}

}  // namespace

void check_top_level_only(Analysis& analysis) {
  for (const Rule& rule : analysis.policy().rules) {
    for (const Item& item : rule.allows ? rule.excepts : rule.items) {
      if (!item.paths) continue;
      for (const PathPattern& path : *item.paths) {
        if (expects_depth(item, path, rule.axis)) check_item(analysis, rule, item, path);
      }
    }
  }
}

}  // namespace dshc
