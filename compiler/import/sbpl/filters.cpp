#include "compiler/import/sbpl/filters.hpp"

#include <algorithm>
#include <array>

#include "compiler/import/sbpl/value.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

/// Each known filter, with the prefixes of the names of the operations that it may be used with.
constexpr std::array<std::pair<std::string_view, std::string_view>, 25> kFilters{{
    {"literal", "file process-exec network"},
    {"subpath", "file process-exec network"},
    {"prefix", "file process-exec network"},
    {"regex", "file process-exec network"},
    {"path-ancestors", "file process-exec network"},
    {"vnode-type", "file process-exec"},
    {"extension", "file"},
    {"ioctl-command", "file-ioctl"},
    {"fcntl-command", "system-fcntl"},
    {"global-name", "mach"},
    {"global-name-prefix", "mach"},
    {"global-name-regex", "mach"},
    {"local-name", "mach"},
    {"ipc-posix-name", "ipc"},
    {"ipc-posix-name-prefix", "ipc"},
    {"target", "signal process"},
    {"local", "network"},
    {"remote", "network"},
    {"control-name", "network"},
    {"socket-domain", "system-socket network"},
    {"socket-protocol", "system-socket network"},
    {"sysctl-name", "sysctl"},
    {"sysctl-name-prefix", "sysctl"},
    {"sysctl-name-regex", "sysctl"},
    {"iokit-registry-entry-class", "iokit"},
}};

}  // namespace

std::string description_of(const Filter& filter) {
  std::string text = filter.name == kUnknownFilter ? std::string(filter.span.text()) : filter.name;
  for (const std::string& argument : filter.arguments) text += sformat(" {}", policy_string(argument));
  for (const Filter& inner : filter.filters) text += sformat(" ({})", description_of(inner));
  return text;
}

std::string canonical_filter_name(const std::string& name) {
  const std::map<std::string, std::string> aliases{
      {"path", "literal"},     {"path-literal", "literal"}, {"path-subpath", "subpath"},
      {"path-regex", "regex"}, {"path-prefix", "prefix"},   {"from", "local"},
      {"to", "remote"}};
  return aliases.contains(name) ? aliases.at(name) : name;
}

bool is_known_filter(const std::string& name) {
  return std::ranges::any_of(kFilters, [&](const auto& entry) { return entry.first == name; });
}

bool is_same_filter(const Filter& a, const Filter& b) {
  return a.name == b.name && a.name != kUnknownFilter && a.arguments == b.arguments &&
         std::ranges::equal(a.filters, b.filters, is_same_filter);
}

void check_arguments(const Filter& filter) {
  const std::string last = filter.arguments.empty() ? "" : filter.arguments.back();
  if (filter.name.ends_with("regex") && last.find("(?i)") != std::string::npos)
    throw Invalid{filter.span, "a regex takes no flags"};
  // A parameter may stand for the port, or for the whole address.
  if ((filter.name != "remote" && filter.name != "local") || filter.arguments.size() < 2 ||
      last.find(kAboveParameter) != std::string::npos)
    return;
  const auto parts = split(last, ':');
  if (parts.size() != 2 || (parts[0] != "*" && parts[0] != "localhost") || parts[1].empty() ||
      (parts[1] != "*" && parts[1].find_first_not_of("0123456789") != std::string::npos)) {
    throw Invalid{filter.span, "the host must be `*` or `localhost`, and the port a number or `*`"};
  }
}

void require_fit(const Filter& filter, const std::vector<const Operation*>& operations) {
  for (const Filter& inner : filter.filters) require_fit(inner, operations);
  if (filter.name.starts_with("require-")) return;
  const auto known = std::ranges::find(kFilters, filter.name, [](const auto& entry) { return entry.first; });
  if (known == kFilters.end()) throw Invalid{filter.span, sformat("unknown filter `{}`", filter.name)};
  for (const Operation* operation : operations) {
    const auto fits = [&](const std::string& start) { return operation->name.starts_with(start); };
    if (std::ranges::none_of(split(known->second, ' '), fits))
      throw Invalid{filter.span, sformat("`{}` does not fit `{}`", filter.name, operation->name)};
  }
  if (filter.name == "subpath" && filter.arguments.back().size() > 1 &&
      filter.arguments.back().ends_with('/'))
    throw Invalid{filter.span, "a subpath may not end in `/`"};
}

}  // namespace dshc::sbpl
