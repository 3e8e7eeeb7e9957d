#include "targets/common/shell.hpp"

#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/extended_regex.hpp"
#include "targets/common/gaps.hpp"
#include "targets/common/proxied.hpp"

namespace dshc {
namespace {

constexpr std::string_view kChoosingVariables =
#include "embedded/targets/common/environment.sh.inc"
    ;

constexpr std::string_view kNameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/// Translates a pattern for variable names into a shell `case` pattern. The script tests only upper-cased
/// names made of kNameCharacters, and drops all other variables first. A part of the pattern that accepts
/// none of those characters becomes `=`, which no name contains.
std::string case_pattern(const Pattern& pattern) {
  if (pattern.is_literal()) return shell_word(upper_case(name_of(pattern.base())));
  std::string text;
  for (const Piece& piece : pattern.folded_tail().front().pieces()) {
    std::string members;
    for (const char c : kNameCharacters)
      members.append(piece.accepts(fold_case(static_cast<char32_t>(c))) ? 1 : 0, c);
    text += piece.kind == Piece::Kind::kStar ? "*"
            : members.size() == 1            ? members
            : members.empty()                ? "="
                                             : "[" + members + "]";
  }
  return text;
}

/// Returns a shell command that succeeds if the variable name in "$1" is in `set`.
std::string membership(const Set& set, const std::string& indent) {
  if (set.kind() == Set::Kind::kDifference || set.kind() == Set::Kind::kIntersection) {
    return sformat("{{ {} &&\n{}{}{}; }}", membership(set.operands()[0], indent + "  "), indent,
                   set.kind() == Set::Kind::kDifference ? "! " : "",
                   membership(set.operands()[1], indent + "  "));
  }
  std::vector<std::string> patterns;
  std::vector<std::string> tests;
  for (const Set& member : set.grouped_members()) {
    if (member.kind() != Set::Kind::kPattern) tests.push_back(membership(member, indent + "  "));
    if (member.kind() == Set::Kind::kPattern) patterns.push_back(case_pattern(member.pattern()));
  }
  if (!patterns.empty())
    tests.push_back(sformat("case $1 in {}) true ;; *) false ;; esac", join(patterns, " | ")));
  return tests.size() > 1 ? "{ " + join(tests, " ||\n" + indent) + "; }"
         : tests.empty()  ? "false"
                          : tests.front();
}

/// Shell code that searches "$1" for the policy's `secret value` patterns, and ends with grep's status in
/// `dshc_status`.
std::string credential_search(const Policy& policy) {
  std::string options;
  bool spans_lines = false;
  for (const SecretValue& value : policy.secret_values) {
    const auto regex = extended_regex(value.pattern.text());
    if (!regex) {
      throw Refusal({Code::kTargetLimit, value.span, "a shell script cannot match this regular expression",
                     "keep to ASCII, groups, brackets, repeats, `\\w`, `\\d`, `\\s` and `\\b`"});
    }
    options += " \\\n    -e " + shell_word(regex->text);
    spans_lines |= regex->spans_lines;
  }
  constexpr std::string_view kJoiningLines =
      R"(dshc_joined=$(printf %s "$1" | /usr/bin/env -i LC_ALL=C PATH=/usr/bin:/bin tr '\n' '\r') ||
    fail 'cannot search variables for credentials with tr'
  set -- "$dshc_joined"
  )";
  return sformat(R"({}dshc_status=0
  printf '%s\n' "$1" | /usr/bin/env -i LC_ALL=C PATH=/usr/bin:/bin grep -E{} >/dev/null || dshc_status=$?)",
                 spans_lines ? kJoiningLines : "", options);
}

}  // namespace

std::string script_heading(const std::string& comments) {
  return sformat(
      "#!/bin/sh\n# Made by dshc. Change the policy, not this file.\n{}{}", comments,
      R"(# shellcheck disable=SC2016,SC2194,SC2221,SC2222,SC1003,SC1112,SC3013 # generated text; test -ef
set -euf +a
# bash takes such options from the environment.
# shellcheck disable=SC3044
[ -z "${BASH_VERSION-}" ] || shopt -u nocasematch nocaseglob failglob extglob
fail() {
  printf 'dshc: %s\n' "$1" >&2
  exit 125
}
[ "$#" -gt 0 ] || fail 'name a command to run'
)");
}

