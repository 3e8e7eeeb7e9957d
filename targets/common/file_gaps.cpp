#include "targets/common/file_gaps.hpp"

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// Appends to `found` the topmost nodes at or beneath `node` that have (if `wanted`) or lack the right to
/// `axis`. Symbolic links are skipped, because no back end can attach rights to a link.
void topmost(const FileNode& node, Axis axis, bool wanted, std::vector<const FileNode*>& found) {
  if (node.kind == FileKind::kLink) return;
  if (node.rights.has(axis) == wanted) return found.push_back(&node);
  for (const FileNode& child : node.children) topmost(child, axis, wanted, found);
}

/// Appends to `granted` each subtree of `from` whose top node has `axis`, minus the subtrees within it that
/// lack `axis`. It then recurses into those, since a deeper node may have the right again.
void add_granted(const FileNode& from, Axis axis, std::vector<Set>& granted) {
  std::vector<const FileNode*> starts;
  topmost(from, axis, true, starts);
  for (const FileNode* start : starts) {
    std::vector<const FileNode*> cuts;
    topmost(*start, axis, false, cuts);
    std::vector<Set> holes;
    for (const FileNode* cut : cuts) {
      holes.push_back(Set::beneath(cut->path));
      add_granted(*cut, axis, granted);
    }
    const bool tree = start->kind == FileKind::kDirectory;
    granted.push_back((tree ? Set::beneath(start->path) : Set::exactly(start->path)) - Set::of(holes));
  }
}

/// The paths that `missing-path` must not report although no grant covers them. Nothing can exist beneath a
/// file, a symbolic link is either followed or reported as `unsafe-link`, and an unreadable directory is
/// reported as `unreadable-directory`.
Set accounted_for(const FileView& view) {
  std::vector<Set> accounted;
  view.root.for_each([&](const FileNode& node) {
    if (node.kind != FileKind::kDirectory || node.unreadable) accounted.push_back(Set::beneath(node.path));
  });
  for (const std::string& link : view.followed) accounted.push_back(Set::beneath(link));
  for (const UnsafeLink& unsafe : view.unsafe) accounted.push_back(Set::beneath(unsafe.link));
  return Set::of(accounted);
}

/// Records `missing-path` for what the user's own allow rules cover but no existing node grants. Rules from
/// the standard library are not reported.
void add_missing_paths(const FileView& view, Gaps& gaps) {
  const Set accounted = accounted_for(view);
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    const Set granted =
        granted_by_nodes(view, axis) | accounted | (axis == Axis::kWrite ? view.brokered_paths() : Set());
    for (const Term& term : view.effective.allows(axis)) {
      if (term.rule->span.standard()) continue;
      const Pattern& pattern = term.head.pattern();
      const auto message = [&](const std::string& witness) {
        if (pattern.is_literal() && witness == pattern.base_path()) {
          return sformat("`{}` does not exist, so it is not granted; create it first", witness);
        }
        return sformat("only what exists now is granted, so a new `{}` would not be", witness);
      };
      gaps.add(Code::kMissingPath, &term, axis, (term.set & view.effective.allowed(axis)) - granted, message);
    }
  }
}

/// Records `fixed-file` for each file that the user's own rules make writable, but not its directory.
void add_fixed_files(const FileView& view, Gaps& gaps) {
  view.root.for_each([&](const FileNode& directory) {
    if (directory.rights.has(Axis::kWrite) || view.is_brokered(directory.path)) return;
    for (const FileNode& file : directory.children) {
      if (!file.rights.has(Axis::kWrite) || !view.files->status(file.path).is_regular) continue;
      const Term* allow = view.effective.granting(Axis::kWrite, file.path);
      if (allow->rule->span.standard()) continue;
      gaps.add(Code::kFixedFile, allow, Axis::kWrite, Set::exactly(file.path),
               sformat("`{}` can be changed in place, but not replaced or removed", file.path));
    }
  });
}

