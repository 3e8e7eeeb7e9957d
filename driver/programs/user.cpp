#include "driver/programs/user.hpp"

#include "compiler/semantics/acceptance.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

std::string value_in(const Environment& variables, std::string_view name) {
  const std::string folded = fold_case(name);
  for (const auto& [each, value] : variables) {
    if (each.size() == name.size() && fold_case(each) == folded) return value;
  }
  return "";
}

std::string User::variable(std::string_view name) const { return value_in(variables, name); }

std::string User::path(std::string_view written) const {
  if (written.starts_with('/')) return canonical_path(written, effective.os()).value_or(std::string(written));
  const std::size_t slash = std::min(written.find('/'), written.size());
  const std::string parameter = written.starts_with('~') ? "HOME" : std::string(written.substr(1, slash - 1));
  return effective.bound().directory(parameter).value_or("") + std::string(written.substr(slash));
}

std::string User::shown(const std::string& path) const {
  const std::string home = this->path("~");
  return is_within(path, home) ? "~" + path.substr(home.size()) : files.spelled(path);
}

bool User::may_read(const std::string& path) const {
  return effective.allowed(Axis::kRead).contains(files.real_path("/", path));
}

bool User::accepts(Code code, const std::string& path) const {
  const Accepted accepted(effective, code, {});
  return accepted.is_unlimited() || (!path.empty() && accepted.paths().contains(path));
}

std::optional<Span> use_of(const Policy& policy, std::string_view module) {
  for (const auto& [source, use] : policy.used_at) {
    if (!source->standard() || source->name() != module) continue;
    const std::vector<Span> chain = policy.use_chain(use);
    return chain.empty() ? use : chain.back();
  }
  return std::nullopt;
}

bool starts_program(const std::vector<std::string>& command, std::string_view program) {
  const auto is_program = [&](const std::string& word) { return name_of(word) == program; };
  if (command.empty()) return false;
  const std::string_view first = name_of(command.front());
  if (first != "env" && first != "npx" && !first.ends_with("sh")) return first == program;
  return std::ranges::any_of(command, [&](const std::string& argument) {
    return std::ranges::any_of(split(argument, ' '), is_program);
  });
}

void warn_unless_accepted(const User& user, const std::string& path, Diagnostic warning,
                          Diagnostics& findings) {
  if (user.accepts(warning.code, path)) return;
  warning.severity = Severity::kWarning;
  findings.push_back(std::move(warning));
}

}  // namespace dshc::driver
