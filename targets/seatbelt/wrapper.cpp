// Writes Seatbelt's `sh` format: a script that finds the values of the profile's parameters, filters the
// environment, and runs a command under sandbox-exec. The shell functions that it calls are in wrapper.sh.
#include "compiler/semantics/environment.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/shell.hpp"
#include "targets/seatbelt/seatbelt.hpp"
#include "targets/seatbelt/variables.hpp"

namespace dshc::seatbelt {
namespace {

constexpr std::string_view kBindingFunctions =
#include "embedded/targets/seatbelt/wrapper.sh.inc"
    ;

/// Returns shell code that sets `dshc_NAME` for each unbound parameter from the script's `-D` options. A
/// parameter that dshc itself would take from the environment defaults to that variable, except TMPDIR.
std::string read_options(const Policy& policy, const std::set<std::string>& unbound_names) {
  std::string defaults;
  for (const std::string& name : unbound_names) {
    const bool from_env = policy.parameters.at(name).from_env || name == "HOME";
    defaults += sformat("dshc_{}={}\n", name, from_env && name != "TMPDIR" ? "${" + name + "-}" : "");
  }
  return defaults + read_definitions(unbound_names, true);
}

/// Returns shell code that checks the values of the unbound parameters. Directories are resolved to real
/// paths and, except for HOME, must not be at or above the home directory.
std::string bind_at_launch(const Policy& policy, const std::set<std::string>& unbound_names) {
  std::string text;
  for (const std::string& name : unbound_names) {
    const Parameter& parameter = policy.parameters.at(name);
    if (name == "HOME") {
      text += "dshc_HOME=$dshc_home\n";
    } else if (parameter.in_path) {
      if (name == "WORKSPACE")
        text += "if [ -z \"$dshc_WORKSPACE\" ]; then find_workspace; dshc_WORKSPACE=$dshc_real; fi\n";
      if (name == "TMPDIR")
        text += "if [ -z \"$dshc_TMPDIR\" ]; then make_temporary; dshc_TMPDIR=$dshc_real; fi\n";
      text += sformat("apart_from_home {0} \"$dshc_{0}\"\ndshc_{0}=$dshc_real\n", name);
    } else {
      text += sformat("[ -n \"$dshc_{0}\" ] || fail '{0} has no value; pass -D {0}=...'\n", name);
    }
  }
  return text;
}

/// Returns shell code that exits if a path compiled into the profile is wrong on the machine that runs it. A
/// value given at compile time must be a real path, and a `from env` variable must agree with its default.
std::string check_compiled_values(const BoundPolicy& bound, const std::set<std::string>& unbound_names) {
  std::string text;
  for (const auto& [name, parameter] : bound.policy().parameters) {
    if (!parameter.in_path || !bound.directory(name)) continue;
    const auto [root, rest] = bound.split(*bound.directory(name));
    if (!root.empty() && !unbound_names.contains(root)) continue;
    const std::string path = (root.empty() ? "" : "\"$dshc_" + root + "\"") +
                             shell_word(root.empty() && rest.empty() ? "/" : rest);
    if (bound.values().contains(name)) {
      text += sformat("require_real {} {}\n", name, path);
      // If HOME was also given at compile time, the policy's checks have already seen where this path lies
      // relative to it. Otherwise the script has to check that.
      if (!bound.values().contains("HOME"))
        text += sformat("[ ! -d {1} ] || apart_from_home {0} {1}\n", name, path);
    } else if (parameter.from_env && parameter.default_path) {
      text += sformat(
          "[ -z \"${{{0}-}}\" ] || [ \"${0}\" = {1} ] || [ \"${0}\" -ef {1} ] ||\n"
          "  fail '{0} is set, but the profile has its default; compile with -D {0}=...'\n",
          name, path);
    }
  }
  return text;
}

/// Whether the parameter was given a path at compile time. One that is for Windows does not count.
bool is_compiled_in(const BoundPolicy& bound, const std::string& name) {
  return bound.values().contains(name) && canonical_path(bound.values().at(name), Os::kMacos);
}

/// The variables of variables.hpp, each with the shell word for its value.
Environment default_variables(const Request& request, bool has_tmpdir) {
  Environment words;
  for (const auto& [name, value] : network_variables(request.effective, request.proxy_port))
    words[name] = shell_word(value);
  if (is_compiled_in(request.effective.bound(), "TMPDIR")) {
    for (const auto& [name, value] : temporary_variables(request.effective, false))
      words[name] = shell_word(value);
  }
  if (!has_tmpdir) return words;
  for (const auto& [name, suffix] : kVariablesInTmpdir) words[name] = sformat("\"$dshc_TMPDIR{}\"", suffix);
  words[kTmpdirNameVariable] = "\"$dshc_temporary_name\"";
  return words;
}

}  // namespace

std::string write_wrapper(const Request& request, const std::string& profile,
                          const std::set<std::string>& parameters, const Gaps& gaps) {
  const BoundPolicy& bound = request.effective.bound();
  const Policy& policy = bound.policy();
  require_fit_for_command_line(profile, policy);
  std::set<std::string> unbound_names = parameters;
  const std::string filter = environment_filter(
      request,
      [&](const std::string& name) { return sformat("\"$dshc_{}\"", *unbound_names.insert(name).first); },
      Launcher::kSandboxExec, default_variables(request, parameters.contains("TMPDIR")));
  const bool home_is_unbound = !is_compiled_in(bound, "HOME");
  if (home_is_unbound) unbound_names.insert("HOME");

  const std::string comments =
      "# Usage: sh THIS [-D NAME=VALUE]... [--] COMMAND...\n" + gaps.as_comments('#');
  std::string text = script_heading(comments) + "\n" + without_first_line(kBindingFunctions) + "\n" +
                     read_options(policy, unbound_names);
  text += home_is_unbound ? "[ -n \"$dshc_HOME\" ] || fail 'HOME has no value; pass -D HOME=...'\n"
                            "real_directory HOME \"$dshc_HOME\"\ndshc_home=$dshc_real\n"
                          : sformat(
                                "dshc_home={}\n[ \"$dshc_home\" -ef \"${{HOME-}}\" ] || fail \"this was "
                                "compiled for the home directory $dshc_home\"\n",
                                shell_word(*bound.directory("HOME")));
  text += bind_at_launch(policy, unbound_names) + check_compiled_values(bound, unbound_names);
  if (unbound_names.contains("TMPDIR")) text += "export TMPDIR=\"$dshc_TMPDIR\"\n";
  if (is_compiled_in(bound, "TMPDIR"))
    text += sformat("export TMPDIR={}\n", shell_word(bound.directory("TMPDIR").value()));
  text +=
      "\n# Not from PATH, where the command may have put one of its own.\n"
      "[ -x /usr/bin/sandbox-exec ] || fail '/usr/bin/sandbox-exec is missing; this script is for macOS'\n"
      "find_terminal\n"
      "set -- /usr/bin/sandbox-exec";
  text += sformat(R"( ${{dshc_terminal:+-D "{}=$dshc_terminal"}})", kTerminalParameter);
  text += sformat(" ${{dshc_temporary_name:+-D {}=1}}", kOwnTmpdirParameter);
  for (const std::string& name : parameters) text += sformat(" -D \"{0}=$dshc_{0}\"", name);
  return text + " -p " + shell_word(profile) + " -- \"$@\"\n" + filter + std::string(kExecFiltered);
}

}  // namespace dshc::seatbelt
