#include "driver/compile/overwriting.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/discovery.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {

KeptFiles::KeptFiles(const Host& host, const std::vector<std::string>& paths) : host_(host) {
  for (const std::string& path : paths) add(path);
}

void KeptFiles::add(const std::string& path) {
  const FileStatus status = host_.status(path, LastLink::kFollow);
  if (status.exists()) {
    existing_.insert(status.inode);
  } else {
    missing_.insert(comparable_path(host_, path));
  }
}

bool KeptFiles::would_be_replaced_by(const std::string& output) const {
  const FileStatus status = host_.status(output, LastLink::kFollow);
  if (status.exists()) return status.is_regular && existing_.contains(status.inode);
  return output != "-" && missing_.contains(comparable_path(host_, output));
}

bool would_overwrite_policy(const Host& host, const std::string& output,
                            const std::vector<std::string>& inputs) {
  const auto is_policy = [](const std::string& path) {
    return has_policy_extension(path) || name_of(path) == kProjectFile;
  };
  // Writing to a link replaces its target, so that name counts too.
  return is_policy(output) || is_policy(comparable_path(host, output)) ||
         KeptFiles(host, inputs).would_be_replaced_by(output);
}

void require_policies_kept(const Host& host, const std::string& output,
                           const std::vector<std::string>& inputs) {
  if (would_overwrite_policy(host, output, inputs))
    throw Failure(sformat("writing `{}` would overwrite a policy", output), "choose another file");
}

void require_replaceable(const Host& host, const Target& target, const std::string& output) {
  if (target.is_replaceable == nullptr || !host.status(output, LastLink::kFollow).is_regular) return;
  if (target.is_replaceable(Source(output, host.read(output, ReadRule::kRegularFile).bytes))) return;
  throw Failure(sformat("`{}` holds other settings, which would be lost", output),
                "write another file, and give that to the tool or merge it in");
}

}  // namespace dshc::driver
