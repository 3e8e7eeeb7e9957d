#include "tests/support/same_text.hpp"

#include <doctest/doctest.h>

#include "tests/support/scratch.hpp"

namespace test {

void check_same_text(const std::string& wanted, const std::string& actual, const std::string& what,
                     CallSite caller) {
  if (wanted == actual) return;
  const Scratch scratch;
  scratch.write("wanted", wanted);
  scratch.write("actual", actual);
  const Result diff =
      run_unrecorded({"diff", "-u", "--text", "--label", "wanted", "--label", "actual", "wanted", "actual"},
                     {scratch.root()});
  // diff ends with status 1 when it has found differences. Any other status means that it could not compare.
  const std::string report = diff.status == 1
                                 ? diff.out
                                 : "`diff` ended with status " + std::to_string(diff.status) + "\n" +
                                       diff.err + "--- wanted\n" + wanted + "\n--- actual\n" + actual;
  ADD_FAIL_CHECK_AT(caller.file, caller.line, what, " differs:\n", report);
}

}  // namespace test
