#include "targets/bwrap/bwrap.hpp"

#include "compiler/sets/solver.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/bwrap/wrapper/wrapper.hpp"
#include "targets/common/file_gaps.hpp"
#include "targets/common/shell.hpp"

namespace dshc::bwrap {
namespace {

/// bwrap accepts at most 9,000 arguments, including the command's. This limit leaves 1,000 for the command.
constexpr std::size_t kMostArguments = 8000;

/// Writes the `sh` format for one file system: a script that filters the environment and then runs its
/// arguments under bwrap.
std::string write_script(const Request& request, const Options& options, const Gaps& gaps) {
  const std::string comments =
      "# Usage: sh THIS COMMAND...\n"
      "# It is right only for the file system as it was when it was made.\n" +
      gaps.as_comments('#');
  std::string text = script_heading(comments) + R"(
# Not from PATH, where the command may have put a bwrap of its own.
dshc_bwrap=/usr/bin/bwrap
[ -x "$dshc_bwrap" ] || dshc_bwrap=/usr/local/bin/bwrap
[ -x "$dshc_bwrap" ] || fail 'bwrap is not installed'
set -- "$dshc_bwrap" \
)";
  for (const Option& option : options) {
    text += " ";
    for (const std::string& word : option) text += " " + shell_word(word);
    text += " \\\n";
  }
  const auto unbound = [](const std::string& name) -> std::string {
    throw_missing_parameter(name, "a `setenv`");
  };
  return text + "  -- \"$@\"\n" + environment_filter(request, unbound, Launcher::kBwrap) +
         std::string(kExecFiltered);
}

}  // namespace

std::string as_args(const Options& options) {
  std::string bytes;
  for (const Option& option : options) {
    for (const std::string& word : option) bytes += word + '\0';
  }
  return bytes;
}

bool shares_network(const EffectivePolicy& effective) {
  return !is_empty(effective.allowed(Axis::kConnect) | effective.allowed(Axis::kListen));
}

Options isolation(bool private_network) {
  Options options{{"--unshare-user"}, {"--cap-drop", "ALL"},    {"--unshare-pid"},    {"--unshare-ipc"},
                  {"--unshare-uts"},  {"--unshare-cgroup-try"}, {"--die-with-parent"}};
  if (private_network) options.push_back({"--unshare-net"});
  return options;
}

void require_few_arguments(const Policy& policy, const Options& options) {
  std::size_t arguments = 0;
  for (const Option& option : options) arguments += option.size();
  if (arguments <= kMostArguments) return;
  throw Refusal({Code::kTargetLimit, policy.start(),
                 sformat("this takes {} arguments, and bwrap leaves room for {}", arguments, kMostArguments),
                 "allow or deny whole directories rather than the many files in them"});
}

std::optional<std::string> slow_start(const Options& options) {
  // bwrap rereads the whole mount table for each bind mount, so the time is quadratic. 300 of them take about
  // a quarter of a second.
  constexpr std::ptrdiff_t kManyBinds = 300;
  const auto binds =
      std::ranges::count_if(options, [](const Option& option) { return option.front().ends_with("bind"); });
  if (binds < kManyBinds) return std::nullopt;
  return sformat(
      "bwrap will be slow to start: the policy takes {} mounts here, and the time grows with the square of "
      "their number; name whole directories, or use `dshc run --live`",
      binds);
}

std::string lower(const Request& request, Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  if (request.format != "sh") add_environment_gap(effective, gaps);
  add_gaps(effective, request.view, {}, gaps);
  if (request.portable) {
    gaps.add_in(effective.nested(),
                [](const EffectivePolicy& nested, Gaps& found) { add_exec_filter(nested, "bwrap", found); });
  }
  if (request.view == nullptr && !request.portable) return "";
  Options options = isolation(!shares_network(effective));
  // --disable-userns stops the program from entering a nested user namespace, where it could drop the mounts
  // that keep directories from being renamed. --new-session stops it from injecting input into the caller's
  // terminal with TIOCSTI.
  options.insert(options.end(), {{"--disable-userns"}, {"--new-session"}});
  if (request.portable && request.format == "sh") return write_wrapper(request, options, gaps);
  std::ranges::move(request.portable ? plan_portable_mounts(effective, gaps) : plan_mounts(*request.view),
                    std::back_inserter(options));
  require_few_arguments(effective.policy(), options);
  if (request.format == "args") return as_args(options);
  if (request.format == "sh") return write_script(request, options, gaps);
  for (const Option& option : options) {
    for (const std::string& word : option) require_utf8(effective.policy(), word);
  }
  return json_arguments(options);
}

}  // namespace dshc::bwrap
