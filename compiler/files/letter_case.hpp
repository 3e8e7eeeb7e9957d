// Finds the directories whose file system ignores the case of names, as exFAT and the drives of a Windows or
// Mac host do. A policy for Linux compares case, so there `.ENV` is a way around a deny of `.env`.
#pragma once

#include "compiler/files/view.hpp"

namespace dshc {

/// The allowed directories in which an entry is also found under another case. One directory is tried on each
/// file system: the first that is the workspace, or in which rights change. If it has no name with a letter,
/// that file system is taken to compare case.
PathSet directories_ignoring_case(const FileView& view);

}  // namespace dshc
