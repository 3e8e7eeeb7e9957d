#pragma once

namespace test {

/// A line of a test. A function that checks something for its caller takes `CallSite caller =
/// CallSite::here()` and reports with ADD_FAIL_CHECK_AT, so that a failure points at the test and not at the
/// function. It stands in for std::source_location, which clang 14 lacks.
struct CallSite {
  const char* file;
  int line;

  static CallSite here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace test
