// Gaps of the back ends that protect files rather than names.
#pragma once

#include "compiler/files/view.hpp"
#include "targets/common/gaps.hpp"

namespace dshc {

/// The trees that allow rules name: where `axis` may be granted, as far as can be told without a machine.
Set named_trees(const EffectivePolicy& effective, Axis axis);
/// The existing directories at which `axis` starts to be allowed, each with all beneath it.
Set existing_trees(const FileView& view, Axis axis);
/// What is granted if every node gets exactly its rights: names that appear later included.
Set granted_by_nodes(const FileView& view, Axis axis);

/// `late-path` for each restriction that reaches into `trees`, in which a new file gets the right.
void add_late_paths(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps);
/// `creatable-path` for each restriction that reaches into `writable`.
void add_creatable_paths(const EffectivePolicy& effective, const Set& writable, Gaps& gaps);
/// `exec-filter`, for a `backend` that runs whatever can be read.
void add_exec_filter(const EffectivePolicy& effective, std::string_view backend, Gaps& gaps);
/// `replaceable-link` for each write-denied link in a writable directory.
void add_replaceable_links(const FileView& view, Gaps& gaps);
/// `process-files` for each restriction on a process's directory within `trees`.
void add_process_files(const EffectivePolicy& effective, Axis axis, const Set& trees, Gaps& gaps);
/// `missing-path`, `unsafe-link`, `unreadable-directory` and `missing-loader`.
void add_view_gaps(const FileView& view, Gaps& gaps);

}  // namespace dshc
