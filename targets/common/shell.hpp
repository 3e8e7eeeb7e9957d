// The POSIX sh code that the bwrap and Seatbelt wrapper scripts share: their heading, options, and the
// filtering of environment variables.
#pragma once

#include <functional>

#include "compiler/semantics/environment.hpp"
#include "targets/target.hpp"

namespace dshc {

/// The program in "$1" of a wrapper, which sets the sandbox up and so is not confined itself.
enum class Launcher { kSandboxExec, kBwrap };

/// Returns shell code that prepends arguments for env(1) to "$@": a `-u NAME` for each variable that the
/// policy withholds, then assignments for the proxy variables and the `setenv` statements. The code calls
/// `fail`, which script_heading defines.
///
/// `unbound` returns the shell word to use for a parameter that has no value at compile time. `defaults` has
/// shell words for variables that the command gets unless the policy sets them or passes the caller's on.
/// Throws Refusal if a `secret value` pattern cannot be translated for grep.
std::string environment_filter(const Request& request,
                               const std::function<std::string(const std::string&)>& unbound,
                               Launcher launcher, const Environment& defaults = {});

/// The last line of a wrapper script, which follows environment_filter. It runs "$@" through env(1) with
/// descriptors 3 to 9 closed.
inline constexpr std::string_view kExecFiltered =
    "exec /usr/bin/env \"$@\" 3<&- 4<&- 5<&- 6<&- 7<&- 8<&- 9<&-\n";

/// Returns shell code that takes leading `-D NAME=VALUE` options and a `--` off "$@", and sets `dshc_NAME`
/// for each. It fails for a name that is not among `names`.
std::string read_definitions(const std::set<std::string>& names, bool allows_empty);

/// An embedded *.sh file without its first line, which tells shellcheck how to read that file alone.
std::string without_first_line(std::string_view part);

/// The start of a script: the shebang, the whole lines `comments`, and `fail`, which exits with status 125.
std::string script_heading(const std::string& comments);

}  // namespace dshc
