// Choosing programs that will run outside the sandbox. Such a program must not be one that a confined command
// could have written, or the next run would start the command's code unconfined.
//
// Throughout, `writable` is everything that some confined mode might write; see possibly_writable.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/sets/set.hpp"

namespace dshc::runtime {

/// The real path behind the absolute `path`. Nothing if the sandbox could have written that file, or
/// replaced a link on the way to it.
std::optional<std::string> out_of_reach(const FileSystem& files, const Set& writable,
                                        const std::string& path);

/// The real path of the first program called `name` in the directories of `search_path` that is out of
/// the sandbox's reach.
std::optional<std::string> find_trusted(const FileSystem& files, const Set& writable, const std::string& name,
                                        const std::string& search_path);

/// The value of PATH, or if that is not set the usual directories.
std::string search_path(const Environment& environment);

}  // namespace dshc::runtime