void add_ignored_case(const FileView& view, Gaps& gaps) {
  for (const std::string& directory : view.ignoring_case) {
    for (const Axis axis : {Axis::kRead, Axis::kWrite}) {
      const Set& allowed = view.effective.allowed(axis);
      if (!allowed.contains(directory)) continue;
      gaps.add(Code::kIgnoredCase, view.effective.granting(axis, directory), axis,
               Set::beneath(directory) - allowed,
               sformat("`{}` ignores the case of names, so a denied file in it may be reached under another "
                       "spelling",
                       directory));
    }
  }
}

/// Records `unreadable-directory` for each directory at or beneath `node` that is denied as a whole because
/// dshc could not search it.
void add_unreadable(const FileNode& node, const FileView& view, Gaps& gaps) {
  if (node.unreadable) {
    const Set lost = Set::beneath(node.path) & view.effective.allowed(Axis::kRead);
    const auto witness = find_witness(lost);
    // If the current user cannot enter the directory and the program may not change its mode, the program
    // could not have used it anyway, so there is no gap to report.
    const bool closed = view.files->status(child_of(node.path, ".")).kind == FileKind::kUnknown &&
                        !view.effective.allowed(Axis::kWrite).contains(node.path);
    if (witness && !closed) {
      gaps.add(Code::kUnreadableDirectory, view.effective.granting(Axis::kRead, *witness), Axis::kRead, lost,
               sformat("`{}` cannot be searched for denied files, so all of it is denied", node.path));
    }
  }
  for (const FileNode& child : node.children) add_unreadable(child, view, gaps);
}

/// Records `missing-loader` if the policy lets some programs run, but not the machine's dynamic loader.
void add_missing_loader(const FileView& view, Gaps& gaps) {
  const Set& runnable = view.effective.allowed(Axis::kExec);
  if (is_empty(runnable)) return;
  for (const char* loader : {"/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1",
                             "/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1"}) {
    const auto real = view.files->resolve(loader);
    if (!real || view.files->status(real->path).kind != FileKind::kFile) continue;
    gaps.add(Code::kMissingLoader, nullptr, Axis::kExec, Set::exactly(real->path) - runnable,
             sformat("the loader `{}` may not be run, so no dynamically linked program can start", loader));
    return;
  }
}

}  // namespace

Set named_trees(const EffectivePolicy& effective, Axis axis) {
  std::vector<Set> heads;
  for (const Axis granting : granting_axes(axis)) {
    for (const Term& term : effective.allows(granting)) heads.push_back(term.head);
  }
  return axis == Axis::kExec ? Set::of(heads) & named_trees(effective, Axis::kRead) : Set::of(heads);
}

Set existing_trees(const FileView& view, Axis axis) {
  std::vector<const FileNode*> starts;
  topmost(view.root, axis, true, starts);
  std::vector<Set> trees;
  for (const FileNode* start : starts) {
    if (start->kind == FileKind::kDirectory) trees.push_back(Set::beneath(start->path));
  }
  return Set::of(trees);
}

Set granted_by_nodes(const FileView& view, Axis axis) {
  std::vector<Set> granted;
  add_granted(view.root, axis, granted);
  return Set::of(granted);
}

void add_late_paths(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps) {
  if (trees.is_nothing()) return;
  const Set exposed = trees - effective.allowed(axis);
  for (const Restriction& restriction : restrictions(effective, axis)) {
    // A `deny read` also restricts writing and running, but it is reported only once, on the `read` axis. It
    // is reported again for `socket`, which can be granted without `read`.
    const Rule& rule = *restriction.term->rule;
    if (!rule.allows && rule.axis != axis && axis != Axis::kSocket) continue;
    gaps.add(Code::kLatePath, restriction.term, axis, restriction.subjects & exposed,
             [](const std::string& witness) {
               return sformat(
                   "`{}` is not protected if it appears, or is replaced from outside, after launch", witness);
             });
  }
}

void add_creatable_paths(const EffectivePolicy& effective, const Set& writable, Gaps& gaps) {
  if (writable.is_nothing()) return;
  const Set exposed = writable - effective.allowed(Axis::kWrite);
  for (const Restriction& restriction : restrictions(effective, Axis::kWrite)) {
    gaps.add(Code::kCreatablePath, restriction.term, Axis::kWrite, restriction.subjects & exposed,
             [](const std::string& witness) {
               return sformat("the program can create `{}` where no such file exists at launch", witness);
             });
  }
}

