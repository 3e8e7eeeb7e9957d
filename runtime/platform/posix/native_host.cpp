#include "runtime/platform/native_host.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/directory/directory.hpp"
#include "runtime/platform/posix/files.hpp"

// POSIX leaves it to the program to declare this.
extern char** environ;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

namespace dshc::platform {
namespace {

FileKind kind_of(unsigned mode) {
  if (S_ISDIR(mode)) return FileKind::kDirectory;
  if (S_ISLNK(mode)) return FileKind::kLink;
  if (S_ISSOCK(mode)) return FileKind::kSocket;
  return S_ISCHR(mode) || S_ISBLK(mode) ? FileKind::kDevice : FileKind::kFile;
}

ProcessContext current_process() {
  std::error_code ignored;
  ProcessContext process{std::filesystem::current_path(ignored).string(), {}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      process.environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return process;
}

/// A path of /proc/self/mountinfo, in which a backslash starts the three octal digits of a byte.
std::string unescaped(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at)
    path.replace(at, 4, 1, static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8)));
  return path;
}

/// Blocks the signals that ask a process to end. One that arrives meanwhile acts when this is destroyed.
class BlockedInterrupts {
 public:
  BlockedInterrupts() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&interrupts, signal);
    sigprocmask(SIG_BLOCK, &interrupts, &before_);
  }
  BlockedInterrupts(const BlockedInterrupts&) = delete;
  BlockedInterrupts& operator=(const BlockedInterrupts&) = delete;
  ~BlockedInterrupts() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class PosixHost final : public Host {
 public:
  [[nodiscard]] Os os() const override {
#ifdef __APPLE__
    return Os::kMacos;
#else
    // A policy can speak of no other Unix, so one such as FreeBSD is treated as Linux.
    return Os::kLinux;
#endif
  }

  [[nodiscard]] const ProcessContext& process() const override { return process_; }

  [[nodiscard]] FileStatus status(const std::string& path, LastLink last) const override {
    struct stat raw {};
    if ((last == LastLink::kFollow ? stat(path.c_str(), &raw) : lstat(path.c_str(), &raw)) != 0)
      return {errno == ENOENT || errno == ENOTDIR ? FileKind::kMissing : FileKind::kUnknown};
    return {kind_of(raw.st_mode),
            raw.st_mode & 07777U,
            raw.st_nlink,
            {raw.st_dev, raw.st_ino},
            S_ISREG(raw.st_mode)};
  }

  [[nodiscard]] bool permits(const std::string& path, Permission permission) const override {
    constexpr std::array kModes{R_OK, W_OK, X_OK};
    return access(path.c_str(), kModes.at(static_cast<std::size_t>(permission))) == 0;
  }

  [[nodiscard]] std::string real_path(const std::string& path) const override {
    std::error_code error;
    std::string real = std::filesystem::canonical(path, error).string();
    if (error) throw SystemError(error.value());
    return real;
  }

  [[nodiscard]] std::string link_text(const std::string& path) const override {
    std::error_code error;
    std::string text = std::filesystem::read_symlink(path, error).string();
    if (error) throw SystemError(error.value());
    return text;
  }

  [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& path,
                                                 const EntryFilter& wanted) const override {
    std::vector<DirectoryEntry> entries;
    Directory directory(Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    while (const dirent* entry = directory.next_child()) {
      const std::string_view name = Directory::name_of(*entry);
      // Some file systems do not record an entry's type in the directory.
      const FileKind kind = entry->d_type == DT_UNKNOWN
                                ? status(path_from(os(), path, name), LastLink::kKeep).kind
                                : kind_of(static_cast<unsigned>(DTTOIF(entry->d_type)));
      if (kind == FileKind::kUnknown) throw SystemError(EACCES);
      if (kind != FileKind::kMissing && (!wanted || wanted(name, kind)))
        entries.push_back({std::string(name), kind});
    }
    return entries;
  }

  [[nodiscard]] std::vector<Mount> mounts() const override {
    std::vector<Mount> all;
    std::ifstream table("/proc/self/mountinfo");
    for (std::string line; std::getline(table, line);) {
      const std::vector<std::string> fields = split(line, ' ');
      if (fields.size() > 4 && fields[3].starts_with('/'))
        all.push_back({fields[2], unescaped(fields[3]), unescaped(fields[4])});
    }
    return all;
  }

  [[nodiscard]] Input read(const std::string& path, ReadRule rule) const override {
    return read_file(path, rule);
  }

  [[nodiscard]] std::string peek(const std::string& path, std::size_t most) const override {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    std::string bytes(most, '\0');
    const ssize_t size = file ? ::read(file.get(), bytes.data(), most) : 0;
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    return bytes;
  }

  [[nodiscard]] std::unique_ptr<StagedFile> stage(const std::string& path, std::string bytes) override {
    return stage_file(path, std::move(bytes), defer_interrupts());
  }

  void create(const std::string& path, std::string_view bytes, unsigned mode) override {
    const Descriptor file(checked(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)));
    if (write_fully(file.get(), bytes) && fsync(file.get()) == 0) return;
    const int error = errno;
    unlink(path.c_str());
    throw SystemError(error);
  }

  void make_directory(const std::string& path) override { checked(mkdir(path.c_str(), 0777)); }

  void remove(const std::string& path) override { static_cast<void>(std::remove(path.c_str())); }

  [[nodiscard]] std::shared_ptr<void> defer_interrupts() override {
    std::shared_ptr<BlockedInterrupts> blocked = blocked_.lock();
    if (!blocked) blocked_ = blocked = std::make_shared<BlockedInterrupts>();
    return blocked;
  }

  [[nodiscard]] ProgramResult run_program(const std::vector<std::string>& command,
                                          const std::string& directory) const override {
    return run_to_end(command, directory);
  }

 private:
  ProcessContext process_ = current_process();
  std::weak_ptr<BlockedInterrupts> blocked_;
};

}  // namespace

std::unique_ptr<Host> native_host() { return std::make_unique<PosixHost>(); }

}  // namespace dshc::platform
