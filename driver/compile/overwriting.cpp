#include "driver/compile/overwriting.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

bool would_replace(const Host& host, const std::string& output, const std::string& other) {
  const FileStatus status = host.status(output, LastLink::kFollow);
  if (status.exists()) return status.is_regular && is_same_file(host, output, other);
  // By default, the file systems of macOS and Windows do not tell names apart by case.
  const auto name = [&](const std::string& path) {
    return host.os() == Os::kLinux ? eventual_path(host, path)
                                   : fold_case_and_form(eventual_path(host, path));
  };
  return output != "-" && name(output) == name(other);
}

bool would_replace_any(const Host& host, const std::string& output, const std::vector<std::string>& others) {
  return std::ranges::any_of(others,
                             [&](const std::string& other) { return would_replace(host, output, other); });
}

void require_replaceable(const Host& host, const Target& target, const std::string& output) {
  if (target.is_replaceable == nullptr || !host.status(output, LastLink::kFollow).is_regular) return;
  if (target.is_replaceable(Source(output, host.read(output, ReadRule::kRegularFile).bytes))) return;
  throw Failure(sformat("`{}` holds other settings, which would be lost", output),
                "write another file, and give that to the tool or merge it in");
}

}  // namespace dshc::driver
