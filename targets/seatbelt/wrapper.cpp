// The `sh` format: a profile, with what binds its parameters and filters the environment.
#include "compiler/semantics/environment.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/shell.hpp"
#include "targets/seatbelt/seatbelt.hpp"

namespace dshc::seatbelt {
namespace {

/// The profile is an argument, since a file could be rewritten from inside. macOS has 1 MiB for all of them.
constexpr std::size_t kMostProfileBytes = std::size_t{768} << 10U;

constexpr std::string_view kBindingFunctions =
#include "embedded/targets/seatbelt/wrapper.sh.inc"
    ;

/// Reads the `-D` options, and falls back on the environment where dshc would.
std::string read_options(const Policy& policy, const std::set<std::string>& open) {
  std::string defaults;
  std::string cases;
  for (const std::string& name : open) {
    const bool from_env = policy.parameters.at(name).from_env || name == "HOME";
    defaults += sformat("dshc_{}={}\n", name,
                        name == "TMPDIR" ? "${TMPDIR:-/tmp}"
                        : from_env       ? "${" + name + "-}"
                                         : "");
    cases += sformat("    {0}=*) dshc_{0}=${{2#*=}} ;;\n", name);
  }
  return sformat(R"({}while [ "${{1-}}" = -D ]; do
  case ${{2-}} in
{}    *) fail {} ;;
  esac
  shift 2
done
if [ "${{1-}}" = -- ]; then shift; fi
[ "$#" -gt 0 ] || fail 'name a command to run'
)",
                 defaults, cases,
                 shell_word("-D takes NAME=VALUE, for " + listed({open.begin(), open.end()}, "or")));
}

std::string bind_open(const Policy& policy, const std::set<std::string>& open) {
  std::string text;
  for (const std::string& name : open) {
    const Parameter& parameter = policy.parameters.at(name);
    if (name == "HOME") {
      text += "dshc_HOME=$dshc_home\n";
    } else if (parameter.in_path || parameter.span.source == nullptr) {
      if (name == "WORKSPACE")
        text += "if [ -z \"$dshc_WORKSPACE\" ]; then find_workspace; dshc_WORKSPACE=$dshc_real; fi\n";
      text += sformat("apart_from_home {0} \"$dshc_{0}\"\ndshc_{0}=$dshc_real\n", name);
    } else {
      text += sformat("[ -n \"$dshc_{0}\" ] || fail '{0} has no value; pass -D {0}=...'\n", name);
    }
  }
  return text;
}

/// Refuses a machine on which what the profile has built in is wrong.
std::string check_fixed(const BoundPolicy& bound, const std::set<std::string>& open) {
  std::string text;
  for (const auto& [name, parameter] : bound.policy().parameters) {
    if (!parameter.in_path || !bound.directory(name)) continue;
    const auto [root, rest] = bound.split(*bound.directory(name));
    if (!root.empty() && !open.contains(root)) continue;
    const std::string path = (root.empty() ? "" : "\"$dshc_" + root + "\"") +
                             shell_word(root.empty() && rest.empty() ? "/" : rest);
    if (bound.values().contains(name)) {
      text += sformat("require_real {} {}\n", name, path);
      // With both known, the checks have seen how they lie.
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

}  // namespace

std::string write_wrapper(const Request& request, const std::string& profile,
                          const std::set<std::string>& parameters, const Gaps& gaps) {
  const BoundPolicy& bound = request.effective.bound();
  const Policy& policy = bound.policy();
  if (profile.size() > kMostProfileBytes) {
    throw Refusal({Code::kTargetLimit, policy.start(),
                   sformat("the profile has {} bytes, too many for a command line", profile.size()),
                   "use the format `sbpl`, and pass the file with `sandbox-exec -f`"});
  }
  std::set<std::string> open = parameters;
  const std::string filter = environment_filter(
      request, [&](const std::string& name) { return sformat("\"$dshc_{}\"", *open.insert(name).first); });
  const bool home_is_open =
      !bound.values().contains("HOME") || !canonical_path(bound.values().at("HOME"), Os::kMacos);
  if (home_is_open) open.insert("HOME");

  std::vector<std::string> comments{"Usage: sh THIS [-D NAME=VALUE]... [--] COMMAND..."};
  for (const std::string& gap : gaps.summary()) comments.push_back("Gap: " + gap);
  std::string text = script_heading(comments) + "\n" +
                     std::string(kBindingFunctions.substr(kBindingFunctions.find('\n') + 1)) + "\n" +
                     read_options(policy, open);
  text += home_is_open ? "[ -n \"$dshc_HOME\" ] || fail 'HOME has no value; pass -D HOME=...'\n"
                         "real_directory HOME \"$dshc_HOME\"\ndshc_home=$dshc_real\n"
                       : sformat(
                             "dshc_home={}\n[ \"$dshc_home\" -ef \"${{HOME-}}\" ] || fail \"this was "
                             "compiled for the home directory $dshc_home\"\n",
                             shell_word(*bound.directory("HOME")));
  text += bind_open(policy, open) + check_fixed(bound, open);
  if (open.contains("TMPDIR")) text += "export TMPDIR=\"$dshc_TMPDIR\"\n";
  text +=
      "\n# Not from PATH, where the command may have put one of its own.\n"
      "[ -x /usr/bin/sandbox-exec ] || fail '/usr/bin/sandbox-exec is missing; this script is for macOS'\n"
      "set -- /usr/bin/sandbox-exec";
  for (const std::string& name : parameters) text += sformat(" -D \"{0}=$dshc_{0}\"", name);
  return text + " -p " + shell_word(profile) + " -- \"$@\"\n" + filter + std::string(kExecFiltered);
}

}  // namespace dshc::seatbelt
