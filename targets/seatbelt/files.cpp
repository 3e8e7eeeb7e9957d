// Writes the sections of a Seatbelt profile that cover files, terminals and Unix sockets, and records the
// gaps of their path patterns.
#include <unordered_set>
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/seatbelt/regex.hpp"
#include "targets/seatbelt/seatbelt.hpp"

namespace dshc::seatbelt {
namespace {

/// A filter for the paths whose metadata must be readable so that allowed paths can be resolved. These are
/// the directories above each allowed path, the directories that a `**` may pass through, and /etc, /tmp and
/// /var, which are symbolic links on macOS.
Form traversal_filter(const EffectivePolicy& effective, Filters& filters) {
  std::vector<Form> forms;
  Filters::Visited visited;
  for (const char* link : {"/etc", "/tmp", "/var"}) forms.push_back(filter("literal", string_of(link)));
  (effective.allowed(Axis::kRead) | effective.allowed(Axis::kSocket))
      .for_each_pattern([&](const Pattern& pattern, bool adds) {
        if (adds) std::ranges::move(filters.parents(pattern, visited), std::back_inserter(forms));
      });
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    for (const Term& term : effective.allows(axis)) {
      const Pattern& pattern = term.head.pattern();
      if (std::ranges::none_of(pattern.tail(), &Segment::is_deep)) continue;
      const Set tree = Set::beneath(pattern.base(), pattern.folding()) - effective.denied(Axis::kRead);
      forms.push_back(both(filter("vnode-type", "DIRECTORY"), filters.paths(tree)));
    }
  }
  return any_of(std::move(forms));
}

/// A filter for the paths that must not be created, renamed or removed: mainly the directories above each
/// write-protected path. Seatbelt matches by name, so renaming such a directory would move its contents out
/// of the rule's reach, and creating one could put the program's own files at a protected name.
Form pinned_paths(const EffectivePolicy& effective, Filters& filters) {
  const Set& writable = effective.allowed(Axis::kWrite);
  std::vector<Form> forms;
  std::set<std::string> seen;
  Filters::Visited visited;
  std::unordered_set<const Pattern*> handled;
  const auto add = [&](Form form) {
    if (seen.insert(form.text()).second) forms.push_back(std::move(form));
  };
  writable.for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (adds) return;
    if (!handled.insert(&pattern).second) return;
    for (Form& parent : filters.parents(pattern, visited)) add(std::move(parent));
    // Also exclude the protected path itself as a `literal`. There are reports that excluding it only with
    // `subpath` still lets the directory be created.
    if (pattern.is_literal() && !effective.allows(Axis::kWrite).matching(pattern.base_path()).empty() &&
        !writable.contains(pattern.base_path())) {
      add(filters.path(pattern.exact(), true));
    }
  });
  return any_of(std::move(forms));
}

/// Allows all writing on the writable paths, except on the pinned ones. A second rule lets the contents and
/// attributes of the pinned paths still be changed.
Section write_section(const EffectivePolicy& effective, Filters& filters) {
  const Set& writable = effective.allowed(Axis::kWrite);
  Form places = filters.paths(writable);
  Form pinned = places.is_nothing() ? Form{} : pinned_paths(effective, filters);
  Form changes =
      pinned.is_nothing()
          ? Form{}
          : rule(
                "allow file-write-data file-write-mode file-write-owner file-write-flags file-write-times "
                "file-write-xattr",
                places);
  return Section("Writing. Directories above a protected path can be neither created, renamed nor removed.",
                 rule("allow file-write*", except(std::move(places), std::move(pinned))), std::move(changes));
}

Section terminal_section(const EffectivePolicy& effective, Filters& filters) {
  const Set& writable = effective.allowed(Axis::kWrite);
  constexpr unsigned kTiocsti = 0x80017472;
  const Form devices = filters.paths(writable.moved("/dev", "/dev"));
  return Section("Terminals, without the ioctl that types into one.",
                 rule("allow file-ioctl", except(devices, filter("ioctl-command", std::to_string(kTiocsti)))),
                 writable.contains("/dev/ptmx") ? Form{"(allow pseudo-tty)"} : Form{});
}

/// Allows connecting to the allowed Unix sockets, and binding those that are also writable.
Section socket_section(const EffectivePolicy& effective, Filters& filters) {
  const Set& sockets = effective.allowed(Axis::kSocket);
  if (sockets.is_nothing()) return Section();
  const Set own = sockets & effective.allowed(Axis::kWrite);
  return Section("Unix sockets.", rule("allow system-socket", filter("socket-domain", "AF_UNIX")),
                 rule("allow network-outbound", filters.paths(sockets)),
                 is_empty(own) ? Form{} : rule("allow network-bind", filters.paths(own)));
}

