// Flattens an effective policy into the lists of paths and hosts that other tools' settings consist of.
#include "compiler/files/walk.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/tools/tools.hpp"

namespace dshc::tools {
namespace {

/// Finds the paths and globs at which access changes. Access is evaluated in both layouts, because the
/// settings must be right whether or not the workspace lies inside the home directory.
class BoundaryFinder {
 public:
  explicit BoundaryFinder(const EffectivePolicy& effective)
      : apart_(effective), nested_(effective.nested()) {}

  std::vector<Boundary> run() {
    for (const char* parameter : {"HOME", "WORKSPACE", "TMPDIR"})
      literals_.insert(apart_.bound().directory(parameter).value());
    if (apart_.os() != Os::kWindows) literals_.insert("/");
    std::vector<std::pair<Pattern, bool>> globs;
    (apart_.allowed(Axis::kRead) | apart_.allowed(Axis::kWrite))
        .for_each_pattern([&](const Pattern& pattern, bool adds) {
          if (pattern.is_literal()) literals_.insert(pattern.base_path());
          if (!pattern.is_literal() && std::ranges::count(globs, std::pair(pattern, adds)) == 0)
            globs.emplace_back(pattern, adds);
        });
    const PathSet named = literals_;
    for (const auto& [pattern, adds] : globs) {
      // For an excluding glob, also consider the literal path that is left when `**` is removed, such
      // as `a/.env` for `a/**/.env`. A tool without globs can then at least protect the match that
      // most likely exists.
      Segments flat = pattern.tail();
      std::erase_if(flat, [](const Segment& segment) { return segment.is_deep(); });
      const Pattern shallow(pattern.base(), flat, Reach::kBeneath, pattern.folding());
      if (!adds && shallow.is_literal() && !pattern.base().empty()) literals_.insert(shallow.base_path());
      add_glob(pattern, adds);
      if (!pattern.base().empty() || adds) continue;
      // None of the tools expands a glob that starts at `/`, so repeat it under each readable literal path.
      for (const std::string& root : named) {
        for (const Pattern& part :
             root == "/" || access_range(Set::exactly(root, pattern.folding())).first == Access::kNone
                 ? std::vector<Pattern>{}
                 : pattern.moved(root, root)) {
          if (part.is_literal()) literals_.insert(part.base_path());
          if (!part.is_literal()) add_glob(part, false);
        }
      }
    }
    std::vector<Boundary> all;
    for (const std::string& path : literals_) add_literal(path, all);
    all.insert(all.end(), globs_.begin(), globs_.end());
    return all;
  }

 private:
  /// Moves a single-pattern set from its location in Layout::kApart to its location in Layout::kNested.
  [[nodiscard]] Set in_nested(const Set& set) const {
    const std::string parameter = apart_.bound().split(set.pattern().base()).parameter;
    return parameter.empty() ? set
                             : set.moved(apart_.bound().directory(parameter).value(),
                                         nested_.bound().directory(parameter).value());
  }

  /// The least and the most access that any path in the single-pattern `set` has, over both layouts.
  [[nodiscard]] std::pair<Access, Access> access_range(const Set& set) const {
    const Set moved = in_nested(set);
    const auto all = [&](Axis axis) {
      return is_subset(set, apart_.allowed(axis)) && is_subset(moved, nested_.allowed(axis));
    };
    const auto some = [&](Axis axis) {
      return overlap(set, apart_.allowed(axis)) || overlap(moved, nested_.allowed(axis));
    };
    return {all(Axis::kWrite)  ? Access::kWrite
            : all(Axis::kRead) ? Access::kRead
                               : Access::kNone,
            some(Axis::kWrite)  ? Access::kWrite
            : some(Axis::kRead) ? Access::kRead
                                : Access::kNone};
  }

  /// Appends a boundary for `path` to `all`, unless the path would inherit the right access anyway. Paths
  /// must be added parents first.
  void add_literal(const std::string& path, std::vector<Boundary>& all) const {
    const Folding folding = apart_.bound().folding();
    const auto [parameter, rest] = apart_.bound().split(path);
    // The access that `place` inherits from the nearest boundary found so far above it.
    const auto given = [&](std::string_view place) {
      const auto above = std::find_if(all.rbegin(), all.rend(), [&](const Boundary& b) {
        return is_within(fold(place, folding), b.pattern.folded_base());
      });
      return above == all.rend() ? Access::kNone : above->access;
    };
    Access most = given(path);
    Access least = most;
    // The workspace and TMPDIR may lie inside the home directory, in which case they inherit its access.
    if (rest.empty() && (parameter == "WORKSPACE" || parameter == "TMPDIR")) {
      const Access home = access_range(Set::exactly(apart_.bound().directory("HOME").value(), folding)).first;
      most = std::max(most, home);
      least = std::min(least, home);
    }
    const Access access = access_range(Set::exactly(path, folding)).first;
    if (path == "/" || access != most || access != least)
      all.push_back({Pattern(path, {}, Reach::kBeneath, folding), access, most, least});
  }

