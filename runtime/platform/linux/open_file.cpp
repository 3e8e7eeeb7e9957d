#include "runtime/platform/linux/open_file.hpp"

#include <sys/syscall.h>

#include <array>
#include <climits>

namespace dshc::runtime {

Descriptor open_file(int directory, const std::string& path, int flags, std::uint64_t resolve) {
  const open_how how{static_cast<std::uint64_t>(flags | O_CLOEXEC), 0, resolve};
  return Descriptor(static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

std::optional<std::string> link_text(int directory, const std::string& name) {
  std::array<char, PATH_MAX> text;  // NOLINT(*-member-init): readlinkat fills it
  const ssize_t size = readlinkat(directory, name.c_str(), text.data(), text.size());
  if (size == PATH_MAX) errno = ENAMETOOLONG;
  if (size < 0 || size == PATH_MAX) return std::nullopt;
  return std::string(text.data(), static_cast<std::size_t>(size));
}

std::string proc_fd_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

std::vector<std::string> possible_paths(const std::string& text) {
  constexpr std::string_view kDeleted = " (deleted)";
  if (!text.ends_with(kDeleted)) return {text};
  return {text.substr(0, text.size() - kDeleted.size()), text};
}

}  // namespace dshc::runtime
