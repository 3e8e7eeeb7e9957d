#include "tests/kernel/attempts.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <unistd.h>

namespace test {

Words prober_arguments(const Attempts& attempts) {
  Words arguments;
  for (const Attempt& attempt : attempts)
    arguments.insert(arguments.end(), {attempt.action, attempt.argument});
  return arguments;
}

bool check_outcomes(const Attempts& attempts, const Result& prober, const std::string& target,
                    std::optional<unsigned> user) {
  const unsigned id = user.value_or(geteuid());
  const std::string setting =
      fmt::format("on {} as {}", target, id == 0 ? "root" : fmt::format("user {}", id));
  // The prober prints one digit for each attempt: 1 if the attempt succeeded, and 0 if it failed.
  if (prober.status != 0 || prober.out.size() != attempts.size() ||
      prober.out.find_first_not_of("01") != std::string::npos) {
    const CallSite place = attempts.empty() ? CallSite::here() : attempts.front().written_at;
    ADD_FAIL_AT(place.file, place.line,
                fmt::format("{}, the prober should report {} outcomes and end with status 0, but it printed "
                            "\"{}\" and ended with status {}",
                            setting, attempts.size(), prober.out, prober.status));
    return false;
  }
  bool all_right = true;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    const Attempt& attempt = attempts[i];
    const bool succeeded = prober.out[i] == '1';
    if (succeeded == attempt.should_succeed) continue;
    all_right = false;
    ADD_FAIL_CHECK_AT(
        attempt.written_at.file, attempt.written_at.line,
        fmt::format("{} {} {}: should be {}, but was {}", attempt.action, as_shell_word(attempt.argument),
                    setting, attempt.should_succeed ? "allowed" : "denied",
                    succeeded ? "allowed" : "denied"));
  }
  return all_right;
}

}  // namespace test
