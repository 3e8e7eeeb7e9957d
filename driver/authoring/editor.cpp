#include "driver/authoring/editor.hpp"

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// Where copy_of_module writes, with a final slash.
std::string library_directory(const Host& host) {
  const auto variable = [&](const char* name) {
    const auto found = host.process().environment.find(name);
    return found == host.process().environment.end() ? "" : found->second;
  };
  std::string cache = host_path(host.os(), variable("XDG_CACHE_HOME"));
  if (!has_root(host.os(), cache) && host.os() == Os::kWindows)
    cache = host_path(host.os(), variable("LOCALAPPDATA"));
  if (!has_root(host.os(), cache)) cache = variable("HOME") + "/.cache";
  return normalized(host.os(), cache) + "/dshc/" DSHC_VERSION "/";
}

/// Whether the buffer's file is only a part of other policies.
bool is_only_a_module(const Context& context, Buffer& buffer, const Loaded& loaded) {
  if (loaded.policy->identity.empty() || !is_incomplete(loaded)) return false;
  try {
    if (!buffer.is_used)
      buffer.is_used =
          !users_of(context, {loaded.policy->identity}, directory_of(context.host.os(), buffer.name)).empty();
  } catch (const Failure&) {
    // If that cannot be found out, the file is checked as a whole policy, which can only report more.
    buffer.is_used = false;
  }
  return *buffer.is_used;
}

}  // namespace

CheckedBuffer check_buffer(const Context& context, Buffer& buffer) {
  const std::string identity =
      has_root(context.host.os(), buffer.name) ? eventual_path(context.host, buffer.name) : "";
  Loaded loaded = PolicyLoader(context.host).load_text({buffer.name, buffer.text, identity});
  Diagnostics findings = loaded.errors;
  if (buffer.name.starts_with(library_directory(context.host))) {
    // A copy of a standard module is not a whole policy, and the user cannot change it.
    findings.clear();
  } else if (is_only_a_module(context, buffer, loaded)) {
    std::erase_if(findings, is_incompleteness);
  } else if (findings.empty()) {
    check_policy(*loaded.policy, {}, findings);
  }
  return {std::move(loaded.policy), std::move(findings)};
}

std::string copy_of_module(const Context& context, const Source& module) {
  constexpr unsigned kReadOnly = 0400;
  Host& host = context.host;
  std::string path = library_directory(host) + module.name() + ".dsh";
  if (holds_exactly(host, path, module.text())) return path;
  try {
    std::vector<std::string> made;
    make_directories(host, directory_of(host.os(), path), made);
    host.remove(path);
    host.create(path, module.text(), kReadOnly);
  } catch (const SystemError& error) {
    // Another language server may have written the same copy just now.
    if (holds_exactly(host, path, module.text())) return path;
    throw Failure(sformat("cannot write `{}`: {}", path, error.message()),
                  "set XDG_CACHE_HOME to a directory that can be written");
  }
  return path;
}

}  // namespace dshc::driver
