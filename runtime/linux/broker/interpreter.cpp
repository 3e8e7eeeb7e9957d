#include "runtime/linux/broker/interpreter.hpp"

#include <elf.h>

#include <climits>
#include <cstring>

namespace dshc::runtime::broker {
namespace {

/// Up to `size` bytes, and none from the first NUL on.
std::string text_at(const Descriptor& file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size + 1, '\0');
  if (pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)) < 0) return "";
  return bytes.substr(0, bytes.find('\0'));
}

template <typename Record>
bool read_record(const Descriptor& file, std::uint64_t offset, Record& record) {
  return pread(file.get(), &record, sizeof record, static_cast<off_t>(offset)) == sizeof record;
}

std::optional<std::string> loader_of(const Descriptor& file) {
  Elf64_Ehdr header{};
  if (!read_record(file, 0, header) || std::memcmp(&header, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  Elf64_Phdr segment{};
  for (std::uint64_t i = 0;
       i < header.e_phnum && read_record(file, header.e_phoff + i * sizeof segment, segment); ++i) {
    if (segment.p_type == PT_INTERP) return text_at(file, segment.p_offset, PATH_MAX);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> interpreter_of(const Proc& proc, const File& program) {
  constexpr std::size_t kFirstLine = 256;  // As much as the kernel reads.
  if (!S_ISREG(program.status.st_mode)) return std::nullopt;
  const Descriptor file = proc.reopen(program.descriptor, O_RDONLY | O_NONBLOCK);
  const std::string head = text_at(file, 0, kFirstLine);
  if (!head.starts_with("#!")) return loader_of(file);
  const std::size_t start = head.find_first_not_of(" \t", 2);
  if (start == std::string::npos) return std::nullopt;
  return head.substr(start, head.find_first_of(" \t\n", start) - start);
}

}  // namespace dshc::runtime::broker