void add_exec_filter(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps) {
  const std::string message =
      sformat("{} cannot stop a readable file from being run: accepting this lets all of them run", backend);
  const Set& readable = effective.allowed(Axis::kRead);
  for (const Term& term : effective.denies(Axis::kExec))
    gaps.add(Code::kExecFilter, &term, Axis::kExec, term.set & readable, message);
  gaps.add(Code::kExecFilter, nullptr, Axis::kExec, readable - effective.allows(Axis::kExec).all(), message);
}

void add_replaceable_links(const FileView& view, Gaps& gaps) {
  const EffectivePolicy& effective = view.effective;
  const Set& writable = effective.allowed(Axis::kWrite);
  const Set filtered = view.filtered_paths();
  for (const std::string& link : view.protected_links) {
    if (!writable.contains(parent_of(link)) || filtered.contains(link)) continue;
    const auto witness = find_witness(Set::beneath(link) - writable);
    if (!witness) continue;
    gaps.add(Code::kReplaceableLink, effective.restricting(Axis::kWrite, *witness), Axis::kWrite,
             Set::exactly(link),
             sformat("the program can replace the link `{}`, and so take over the protected `{}`", link,
                     *witness));
  }
  for (const auto& [link, target] : view.relaying_links) {
    if (!writable.contains(parent_of(link)) || filtered.contains(link) || writable.contains(target)) continue;
    gaps.add(Code::kReplaceableLink, effective.restricting(Axis::kWrite, target), Axis::kWrite,
             Set::exactly(link),
             sformat("the program can replace the link `{}`, through which a protected name leads to `{}`",
                     link, target));
  }
}

void add_process_files(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps) {
  const Set processes =
      Set::beneath("/proc/self") | Set::beneath("/proc/thread-self") |
      Set(Pattern("/proc", {Segment::glob({Piece::between('0', '9'), Piece::star()})}, Reach::kBeneath));
  for (const Restriction& restriction : restrictions(effective, axis)) {
    const Term& term = *restriction.term;
    // Collect only the patterns that are aimed at /proc. A pattern like `/**/name` is meant for ordinary
    // files, and `late-path` already reports it. A pattern that covers all of /proc can be enforced.
    std::vector<Set> aimed;
    (term.rule->allows ? term.except : term.head).for_each_pattern([&](const Pattern& pattern, bool adds) {
      const bool floating =
          pattern.base().empty() && !pattern.is_literal() && pattern.tail().front().is_deep();
      const bool reaches_proc = pattern.base().empty() || is_within(pattern.base(), "/proc");
      if (adds && reaches_proc && !floating && !pattern.matches("/proc")) aimed.emplace_back(pattern);
    });
    gaps.add(Code::kProcessFiles, &term, axis,
             (Set::of(aimed) & restriction.subjects & processes & trees) - effective.allowed(axis),
             [](const std::string& witness) {
               return sformat("a process's files cannot be told apart: accepting this opens `{}`", witness);
             });
  }
}

void add_unsafe_links(const FileView& view, Gaps& gaps) {
  for (const UnsafeLink& unsafe : view.unsafe) {
    const Axis axis = unsafe.term.rule->axis;
    const Set lost = unsafe.term.set - view.effective.allowed(axis) - view.effective.denied(axis);
    if (is_empty(lost)) continue;
    gaps.add(Code::kUnsafeLink, &unsafe.term, axis, Set::exactly(unsafe.link),
             sformat("the sandbox can replace the link `{}`, so `{}` is not granted through it", unsafe.link,
                     unsafe.term.head.pattern().base_path()));
  }
}

void add_view_gaps(const FileView& view, Gaps& gaps) {
  add_missing_paths(view, gaps);
  add_fixed_files(view, gaps);
  add_ignored_case(view, gaps);
  add_unsafe_links(view, gaps);
  add_unreadable(view.root, view, gaps);
  add_missing_loader(view, gaps);
}

}  // namespace dshc
