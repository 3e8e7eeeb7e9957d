// Reads directories with readdir, which every POSIX system has.
#include "runtime/platform/directory/directory.hpp"

namespace dshc {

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

Directory::~Directory() = default;

}  // namespace dshc
