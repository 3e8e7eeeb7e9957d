#include "compiler/files/directory.hpp"

#include <fcntl.h>

#include <array>

#ifdef DSHC_RUNTIME
#include <sys/syscall.h>
#endif

namespace dshc {

Directory::Directory(const std::string& path)
    : Directory(Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))) {}

Directory::~Directory() = default;

// opendir asks the kernel for a status too, which is a twentieth of a walk's time.
#if defined(DSHC_RUNTIME) && defined(__LP64__)
struct Directory::Stream {
  explicit Stream(Descriptor opened) : file(std::move(opened)) {}

  Descriptor file;
  std::size_t taken = 0;
  std::size_t size = 0;
  /// The kernel's records are laid out as `dirent` is, but shorter.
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
    // A directory that has been removed has ended.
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
#else
struct Directory::Stream : std::unique_ptr<DIR, int (*)(DIR*)> {
  explicit Stream(DIR* opened) : unique_ptr(opened, closedir) {}
};

Directory::Directory(Descriptor opened, off_t offset) {
  DIR* stream = opened ? fdopendir(opened.get()) : nullptr;
  if (stream == nullptr) throw SystemError{errno};
  opened.release();
  stream_ = std::make_unique<Stream>(stream);
  if (offset != 0) seekdir(stream, offset);
}

int Directory::descriptor() const { return dirfd(stream_->get()); }

const dirent* Directory::next() {
  errno = 0;
  const dirent* entry = readdir(stream_->get());
  if (entry == nullptr && errno != 0) throw SystemError{errno};
  return entry;
}
#endif

}  // namespace dshc
