#include "driver/compile/overwriting.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

bool would_replace(const Host& host, const std::string& output, const std::string& other) {
  const FileStatus status = host.status(output, LastLink::kFollow);
  if (status.exists()) return status.is_regular && is_same_file(host, output, other);
  return output != "-" && comparable_path(host, output) == comparable_path(host, other);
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
