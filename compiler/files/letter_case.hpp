// Finds the directories whose file system ignores the case of names, as exFAT and the drives of a Windows or
// Mac host do. A policy for Linux compares case, so there `.ENV` is a way around a deny of `.env`.
#pragma once

#include "compiler/files/view.hpp"

namespace dshc {

/// The topmost of the view's allowed directories in which an entry is also found under another case. One
/// directory is tried on each file system that holds the workspace or a denied file. An empty one shows
/// nothing.
PathSet directories_ignoring_case(const FileView& view);

}  // namespace dshc
