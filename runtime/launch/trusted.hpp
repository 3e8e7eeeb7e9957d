// What runs outside the sandbox must not be something that a confined command could have written.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/sets/set.hpp"

namespace dshc::runtime {

/// The real path behind the absolute `path`, unless the sandbox could have changed it or what it leads to.
std::optional<std::string> out_of_reach(const FileSystem& files, const Set& writable,
                                        const std::string& path);

/// The first program of that name in `search_path` that is out of reach.
std::optional<std::string> find_trusted(const FileSystem& files, const Set& writable, const std::string& name,
                                        const std::string& search_path);

/// PATH, or the usual directories.
std::string search_path(const std::map<std::string, std::string>& environment);

}  // namespace dshc::runtime
