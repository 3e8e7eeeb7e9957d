// Finds the gaps of the `bwrap` target: the parts of a policy that mounts and namespaces cannot enforce.
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "targets/bwrap/bwrap.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/network.hpp"

namespace dshc::bwrap {
namespace {

/// Records the gaps for Unix sockets and named pipes. A read-only mount blocks neither, and a hidden
/// directory hides the sockets in it.
void add_socket_gaps(const EffectivePolicy& effective, const FileView* view, const CoveredGaps& covered,
                     Gaps& gaps) {
  const Set& sockets = effective.allowed(Axis::kSocket);
  const Set& readable = effective.allowed(Axis::kRead);
  if (!covered.abstract_sockets && !covered.by_proxy && shares_network(effective)) {
    gaps.add(Code::kAbstractSocket, nullptr, Axis::kSocket, effective.everything(Axis::kSocket) - sockets,
             "the host's abstract sockets are reachable along with its network");
  }
  if (!covered.socket_files)
    gaps.add(Code::kSocketFile, nullptr, Axis::kSocket, readable - sockets,
             "socket files in readable trees stay reachable");
  if (!covered.by_landlock) {
    gaps.add(Code::kSocketFile, nullptr, Axis::kSocket, readable - effective.allowed(Axis::kWrite),
             "named pipes in read-only trees can be written");
  }
  // An allowed socket file gets its own bind mount, but a directory of sockets stays hidden unless it is
  // readable. Only the file system can tell which of the two a rule names, so this check needs a view.
  if (view == nullptr) return;
  const Set directories = existing_trees(*view, Axis::kSocket);
  for (const Term& term : effective.allows(Axis::kSocket)) {
    gaps.add(Code::kHiddenSocket, &term, Axis::kSocket, (term.set & sockets & directories) - readable,
             [](const std::string& witness) {
               return sformat("sockets in `{}` stay hidden, since it may not be read; name each socket",
                              witness);
             });
  }
}

/// Records the gaps of the trees that `run --live` serves through FUSE.
void add_served_gaps(const FileView& view, Gaps& gaps) {
  const EffectivePolicy& effective = view.effective;
  const Set served = view.served_paths();
  if (served.is_nothing()) return;
  for (const Term& term : effective.allows(Axis::kSocket)) {
    // Report only rules that name an existing socket file. A rule that names a directory is there for sockets
    // that the program creates itself, and those work through FUSE.
    if (!term.head.pattern().is_literal() ||
        view.files->status(term.head.pattern().base_path()).kind != FileKind::kSocket)
      continue;
    gaps.add(Code::kHiddenSocket, &term, Axis::kSocket, term.set & effective.allowed(Axis::kSocket) & served,
             "the host's sockets cannot be reached through the live view");
  }
  for (const Axis axis : {Axis::kRead, Axis::kWrite}) {
    for (const Restriction& restriction : restrictions(effective, axis)) {
      if (restriction.term->rule == &effective.policy().own_files) continue;
      gaps.add(Code::kUnsearchedLink, restriction.term, axis, restriction.subjects & served,
               "a link at a denied name does not protect its target if it is new, or `**` finds it in a "
               "subdirectory");
    }
  }
}

}  // namespace

void add_gaps(const EffectivePolicy& effective, const FileView* view, const CoveredGaps& covered,
              Gaps& gaps) {
  if (!covered.by_landlock) {
    if (!covered.by_proxy && shares_network(effective)) add_unfiltered_network(effective, "bwrap", gaps);
    add_exec_filter(effective, "bwrap", gaps);
    const Set devices = usable_devices(effective, view != nullptr ? plan_mounts(*view) : Options{});
    gaps.add(Code::kDeviceWrite, nullptr, Axis::kWrite, devices - effective.allowed(Axis::kWrite),
             [](const std::string& witness) {
               return sformat("readable devices such as `{}` are writable too", witness);
             });
  }
  add_socket_gaps(effective, view, covered, gaps);
  for (const Axis axis : {Axis::kRead, Axis::kWrite}) {
    const Set trees = view == nullptr
                          ? named_trees(effective, axis)
                          : existing_trees(*view, axis) -
                                (axis == Axis::kWrite ? view->filtered_paths() : view->served_paths());
    add_late_paths(effective, axis, trees, gaps);
    add_process_files(effective, axis, trees, gaps);
  }
  add_creatable_paths(effective,
                      view != nullptr ? granted_by_nodes(*view, Axis::kWrite) - view->filtered_paths()
                                      : named_trees(effective, Axis::kWrite),
                      gaps);
  if (view == nullptr) return;
  add_served_gaps(*view, gaps);
  add_replaceable_links(*view, gaps);
  add_view_gaps(*view, gaps);
}

}  // namespace dshc::bwrap
