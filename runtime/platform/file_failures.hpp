// The messages for a file that cannot be read or written, which are the same on every system.
#pragma once

#include "grammar/support/error.hpp"
#include "grammar/support/text.hpp"

namespace dshc::platform {

inline Failure read_failure(const std::string& path, const SystemError& error) {
  return Failure(sformat("cannot read `{}`: {}", path, error.message()),
                 error.is(std::errc::is_a_directory) ? "name a policy file in it"
                                                     : "check the path and its permissions");
}

/// For a file that ReadRule::kRegularFile refuses.
inline Failure not_regular_failure(const std::string& path) {
  return Failure(sformat("cannot read `{}`: it is not a regular file", path), "name a policy file");
}

/// `otherwise` is the remedy for an error that has none of its own.
inline Failure write_failure(const std::string& path, const SystemError& error,
                             const std::string& otherwise = "choose a file that can be written") {
  return Failure(sformat("cannot write `{}`: {}", path, error.message()),
                 error.is(std::errc::no_such_file_or_directory) ? "create its directory first"
                 : error.is(std::errc::no_space_on_device)      ? "free some space"
                                                                : otherwise);
}

}  // namespace dshc::platform
