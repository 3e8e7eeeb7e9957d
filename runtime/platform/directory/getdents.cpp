// Reads directories with getdents64, for 64-bit Linux. opendir would also ask the kernel for each directory's
// status, which costs a twentieth of the time of a large walk.
#include "runtime/platform/directory/directory.hpp"

#include <sys/syscall.h>

#include <array>

namespace dshc {

struct Directory::Stream {
  explicit Stream(Descriptor opened) : file(std::move(opened)) {}

  Descriptor file;
  std::size_t taken = 0;
  std::size_t size = 0;
  /// The buffer for the kernel's records. Each starts as a `dirent` does, but is only as long as its name
  /// needs.
  std::array<dirent, 100> records;
};

Directory::Directory(Descriptor opened, off_t offset) {
  if (!opened || (offset != 0 && lseek(opened.get(), offset, SEEK_SET) < 0)) throw SystemError{errno};
  stream_ = std::make_unique<Stream>(std::move(opened));
}

int Directory::descriptor() const { return stream_->file.get(); }

const dirent* Directory::next() {
  Stream& stream = *stream_;
  if (stream.taken == stream.size) {
    const long size = syscall(SYS_getdents64, descriptor(), stream.records.data(), sizeof stream.records);
    // ENOENT means that the directory was removed while it was being read, so it has no more entries.
    if (size < 0 && errno != ENOENT) throw SystemError{errno};
    if (size <= 0) return nullptr;
    stream.taken = 0;
    stream.size = static_cast<std::size_t>(size);
  }
  const auto* entry =
      reinterpret_cast<const dirent*>(reinterpret_cast<const char*>(stream.records.data()) + stream.taken);
  stream.taken += entry->d_reclen;
  return entry;
}

Directory::~Directory() = default;

}  // namespace dshc
