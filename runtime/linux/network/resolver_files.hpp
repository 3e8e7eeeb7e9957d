// The files that make programs in a private network ask dshc's name server about every other machine.
#pragma once

#include <map>

#include "compiler/files/view.hpp"

namespace dshc::runtime {

/// The contents to show in place of the host's /etc/resolv.conf, /etc/hosts and /etc/nsswitch.conf, by their
/// real paths. One that is missing or may not be read is left out, since resolvers then do the right thing
/// anyway.
std::map<std::string, std::string> resolver_files(const FileView& view);

}  // namespace dshc::runtime
