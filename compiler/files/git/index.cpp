// The format is that of gitformat-index(5), in versions 2 to 4.
#include "compiler/files/git/index.hpp"

#include "compiler/files/git/config.hpp"
#include "compiler/files/git/repository.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::git {
namespace {

std::size_t big_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

/// Removes one of git's numbers of variable length from the start of `bytes`, and returns it.
std::size_t take_number(std::string_view& bytes) {
  std::size_t number = 0;
  while (!bytes.empty()) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number = number << 7U | (byte & 0x7FU);
    if (byte < 0x80) break;
    ++number;
  }
  return number;
}

void for_each_name(std::string_view index, std::size_t hash_size,
                   const std::function<void(const std::string&, bool is_submodule)>& visit) {
  constexpr std::size_t kHeaderSize = 12;
  constexpr std::size_t kStatusSize = 40;
  constexpr std::size_t kLongestName = 4096;
  constexpr std::size_t kModeAt = 24;
  constexpr std::size_t kSubmoduleMode = 0160000;
  constexpr std::size_t kHasExtendedFlags = 0x4000;
  if (index.size() < kHeaderSize || !index.starts_with("DIRC")) return;
  // In version 4, each name is stored as a number of bytes to drop from the previous name and a new ending,
  // and entries are not padded.
  const bool is_compressed = big_endian(index.substr(4, 4)) == 4;
  std::size_t count = big_endian(index.substr(8, 4));
  index.remove_prefix(kHeaderSize);
  const std::size_t flags_at = kStatusSize + hash_size;
  for (std::string name; count > 0 && index.size() > flags_at + 4; --count) {
    const std::size_t fixed_size =
        flags_at + ((big_endian(index.substr(flags_at, 2)) & kHasExtendedFlags) != 0 ? 4 : 2);
    const bool is_submodule = big_endian(index.substr(kModeAt, 4)) == kSubmoduleMode;
    index.remove_prefix(fixed_size);
    const std::size_t dropped = is_compressed ? take_number(index) : name.size();
    const std::size_t length = index.find('\0');
    if (length == std::string_view::npos || dropped > name.size() ||
        name.size() - dropped + length > kLongestName)
      return;
    name.replace(name.size() - dropped, dropped, index.substr(0, length));
    visit(name, is_submodule);
    const std::size_t padding = is_compressed ? 1 : 8 - (fixed_size + length) % 8;
    index.remove_prefix(std::min(length + padding, index.size()));
  }
}

}  // namespace

std::vector<std::string> tracked_files(const FileSystem& files, const std::string& top,
                                       const std::function<bool(std::string_view)>& wanted) {
  constexpr std::size_t kMostNames = 10'000;
  const std::string own = pointer_target(files, top).value_or(child_of(top, ".git"));
  const std::string config = child_of(outer_git_directory(files, top).value_or(own), "config");
  const std::size_t hash_size = own_value(files, config, "extensions.objectformat") == "sha256" ? 32 : 20;
  std::vector<std::string> names;
  // A file with a merge conflict has several entries, and a crafted index may repeat one without limit.
  std::set<std::string> seen;
  for_each_name(files.contents(child_of(own, "index")), hash_size,
                [&](const std::string& name, bool is_submodule) {
                  if ((!is_submodule && !wanted(name_of(name))) || seen.size() == kMostNames ||
                      !seen.insert(name).second)
                    return;
                  if (!is_submodule) return names.push_back(name);
                  // A link or a `..` in a damaged index could lead in a circle.
                  if (name.empty() || files.real_path(top, name) != child_of(top, name)) return;
                  for (const std::string& inner : tracked_files(files, child_of(top, name), wanted))
                    names.push_back(sformat("{}/{}", name, inner));
                });
  return names;
}

}  // namespace dshc::git