/// Records `movable-parent` if the program could escape a restriction with `**` by moving a directory. The
/// directories that `**` matches cannot all be pinned, so one of them might be moved to a writable place
/// where the pattern no longer matches its contents.
void add_movable_parent(const EffectivePolicy& effective, const Restriction& restriction,
                        const Pattern& pattern, Gaps& gaps) {
  const Segments& tail = pattern.tail();
  const auto last_deep =
      std::find_if(tail.rbegin(), tail.rend(), [](const Segment& s) { return s.is_deep(); });
  if (last_deep == tail.rend()) return;
  const Set writable = effective.allowed(Axis::kWrite) - Set::beneath("/dev", pattern.folding());
  const auto exact = [&](std::string_view base, Segments start, const Segments& end) {
    start.insert(start.end(), end.begin(), end.end());
    return Set(Pattern(base, start, Reach::kExact, pattern.folding(), pattern.origin()));
  };
  const Segments rest(last_deep.base(), tail.end());
  Segments parent(tail.begin(), last_deep.base());
  parent.push_back(Segment::glob({Piece::star()}));
  const auto directory = find_witness(exact(pattern.base(), parent, {}) & writable);
  if (!directory) return;
  const Set at_risk =
      (exact(pattern.base(), parent, rest) & restriction.subjects) - effective.allowed(Axis::kWrite);
  const auto file = find_witness(at_risk & Set::beneath(*directory, pattern.folding()));
  if (!file) return;
  const Segments names = literal_segments(*file);
  const Set elsewhere = (exact("", {Segment::deep()}, rest) - Set(pattern)) |
                        exact("", {Segment::deep()}, {names.end() - std::ssize(rest), names.end()});
  if (!overlap(elsewhere, writable)) return;
  gaps.add(Code::kMovableParent, restriction.term, Axis::kWrite, at_risk,
           sformat("moving a directory out from under `{}` lifts the protection of what is in it",
                   effective.bound().spell(pattern)));
}

/// Records `movable-parent` and `approximate-pattern` for the patterns that Seatbelt cannot enforce exactly.
void add_pattern_gaps(const EffectivePolicy& effective, Gaps& gaps) {
  for (const Restriction& restriction : restrictions(effective, Axis::kWrite)) {
    const Term& term = *restriction.term;
    (term.rule->allows ? term.except : term.head).for_each_pattern([&](const Pattern& pattern, bool adds) {
      if (adds) add_movable_parent(effective, restriction, pattern, gaps);
    });
  }
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kExec, Axis::kSocket, Axis::kService}) {
    for (const Terms* terms : {&effective.allows(axis), &effective.denies(axis)}) {
      for (const Term& term : *terms) {
        term.set.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
          if (std::ranges::none_of(pattern.tail(), is_approximate)) return;
          gaps.add(Code::kApproximatePattern, &term, axis, Set(pattern),
                   sformat("{} is exact for ASCII names only; for others it errs towards denying",
                           pattern.origin().text()));
        });
      }
    }
  }
}

}  // namespace

std::vector<Section> file_sections(const EffectivePolicy& effective, Filters& filters, Gaps& gaps) {
  add_pattern_gaps(effective, gaps);
  Form readable = filters.paths(effective.allowed(Axis::kRead));
  const Set named = effective.allows(Axis::kExec).all() - effective.denies(Axis::kExec).all();
  const bool runs_all = std::ranges::count(named.members(), effective.everything(Axis::kExec)) != 0;
  std::vector<Section> sections;
  sections.emplace_back("The loader opens the root before main, and aborts if it cannot.",
                        rule("allow file-read*", filter("literal", string_of("/"))));
  sections.emplace_back("Walking to what is allowed.",
                        rule("allow file-read-metadata", traversal_filter(effective, filters)));
  Form running = runs_all ? Form{} : rule("allow process-exec*", both(filters.paths(named), readable));
  sections.emplace_back("Reading and running.",
                        rule(runs_all ? "allow file-read* file-map-executable process-exec*"
                                      : "allow file-read* file-map-executable",
                             std::move(readable)),
                        std::move(running));
  sections.push_back(write_section(effective, filters));
  sections.push_back(terminal_section(effective, filters));
  sections.push_back(socket_section(effective, filters));
  return sections;
}

}  // namespace dshc::seatbelt
