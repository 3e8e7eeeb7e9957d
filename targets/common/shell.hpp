// The part of a wrapper script that filters the environment, in POSIX sh.
#pragma once

#include <functional>

#include "compiler/semantics/effective_policy.hpp"
#include "targets/target.hpp"

namespace dshc {

/// Lines that put arguments for env(1) before "$@": `-u` for each variable that must not pass, then any
/// proxy's and the `setenv`s. They call `fail MESSAGE`. `unbound` gives the shell word for a parameter
/// without a value. Throws Refusal for a `secret value` that grep cannot match.
std::string environment_filter(const Request& request,
                               const std::function<std::string(const std::string&)>& unbound);

/// The last line of a script, after the filter.
inline constexpr std::string_view kExecFiltered =
    "exec /usr/bin/env \"$@\" 3<&- 4<&- 5<&- 6<&- 7<&- 8<&- 9<&-\n";

/// The start of a script: the shebang, `comments`, and `fail`, which exits with status 125.
std::string script_heading(const std::vector<std::string>& comments);

}  // namespace dshc
