// The parts of the Windows host that have a source file of their own. Each does what Host's method of that
// name says.
#pragma once

#include "compiler/host/host.hpp"

namespace dshc::platform {

// status.cpp
FileStatus status_of(const std::string& path, LastLink last);
std::string real_path_of(const std::string& path);
std::string link_text_of(const std::string& path);
std::vector<DirectoryEntry> list_directory(const std::string& path, const EntryFilter& wanted);

// writing.cpp
std::unique_ptr<StagedFile> stage_file(const std::string& path, std::string bytes,
                                       std::shared_ptr<void> uninterrupted);
void create_file(const std::string& path, std::string_view bytes, unsigned mode);

// programs.cpp
ProgramResult run_to_end(const std::vector<std::string>& command, const std::string& directory);

}  // namespace dshc::platform
