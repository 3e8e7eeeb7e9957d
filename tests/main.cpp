#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "tests/support/command_log.hpp"
#include "tests/support/silent_reporter.hpp"

namespace {

/// Counts the selected test cases, so that main() can fail a run in which a misspelt filter selected none.
/// doctest itself passes such a run.
struct Counter : test::SilentReporter {
  static inline unsigned selected = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

  explicit Counter(const doctest::ContextOptions& /*options*/) {}
  void test_run_end(const doctest::TestRunStats& stats) override {
    selected = stats.numTestCasesPassingFilters;
  }
  void report_query(const doctest::QueryData& /*data*/) override { selected = 1; }
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<Counter>("counter", 0, false);
  test::report_commands_on_failure();
  const int status = doctest::Context(argc, argv).run();
  return status != 0 || Counter::selected == 0 ? 1 : 0;
}
