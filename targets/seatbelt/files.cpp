// Writes the sections of a Seatbelt profile that cover files and Unix sockets.
#include <unordered_set>

#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "targets/seatbelt/ruled_out.hpp"
#include "targets/seatbelt/seatbelt.hpp"
#include "targets/seatbelt/sections.hpp"

namespace dshc::seatbelt {
namespace {

/// The patterns that take something away from `set`.
std::vector<const Pattern*> subtracted_patterns(const Set& set) {
  std::vector<const Pattern*> patterns;
  std::unordered_set<const Pattern*> seen;
  set.for_each_pattern([&](const Pattern& pattern, bool adds) {
    if (!adds && seen.insert(&pattern).second) patterns.push_back(&pattern);
  });
  return patterns;
}

/// Whether one of the directories above the pattern's base is, or may turn out to be, in `closed`. A
/// parameter other than HOME can lie anywhere.
bool may_lie_beyond(const Pattern& pattern, const Set& closed, const BoundPolicy& bound) {
  if (closed.is_nothing()) return false;
  const std::string parameter = bound.split(pattern.base()).parameter;
  if (!parameter.empty() && parameter != "HOME") return true;
  for (std::string_view at = pattern.base(); at.size() > 1; at = parent_of(at)) {
    if (closed.contains(parent_of(at))) return true;
  }
  return false;
}

/// Lets programs follow links and examine directories, as `realpath` does above a path and a search of PATH
/// does in each of its entries. One refusal ends such a walk, and neither the links nor PATH are known here.
/// `closed` is what the policy rules out besides its denies.
Section walking_section(const EffectivePolicy& effective, const Translator& translator, const Set& closed) {
  std::vector<Filter> filters{translator.unless_denied(
      any_of({word_filter("vnode-type", "DIRECTORY"), word_filter("vnode-type", "SYMLINK")}), Axis::kRead,
      closed)};
  for (const char* link : {"/etc", "/tmp", "/var"}) filters.push_back(string_filter("literal", link));
  // Also allow the metadata of the denied directories above a deny's exception, and of the `closed`
  // directories above an allow, since those paths could not be reached otherwise.
  std::vector<const Pattern*> destinations = subtracted_patterns(effective.denies(Axis::kRead).all());
  for (const Axis axis : granting_axes(Axis::kRead)) {
    for (const Term& term : effective.allows(axis)) {
      if (may_lie_beyond(term.head.pattern(), closed, effective.bound()))
        destinations.push_back(&term.head.pattern());
    }
  }
  filters.push_back(translator.parents(destinations));
  return {"The metadata of directories and links on the way to what is allowed.",
          {{"file-read-metadata", any_of(std::move(filters))}}};
}

/// Lets the directories above the workspace be listed, if the policy accepts `listed-parents`. No rule can
/// name them.
Section parents_section(const EffectivePolicy& effective, const Translator& translator, const Set& closed,
                        Gaps& gaps) {
  const std::string workspace = effective.bound().directory("WORKSPACE").value_or("/");
  const Set above = Set::exactly(parent_of(workspace), effective.bound().folding());
  if (!effective.allowed(Axis::kRead).contains(workspace) ||
      !gaps.accepts(Code::kListedParents, effective.everything(Axis::kRead), Axis::kRead)) {
    return {};
  }
  gaps.add(Code::kListedParents, nullptr, Axis::kRead, above,
           "the directories above the workspace can be listed");
  const Pattern pattern(workspace, {}, Reach::kExact);
  return {
      "Listing the directories above the workspace, since the policy accepts listed-parents.",
      {{"file-read-data", translator.unless_denied(translator.parents({&pattern}), Axis::kRead, closed)}}};
}

Section reading_section(const EffectivePolicy& effective, const Translator& translator) {
  const std::vector<Set> runnable = effective.allows(Axis::kExec).all().members();
  if (effective.denies(Axis::kExec).empty() &&
      std::ranges::count(runnable, effective.everything(Axis::kExec)) != 0) {
    return {"Reading, and running whatever can be read.",
            {{"file-read* file-map-executable process-exec*", translator.allowed(Axis::kRead)}}};
  }
  return {"Reading and running.",
          {{"file-read* file-map-executable", translator.allowed(Axis::kRead)},
           {"process-exec*", translator.allowed(Axis::kExec)}}};
}

/// A filter for the paths that must not be created, renamed or removed: mainly the directories above each
/// write-protected path. Seatbelt matches by name, so renaming such a directory would move its contents out
/// of the rule's reach, and creating one could put the program's own files at a protected name.
Filter pinned_paths(const EffectivePolicy& effective, const Translator& translator) {
  const Set& writable = effective.allowed(Axis::kWrite);
  const std::vector<const Pattern*> protected_patterns = subtracted_patterns(writable);
  std::vector<Filter> filters{translator.parents(protected_patterns)};
  // Also exclude each protected path itself as a `literal`. There are reports that excluding it only with
  // `subpath` still lets the directory be created.
  for (const Pattern* pattern : protected_patterns) {
    if (pattern->is_literal() && !effective.allows(Axis::kWrite).matching(pattern->base_path()).empty() &&
        !writable.contains(pattern->base_path())) {
      filters.push_back(translator.path(pattern->exact(), true));
    }
  }
  return group("pinned", "What holds a protected path cannot be made, renamed or removed.",
               any_of(std::move(filters)), Filter::Kind::kSet);
}

/// Allows all writing on the writable paths, except on the pinned ones. A second rule lets the contents and
/// attributes of the pinned paths still be changed.
Section writing_section(const EffectivePolicy& effective, const Translator& translator) {
  const Filter writable = translator.allowed(Axis::kWrite);
  const Filter pinned = writable.is_nothing() ? Filter{} : pinned_paths(effective, translator);
  return {
      "Writing.",
      {{"file-write*", except(writable, pinned)},
       {"file-write-data file-write-mode file-write-owner file-write-flags file-write-times file-write-xattr",
        pinned.is_nothing() ? Filter{} : writable}}};
}

/// Allows connecting to the allowed Unix sockets, and binding those that are also writable.
Section socket_section(const EffectivePolicy& effective, const Translator& translator) {
  const Set& sockets = effective.allowed(Axis::kSocket);
  if (sockets.is_nothing()) return {};
  const Filter reachable = translator.allowed(Axis::kSocket);
  return {"Unix sockets.",
          {{"system-socket", word_filter("socket-domain", "AF_UNIX")},
           {"network-outbound", reachable},
           {"network-bind", overlap(sockets, effective.allowed(Axis::kWrite))
                                ? both(reachable, translator.allowed(Axis::kWrite))
                                : Filter{}}}};
}

/// Lets programs such as tsx, jest and Python's multiprocessing use sockets of their own. No other program
/// has any in a directory that was made for the command, but only the launcher knows whether TMPDIR is one.
Section own_socket_section(const EffectivePolicy& effective, const Translator& translator) {
  const std::string directory = effective.bound().directory("TMPDIR").value_or("/");
  const Set temporary = Set::beneath(directory, effective.bound().folding());
  if (directory == "/" || !effective.allowed(Axis::kWrite).contains(directory)) return {};
  const Set closed = ruled_out_besides_denies(effective, Axis::kSocket);
  if (is_subset(temporary, effective.denied(Axis::kSocket) | closed)) return {};
  const Filter own =
      translator.unless_denied(translator.of(temporary, Domain::kPath, false), Axis::kSocket, closed);
  return {"The command's own sockets, if its TMPDIR is new.",
          {{"system-socket", word_filter("socket-domain", "AF_UNIX"), kOwnTmpdirParameter},
           {"network-outbound network-bind", own, kOwnTmpdirParameter}}};
}

}  // namespace

std::vector<Section> file_sections(const EffectivePolicy& effective, const Translator& translator,
                                   Gaps& gaps) {
  const Set closed = ruled_out_besides_denies(effective, Axis::kRead);
  return {{"The loader opens the root before main, and aborts if it cannot.",
           {{"file-read*", string_filter("literal", "/")}}},
          reading_section(effective, translator),
          writing_section(effective, translator),
          walking_section(effective, translator, closed),
          parents_section(effective, translator, closed, gaps),
          socket_section(effective, translator),
          own_socket_section(effective, translator)};
}

}  // namespace dshc::seatbelt
