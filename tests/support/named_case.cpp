#include "tests/support/named_case.hpp"

#include <doctest/doctest.h>

#include <map>

namespace test {
namespace {

/// The body of each registered case, by name. doctest keeps pointers to the names, which a map never moves.
std::map<std::string, std::function<void()>>& case_bodies() {
  static std::map<std::string, std::function<void()>> bodies;
  return bodies;
}

/// doctest takes only a plain function as a case, so all cases share this one, which finds the body by name.
void run_current_case() { case_bodies().at(doctest::getContextOptions()->currentTest->m_name)(); }

}  // namespace

void register_case(const std::string& name, std::function<void()> body, CallSite caller) {
  const auto [entry, is_new] = case_bodies().emplace(name, std::move(body));
  if (!is_new) {
    entry->second = [name] { FAIL("two test cases are named `", name, "`"); };
    return;
  }
  // This is what TEST_CASE expands to. doctest has no public function for it.
  doctest::detail::regTest(doctest::detail::TestCase(run_current_case, caller.file,
                                                     static_cast<unsigned>(caller.line),
                                                     doctest_detail_test_suite_ns::getCurrentTestSuite()) *
                           entry->first.c_str());
}

}  // namespace test
