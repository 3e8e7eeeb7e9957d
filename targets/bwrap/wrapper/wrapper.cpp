#include "targets/bwrap/wrapper/wrapper.hpp"

#include "grammar/support/text.hpp"
#include "targets/bwrap/wrapper/globs.hpp"
#include "targets/bwrap/wrapper/rules.hpp"
#include "targets/common/shell.hpp"

namespace dshc::bwrap {
namespace {

constexpr std::array<std::string_view, 5> kParts{
#include "embedded/targets/bwrap/wrapper/paths.sh.inc"
    ,
#include "embedded/targets/bwrap/wrapper/values.sh.inc"
    ,
#include "embedded/targets/bwrap/wrapper/search.sh.inc"
    ,
#include "embedded/targets/bwrap/wrapper/mounts.sh.inc"
    ,
#include "embedded/targets/bwrap/wrapper/launch.sh.inc"
};

/// The gaps that depend on the machine's files, and that the script therefore reports at launch.
constexpr std::array kGapsAtLaunch{Code::kUnsafeLink, Code::kReplaceableLink, Code::kUnreadableDirectory};

void add_pattern_gaps(const EffectivePolicy& effective, Gaps& gaps) {
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    for (const Terms* terms : {&effective.allows(axis), &effective.denies(axis)}) {
      for (const Term& term : *terms) {
        bool is_exact = true;
        term.set.for_each_pattern(
            [&](const Pattern& pattern, bool /*adds*/) { is_exact &= is_exact_in_shell(pattern.tail()); });
        if (!is_exact) {
          gaps.add(Code::kApproximatePattern, &term, axis, term.set,
                   "for names outside ASCII, `?` and brackets allow less and deny more");
        }
      }
    }
    for (const Term& term : effective.allows(axis)) {
      if (term.rule->span.standard() || term.head.pattern().is_literal()) continue;
      gaps.add(Code::kMissingPath, &term, axis, term.set & effective.allowed(axis),
               [](const std::string& witness) {
                 return sformat("only what exists at launch is granted, so a new `{}` would not be", witness);
               });
    }
  }
}

/// The codes among kGapsAtLaunch that the policy accepts everywhere, each between spaces.
std::string accepted_at_launch(const EffectivePolicy& effective) {
  std::string codes = " ";
  for (const Code code : kGapsAtLaunch) {
    if (Accepted(effective, code, {TargetId::kBwrap}).is_unlimited()) codes += sformat("{} ", name_of(code));
  }
  return codes;
}

}  // namespace

std::string write_wrapper(const Request& request, const Options& options, Gaps& gaps) {
  add_pattern_gaps(request.effective, gaps);
  // Only the path rules are taken from this, since the network's may have been replaced for a proxy.
  const EffectivePolicy at_launch = request.effective.in_layout(Layout::kAtLaunch);
  LaunchParameters parameters(at_launch.bound());
  const std::string rules = write_rules(at_launch, parameters);
  const std::string filter =
      environment_filter({.effective = at_launch, .proxy_port = request.proxy_port},
                         [&](const std::string& name) { return parameters.text_word(name); });

  std::vector<std::string> comments{"Usage: sh THIS [-D NAME=VALUE]... [--] COMMAND..."};
  for (const std::string& gap : gaps.summary()) comments.push_back("Gap: " + gap);
  // dash, bash and BusyBox have `local`, and much of the script's state is reached through `eval`.
  comments.emplace_back("shellcheck disable=SC3043,SC2034,SC2154,SC2030,SC2031,SC2317");
  std::string text = script_heading(comments) + "\n# The policy's rules on paths.\n\n" + rules;
  for (const std::string_view part : kParts) text += "\n" + without_first_line(part);

  std::vector<std::string> words;
  for (const Option& option : options) words.insert(words.end(), option.begin(), option.end());
  const bool may_write_tmpdir =
      at_launch.allowed(Axis::kWrite).contains(at_launch.bound().directory("TMPDIR").value());
  return text + sformat(R"(
plan() {{
begin
accepted='{}'
{}look_for_patterns
plan_mounts
[ "$dshc_TMPDIR" != "$nowhere" ] || add_private_tmpdir {}
print_launch {}
}}

{}for dshc_stream in 0 1 2; do
  [ ! -d "/dev/fd/$dshc_stream" ] ||
    fail "descriptor $dshc_stream is a directory, through which the command could leave the sandbox; redirect it"
done
dshc_launch=$(plan) || exit 125
eval "$dshc_launch"
export TMPDIR="$dshc_TMPDIR"
{}{})",
                        accepted_at_launch(at_launch), parameters.binding(),
                        may_write_tmpdir ? "writable" : "closed", join(words, " "), parameters.reading(),
                        filter, kExecFiltered);
}

}  // namespace dshc::bwrap
