#pragma once

#include <string>

#include "tests/support/call_site.hpp"

namespace test {

/// Checks that two texts are equal. If they are not, the failure gives `what`, which says which text this is,
/// and a unified diff: `-` marks the lines that were wanted and `+` the lines that came instead.
void check_same_text(const std::string& wanted, const std::string& actual, const std::string& what,
                     CallSite caller = CallSite::here());

}  // namespace test
