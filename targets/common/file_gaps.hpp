// Gaps that are shared by the back ends that attach rights to existing files and directories, such as bwrap,
// Landlock and Windows. Unlike a back end that matches path names on every access, they cannot protect or
// grant a file that appears after launch.
#pragma once

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// The paths that allow rules name for `axis`, ignoring exceptions and denies. This estimates where `axis` is
/// granted when there is no view to consult.
Set named_trees(const EffectivePolicy& effective, Axis axis);
/// The topmost existing directories on which `axis` is allowed, together with everything beneath them.
Set existing_trees(const FileView& view, Axis axis);
/// The paths that get `axis` if each node of the view gets exactly its own rights and every other path
/// inherits from the nearest node above it. This includes paths that do not exist yet.
Set granted_by_nodes(const FileView& view, Axis axis);

/// Records `late-path` for each restriction that overlaps `trees`. These are the trees in which a file that
/// appears after launch inherits `axis`.
void add_late_paths(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps);
/// Records `creatable-path` for each restriction on writing that overlaps `writable`, where the program could
/// create a denied path that does not exist at launch.
void add_creatable_paths(const EffectivePolicy& effective, const Set& writable, Gaps& gaps);
/// Records `exec-filter` for a back end that lets every readable file be run. `backend` is its name,
/// for the message.
void add_exec_filter(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps);
/// Records `replaceable-link` for each symbolic link that leads to a write-protected path but lies in a
/// writable directory, where the program can replace the link.
void add_replaceable_links(const FileView& view, Gaps& gaps);
/// Records `process-files` for each restriction within `trees` that is aimed at /proc/PID,
/// /proc/self or /proc/thread-self.
void add_process_files(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps);
/// Records `unsafe-link` for each allow that was not followed through a link.
void add_unsafe_links(const FileView& view, Gaps& gaps);
/// Records the gaps that depend on the files of this machine: `missing-path`, `fixed-file`, `ignored-case`,
/// `unsafe-link`, `unreadable-directory` and `missing-loader`.
void add_view_gaps(const FileView& view, Gaps& gaps);

}  // namespace dshc
