// The files that a launch touches or relies on outside the sandbox. A confined command can leave links and
// files behind for the next run to find, and these rules keep dshc from being misled by those.
#pragma once

#include "driver/context.hpp"
#include "runtime/events/audit.hpp"

namespace dshc::driver {

/// Adds write denies on the files of the policy and its ceilings, and on the real paths in `more`. A command
/// that could write its policy could choose the next command's sandbox. Throws Failure if one of the files is
/// named through a link that the command could replace.
void protect_own_files(EffectivePolicy& effective, const FileSystem& files,
                       const std::vector<std::string>& more);

/// The files in the workspace from which a later run may take its policy, whether or not this one does, and
/// whether or not they exist.
std::vector<std::string> default_policy_files(const EffectivePolicy& effective);

/// Adds write denies on `paths`, as dshc's own files.
void deny_as_own(EffectivePolicy& effective, const std::vector<std::string>& paths);

/// Whether create_directories() has anything to make.
bool has_directories_to_create(const EffectivePolicy& effective, const FileSystem& files);

/// Makes the directories that the policy says to `create`. Throws Failure if the path of a missing one leads
/// through a link that the sandbox can replace, since dshc would then make it wherever the command chose. The
/// standard library's are caches, which are skipped if they cannot be made or written, or there is no home.
void create_directories(const Context& context, const EffectivePolicy& effective);

/// Opens the audit log at `path`, and makes it private. Throws Failure if the sandbox could have redirected
/// that path or could reach the file in another way, or if the file holds something other than a log.
runtime::Audit open_audit(const Context& context, const EffectivePolicy& effective, const std::string& path,
                          const Environment& caller);

}  // namespace dshc::driver
