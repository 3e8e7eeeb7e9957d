#include "driver/launch/substitutes.hpp"

#include "compiler/files/view.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"

namespace dshc::driver {

std::string ensure_file(const Context& context, const EffectivePolicy& effective, const std::string& path,
                        const std::string& blank) {
  const FileSystem files = context.files();
  const auto real = files.resolve(path);
  if (!real ||
      (!real->links.empty() && replaceable_link(*real, possibly_writable(effective, files)) != nullptr))
    return "";
  if (const FileStatus status = files.status(real->path); status.exists())
    return status.is_regular ? real->path : "";
  try {
    std::vector<std::string> made;
    if (effective.allowed(Axis::kWrite).contains(path))
      make_directories(context.host, std::string(parent_of(real->path)), made);
    context.host.create(real->path, blank, 0600);
    return real->path;
  } catch (const SystemError&) {
    // Another process may have taken the name meanwhile, and not necessarily for a regular file. `files` has
    // cached that it is missing, so the host is asked.
    return context.host.status(real->path, LastLink::kKeep).is_regular ? real->path : "";
  }
}

}  // namespace dshc::driver
