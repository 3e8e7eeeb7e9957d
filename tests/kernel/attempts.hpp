// Accesses for tests/helpers/prober.cpp to try inside a sandbox, each with the outcome that a test wants.
#pragma once

#include "tests/support/call_site.hpp"
#include "tests/support/process.hpp"

namespace test {

struct Attempt {
  /// An action of the prober and its argument: `read`, `append`, `create`, `mkdir`, `symlink`, `chmod`,
  /// `truncate`, `remove` or `socket` with a path; `rename` or `link` with `FROM>TO`; `connect`, `udp` or
  /// `bind` with a port on the loopback address; or `try` with the name of a system feature, such as
  /// `io_uring`.
  std::string action;
  std::string argument;
  bool should_succeed;
  CallSite written_at;
};

/// The prober makes the attempts in order in one process, so each sees the effects of those before it.
using Attempts = std::vector<Attempt>;

inline Attempt allowed(std::string action, std::string argument, CallSite caller = CallSite::here()) {
  return {std::move(action), std::move(argument), true, caller};
}

inline Attempt denied(std::string action, std::string argument, CallSite caller = CallSite::here()) {
  return {std::move(action), std::move(argument), false, caller};
}

/// The arguments that tell the prober to make `attempts`.
Words prober_arguments(const Attempts& attempts);

/// Compares what the prober printed with `attempts`. Each attempt with the wrong outcome is a failure at the
/// line where the attempt is written, and the message names `target` and `user`. Returns whether all were
/// right.
bool check_outcomes(const Attempts& attempts, const Result& prober, const std::string& target,
                    std::optional<unsigned> user);

}  // namespace test