  /// Adds a boundary for a glob that grants access (if `adds`) or takes it away, unless the glob
  /// has no effect.
  void add_glob(const Pattern& pattern, bool adds) {
    const Access around = access_range(Set::exactly(pattern.base_path(), pattern.folding())).first;
    const Set matches(pattern.exact());
    Access access = access_range(adds ? Set(pattern) : matches).first;
    // A glob that only denies writing may share some matches with another glob that denies reading. Its least
    // access is then kNone, but using that would make all its other matches unreadable too. So use kNone only
    // if a glob that restricts reading covers every match.
    const auto restricts_reading = [&] {
      bool found = false;
      apart_.allowed(Axis::kRead).for_each_pattern([&](const Pattern& other, bool grants) {
        found |= !grants && is_subset(matches, Set(other)) && !other.is_literal();
      });
      return found;
    };
    if (!adds && access == Access::kNone && !restricts_reading()) access = Access::kRead;
    const auto same = [&](const Boundary& other) { return other.pattern == pattern; };
    const bool matters =
        adds ? access != Access::kNone
             : access != Access::kWrite &&
                   overlap(Set::beneath(pattern.base_path(), pattern.folding()),
                           apart_.allowed(access == Access::kNone ? Axis::kRead : Axis::kWrite));
    if (!matters || std::ranges::any_of(globs_, same)) return;
    globs_.push_back({pattern, access, adds ? std::min(around, access) : Access::kWrite,
                      adds ? Access::kNone : Access::kWrite});
  }

  const EffectivePolicy& apart_;
  EffectivePolicy nested_;
  PathSet literals_;
  std::vector<Boundary> globs_;
};

}  // namespace

std::vector<Boundary> boundaries(const EffectivePolicy& effective) { return BoundaryFinder(effective).run(); }

ToolPath tool_path(const EffectivePolicy& effective, const Pattern& pattern) {
  const auto [root, rest] = effective.bound().split(pattern.base());
  if (!root.empty() && root != "HOME" && root != "WORKSPACE" && root != "TMPDIR")
    throw Failure(sformat("`${}` has no value, and this target has no parameters", root),
                  sformat("pass `-D {}=/...`", root));
  ToolPath path{root, rest, !pattern.is_literal(), rest.find_first_of("*?[]") != std::string::npos};
  if (pattern.is_literal()) return path;
  path.rest.clear();
  for (const Segment& segment : literal_segments(rest)) path.rest += "/" + segment.spelling();
  for (const Segment& segment : pattern.tail()) path.rest += "/" + segment.spelling();
  return path;
}

bool grants_dev_or_proc(const Boundary& boundary, const ToolPath& path) {
  return boundary.access != Access::kNone && path.root.empty() &&
         (is_within(path.rest, "/dev") || is_within(path.rest, "/proc"));
}

std::string HostRule::plain_host() const {
  if (host == "127.0.0.0/8") return "localhost";
  const bool is_one_address = host.ends_with(host.find(':') == std::string::npos ? "/32" : "/128");
  return is_one_address ? host.substr(0, host.rfind('/')) : host;
}

std::vector<HostRule> host_rules(const EffectivePolicy& effective) {
  std::vector<HostRule> rules;
  std::vector<std::pair<Pattern, bool>> seen;
  const Set& allowed = effective.allowed(Axis::kConnect);
  allowed.for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (std::ranges::count(seen, std::pair(pattern, adds)) != 0 || (adds && !overlap(Set(pattern), allowed)))
      return;
    seen.emplace_back(pattern, adds);
    for (const Protocol protocol : {Protocol::kTcp, Protocol::kUdp}) {
      if (overlap(Set(pattern), every_host(protocol)))
        rules.push_back({host_of(pattern), protocol, ports_of(pattern), adds});
    }
  });
  return rules;
}

}  // namespace dshc::tools