std::string without_first_line(std::string_view part) {
  return std::string(part.substr(part.find('\n') + 1));
}

std::string read_definitions(const std::set<std::string>& names, bool allows_empty) {
  std::string cases;
  for (const std::string& name : allows_empty ? std::set<std::string>() : names)
    cases += sformat("    {0}=) fail 'the value of {0} is empty' ;;\n", name);
  for (const std::string& name : names) cases += sformat("    {0}=*) dshc_{0}=${{2#*=}} ;;\n", name);
  return sformat(R"(while [ "${{1-}}" = -D ]; do
  case ${{2-}} in
{}    *) fail {} ;;
  esac
  shift 2
done
case ${{1-}} in --) shift ;; -*) fail "unknown option $1; write: sh $0 [-D NAME=VALUE]... [--] COMMAND..." ;; esac
[ "$#" -gt 0 ] || fail 'name a command to run'
)",
                 cases, shell_word("-D takes NAME=VALUE, for " + listed({names.begin(), names.end()}, "or")));
}

std::string environment_filter(const Request& request,
                               const std::function<std::string(const std::string&)>& unbound,
                               Launcher launcher, const Environment& defaults) {
  const EffectivePolicy& effective = request.effective;
  std::string assignments;
  std::string settings;
  std::string bwrap_options;
  for (const auto& [name, word] : defaults) {
    if (effective.allowed(Axis::kEnv).contains(name_subject(name))) {
      settings += sformat("[ -n \"${{{0}+set}}\" ] || export {0}={1}\n", name, word);
    } else {
      assignments += sformat(" {}={}", name, word);
    }
  }
  for (const auto& [name, value] : request.proxy_port ? proxy_variables(*request.proxy_port) : Environment{})
    assignments += sformat(" {}={}", name, shell_word(value));
  for (const Setenv& setenv : effective.policy().setenvs) {
    if (!effective.in_scope(setenv.scope)) continue;
    const std::string variable = "dshc_set_" + setenv.variable;
    settings += variable + "=";
    const Text value = with_values(setenv.value, effective.bound());
    for (const TextPart& part : value)
      settings += part.is_parameter ? unbound(part.text) : part.text.empty() ? "" : shell_word(part.text);
    settings += "\n";
    // As under `run`, a parameter must not bring a credential in, unless it or the variable is exposed.
    const bool is_open = std::ranges::any_of(value, &TextPart::is_parameter);
    const bool may_hold_credential = may_carry_credential(effective, setenv);
    if (is_open && !may_hold_credential) {
      settings += sformat(
          "if holds_credential \"${}\"; then fail '{} would be set to what looks like a credential'; fi\n",
          variable, setenv.variable);
    }
    // Under bwrap, prefer `--setenv`: with a variable such as LD_LIBRARY_PATH in its own environment, bwrap
    // could load a library that a command wrote. A value that may be a credential goes in the environment
    // after all, since any user can read bwrap's options. sandbox-exec is safe, because macOS drops the
    // loader's variables for it.
    if (launcher == Launcher::kBwrap && (!may_hold_credential || setenv.variable.starts_with("LD_"))) {
      bwrap_options += sformat(" --setenv {} \"${}\"", setenv.variable, variable);
    } else {
      assignments += sformat(" {}=\"${}\"", setenv.variable, variable);
    }
  }
  if (!bwrap_options.empty())
    settings += sformat("dshc_launcher=$1\nshift\nset -- \"$dshc_launcher\"{} \"$@\"\n", bwrap_options);
  return sformat(R"(
passes() {{
  {}
}}
exposed() {{
  {}
}}
holds_credential() {{
  {}
  [ "$dshc_status" -le 1 ] || fail 'cannot search variables for credentials with grep'
  [ "$dshc_status" = 0 ]
}}

{}
{}choose_variables
# shellcheck disable=SC2086 # words on lines
set -- $dshc_withheld{} "$@"
)",
                 membership(effective.allowed(Axis::kEnv), "    "),
                 membership(effective.exposed(Domain::kVariable), "    "),
                 credential_search(effective.policy()), without_first_line(kChoosingVariables), settings,
                 assignments);
}

}  // namespace dshc
