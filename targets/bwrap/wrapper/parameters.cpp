#include "targets/bwrap/wrapper/parameters.hpp"

#include "compiler/semantics/environment.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/shell.hpp"

namespace dshc::bwrap {
namespace {

/// Each built-in parameter, after those that it depends on, with the code that sets `value` if it is not
/// given.
constexpr std::array<std::pair<const char*, const char*>, 4> kBuiltIn{
    {{"HOME", R"(directory_value HOME "${HOME-}" "$directory")"},
     {"WORKSPACE", "find_workspace"},
     {"GIT_DIR", "find_git_directory"},
     {"TMPDIR", "value=$nowhere"}}};

/// Whether the parameter has no value yet. One that is a path of another system does not count.
bool is_open(const BoundPolicy& bound, const std::string& name) {
  if (!bound.policy().parameters.at(name).in_path) return !bound.values().contains(name);
  return bound.split(bound.directory(name).value()).parameter == name;
}

}  // namespace

LaunchParameters::LaunchParameters(const BoundPolicy& own) : own_(own) {
  for (const auto& [name, otherwise] : kBuiltIn) {
    binding_ += is_open(own, name)
                    ? sformat(
                          "if [ -n \"$dshc_{0}\" ]; then directory_value {0} \"$dshc_{0}\" \"$directory\"; "
                          "else {1}; fi\ndshc_{0}=$value\n",
                          name, otherwise)
                    : sformat("dshc_{}={}\n", name, path_word(own, own.directory(name).value()));
  }
}

std::string LaunchParameters::path_word(const BoundPolicy& bound, std::string_view path) {
  const auto [parameter, rest] = bound.split(path);
  if (parameter.empty()) return shell_word(rest);
  return sformat("\"${}\"{}", directory_variable(bound, parameter), rest.empty() ? "" : shell_word(rest));
}

std::string LaunchParameters::directory_variable(const BoundPolicy& bound, const std::string& name) {
  const Parameter& parameter = bound.policy().parameters.at(name);
  if (parameter.is_built_in()) return "dshc_" + name;
  const auto [known, is_new] =
      variables_.try_emplace({&bound.policy(), name}, sformat("directory{}_{}", variables_.size(), name));
  if (!is_new) return known->second;

  std::string otherwise = sformat("directory_value {} ''", name);
  if (const auto& fallback = parameter.default_path) {
    std::string path = fallback->parameter.empty() ? "/" : bound.directory(fallback->parameter).value();
    for (const Segment& segment : fallback->segments) path = child_of(path, segment.text());
    otherwise = "value=" + (fallback->has_drive ? "$nowhere" : path_word(bound, path));
  }
  // A relative value starts at the workspace if it is given, and at the current directory if it is a
  // variable's.
  binding_ +=
      sformat("if [ -n \"$dshc_{0}\" ]; then directory_value {0} \"$dshc_{0}\" \"$dshc_WORKSPACE\"\n", name);
  if (parameter.from_env) {
    binding_ += sformat(
        "elif [ -n \"$dshc_env_{0}\" ]; then directory_value {0} \"$dshc_env_{0}\" \"$directory\"\n", name);
  }
  binding_ += sformat("else {}; fi\n{}=$value\n", otherwise, known->second);
  return known->second;
}

std::string LaunchParameters::text_word(const std::string& name) {
  const Parameter& parameter = own_.policy().parameters.at(name);
  if (parameter.is_built_in()) return sformat("\"$dshc_{}\"", name);
  if (!parameter.default_text) required_.insert(name);
  std::string otherwise;
  for (const TextPart& part : with_values(parameter.default_text.value_or(Text{}), own_))
    otherwise += part.is_parameter ? text_word(part.text) : shell_word(part.text);
  if (parameter.from_env) otherwise = sformat("${{dshc_env_{}:-{}}}", name, otherwise);
  // The word is part of an assignment, which is not split.
  return sformat("${{dshc_{}:-{}}}", name, otherwise);
}

std::string LaunchParameters::reading() const {
  std::set<std::string> open;
  std::set<std::string> from_env;
  for (const Policy* policy : own_.policy().with_ceilings()) {
    const BoundPolicy bound(*policy, own_.os(), own_.values(), Layout::kAtLaunch);
    for (const auto& [name, parameter] : policy->parameters) {
      if (is_open(bound, name)) open.insert(name);
      if (parameter.from_env) from_env.insert(name);
    }
  }
  std::string code;
  for (const std::string& name : open) {
    code += sformat("dshc_{0}='' dshc_env_{0}=''\n", name);
    if (from_env.contains(name))
      code += sformat("case ${{{0}-}} in *[![:blank:]]*) dshc_env_{0}=${0} ;; esac\n", name);
  }
  for (const auto& [name, parameter] : own_.policy().parameters) {
    if (open.contains(name) && parameter.from_env && parameter.in_path && parameter.in_text)
      code += sformat("case $dshc_env_{0} in [!/~]*) dshc_env_{0}=$PWD/$dshc_env_{0} ;; esac\n", name);
  }
  code += read_definitions(open, false);
  for (const std::string& name : required_)
    code += sformat("[ -n \"$dshc_{0}$dshc_env_{0}\" ] || fail '{0} has no value; pass -D {0}=...'\n", name);
  return code;
}

}  // namespace dshc::bwrap
