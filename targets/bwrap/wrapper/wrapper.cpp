#include "targets/bwrap/wrapper/wrapper.hpp"

#include "grammar/support/quoting.hpp"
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

/// The arguments of `add_private_tmpdir`: TMPDIR itself, and the directories that the policy creates in it.
std::string private_directories(const EffectivePolicy& effective) {
  const std::string& top = effective.bound().directory("TMPDIR").value();
  PathSet paths{top};
  for (const Rule& rule : effective.policy().creates) {
    for (const Term& term : effective.terms_of(rule)) {
      const std::string created = term.head.pattern().base_path();
      for (std::string_view path = created; path != top && is_within(path, top); path = parent_of(path))
        paths.emplace(path);
    }
  }
  const Set& writable = effective.allowed(Axis::kWrite);
  std::vector<std::string> words;
  for (const std::string& path : paths) {
    const bool inherits = path != top && writable.contains(path) == writable.contains(parent_of(path));
    words.emplace_back(inherits ? "inherited" : writable.contains(path) ? "writable" : "closed");
    words.push_back(shell_word(path.substr(top.size())));
  }
  return join(words, " ");
}

}  // namespace

std::string write_wrapper(const Request& request, const Options& options, Gaps& gaps) {
  add_pattern_gaps(request.effective, gaps);
  // Network rules must not be taken from `at_launch`, because in_layout() undoes their rewriting for a proxy.
  const EffectivePolicy at_launch = request.effective.in_layout(Layout::kAtLaunch);
  LaunchParameters parameters(at_launch.bound());
  const std::string rules = write_rules(at_launch, parameters);
  const std::string filter = environment_filter(
      {.effective = at_launch, .proxy_port = request.proxy_port},
      [&](const std::string& name) { return parameters.text_word(name); }, Launcher::kBwrap);

  std::string comments = "# Usage: sh THIS [-D NAME=VALUE]... [--] COMMAND...\n" + gaps.as_comments('#');
  // dash, bash and BusyBox have `local`, and much of the script's state is reached through `eval`.
  comments += "# shellcheck disable=SC3043,SC2034,SC2154,SC2030,SC2031,SC2317\n";
  std::string text = script_heading(comments) + "\n# The policy's rules on paths.\n\n" + rules;
  for (const std::string_view part : kParts) text += "\n" + without_first_line(part);

  std::vector<std::string> words;
  for (const Option& option : options) words.insert(words.end(), option.begin(), option.end());
  return text + sformat(R"(
plan() {{
begin
accepted='{}'
{}look_for_patterns
plan_mounts
[ "$dshc_TMPDIR" != "$nowhere" ] || add_private_tmpdir {}
print_launch {}
}}

{}# The other descriptors are closed in the end.
set +f
for dshc_descriptor in /dev/fd/[012] /dev/fd/??*; do
  [ ! -d "$dshc_descriptor" ] ||
    fail "descriptor ${{dshc_descriptor##*/}} is a directory, through which the command could leave the sandbox; close it"
done
set -f
dshc_launch=$(plan) || exit 125
eval "$dshc_launch"
export TMPDIR="$dshc_TMPDIR"
{}{})",
                        accepted_at_launch(at_launch), parameters.binding(),
                        private_directories(request.effective), join(words, " "), parameters.reading(),
                        filter, kExecFiltered);
}

}  // namespace dshc::bwrap
