#include "targets/common/portable.hpp"

#include "compiler/checks/analysis.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// The paths that have the right after `steps`, which are spelled for `apart`, in the layout of `bound`.
Set granted_by(const std::vector<Step>& steps, const BoundPolicy& apart, const BoundPolicy& bound) {
  const auto tree = [&](const Step& step) {
    const auto [parameter, rest] = apart.split(step.path);
    return Set::beneath(parameter.empty() ? step.path : bound.directory(parameter).value() + rest);
  };
  std::vector<Set> granted;
  Set withdrawn;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->grants) granted.push_back(tree(*step) - withdrawn);
    if (!step->grants) withdrawn = withdrawn | tree(*step);
  }
  return Set::of(granted);
}

}  // namespace

std::vector<NamedPath> named_paths(const EffectivePolicy& effective) {
  PathSet paths;
  for (const Axis axis : kPathAxes) {
    (effective.allows(axis).all() | effective.denies(axis).all())
        .for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
          if (pattern.is_literal()) paths.insert(pattern.base_path());
        });
  }
  std::vector<NamedPath> named;
  for (const std::string& path : paths) named.push_back({path, Rights(effective, path)});
  std::ranges::stable_sort(named, {}, [&](const NamedPath& each) {
    const std::string parameter = effective.bound().split(each.path).parameter;
    return parameter.empty() ? 0 : parameter == "HOME" ? 1 : 2;
  });
  return named;
}

std::string symbolic_path(const BoundPolicy& bound, std::string_view path) {
  const auto [parameter, rest] = bound.split(path);
  if (parameter.empty() && rest.empty()) return "/";
  return (parameter.empty() ? "" : "${" + parameter + "}") + replaced(rest, "$", "$$");
}

void add_portable_gaps(const EffectivePolicy& effective, Axis axis, const std::vector<Step>& steps,
                       Gaps& gaps) {
  const auto add = [&](const EffectivePolicy& layout, Gaps& found) {
    Set granted = granted_by(steps, effective.bound(), layout.bound());
    Set unexplained = granted - layout.allowed(axis);
    if (axis == Axis::kExec) unexplained = unexplained & layout.allowed(Axis::kRead);
    const auto message = [&](const std::string& witness) {
      return sformat("with no files to look at, `{}` could be {}", witness, participle(axis));
    };
    if (!is_empty(unexplained)) {
      std::vector<Set> explained;
      for (const Restriction& restriction : restrictions(layout, axis)) {
        if (found.add(Code::kNeedsFiles, restriction.term, axis, restriction.subjects & unexplained, message))
          explained.push_back(restriction.subjects);
      }
      found.add(Code::kNeedsFiles, nullptr, axis, unexplained - Set::of(explained), message);
    }
    return granted;
  };
  const Set granted = add(effective, gaps);
  gaps.add_in(effective.nested(), [&](const EffectivePolicy& nested, Gaps& found) { add(nested, found); });

  gaps.add(Code::kUnseenLayout, nullptr, axis, granted,
           "links are followed wherever they lead, and the parameters' values are not checked");
  for (const Term& term : effective.allows(axis)) {
    if (term.rule->span.standard()) continue;
    gaps.add(Code::kMissingPath, &term, axis, (term.set & effective.allowed(axis)) - granted,
             [](const std::string& witness) {
               return sformat("without the machine's files, `{}` cannot be granted", witness);
             });
  }
}

}  // namespace dshc
