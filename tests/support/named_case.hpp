// Test cases that are known only at run time, such as one for each file in a folder.
#pragma once

#include <functional>
#include <string>

#include "tests/support/call_site.hpp"

namespace test {

/// Adds a test case that doctest lists, selects and reports like one written with TEST_CASE. Call it before
/// main() starts, from the initialiser of a variable at namespace scope. The case belongs to the caller's
/// source file, and so to the suite of that folder. A name that is registered twice gives a failing case.
void register_case(const std::string& name, std::function<void()> body, CallSite caller = CallSite::here());

}  // namespace test
