// Making and replacing files on Windows. New contents are written beside the old, and renamed over them.
#include <random>

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/console.hpp"
#include "runtime/platform/file_failures.hpp"
#include "runtime/platform/windows/files.hpp"
#include "runtime/platform/windows/win32.hpp"

namespace dshc::platform {
namespace {

[[noreturn]] void fail_to_write(const std::string& path, const SystemError& error) {
  if (!error.is(std::errc::permission_denied)) throw write_failure(path, error);
  throw write_failure(path, error,
                      "close any program that has it open, or choose a file that can be written");
}

/// A security descriptor that holds the file's owner or its access control list, as `part` says. It is empty
/// on a file system that has neither.
std::vector<char> security_of(const std::string& path, SECURITY_INFORMATION part) {
  const std::wstring wide = api_path(path);
  DWORD size = 0;
  GetFileSecurityW(wide.c_str(), part, nullptr, 0, &size);
  std::vector<char> descriptor(size);
  if (size != 0 && !GetFileSecurityW(wide.c_str(), part, descriptor.data(), size, &size)) throw last_error();
  return descriptor;
}

/// Makes a file that does not exist yet, with `permissions`, or if those are empty with the ones that its
/// directory passes on. Throws SystemError, and then leaves no file.
void write_new(const std::string& path, std::string_view bytes, std::vector<char> permissions) {
  const std::wstring wide = api_path(path);
  SECURITY_ATTRIBUTES security{sizeof security, permissions.empty() ? nullptr : permissions.data(), FALSE};
  bool made = false;
  try {
    const Handle file(
        CreateFileW(wide.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
    if (!file) throw last_error();
    made = true;
    write_fully(file.get(), bytes);
    if (!FlushFileBuffers(file.get())) throw last_error();
  } catch (const SystemError&) {
    if (made) DeleteFileW(wide.c_str());
    throw;
  }
}

/// For standard output or a device, which cannot be replaced. The bytes are held until commit().
class StagedDevice final : public StagedFile {
 public:
  StagedDevice(std::string path, std::string bytes) : path_(std::move(path)), bytes_(std::move(bytes)) {}

  void commit() override {
    if (path_ == "-") return write_output(bytes_);
    try {
      write_fully(open_existing(path_, GENERIC_WRITE).get(), bytes_);
    } catch (const SystemError& error) {
      fail_to_write(path_, error);
    }
  }

 private:
  std::string path_;
  std::string bytes_;
};

class StagedReplacement final : public StagedFile {
 public:
  /// `path` is for messages; `destination` is the file that it leads to. Throws SystemError.
  StagedReplacement(std::string path, const std::string& destination, std::string_view bytes, bool exists,
                    std::shared_ptr<void> uninterrupted)
      : uninterrupted_(std::move(uninterrupted)),
        path_(std::move(path)),
        destination_(api_path(destination)) {
    std::random_device random;
    const std::string temporary =
        path_from(Os::kWindows, directory_of(Os::kWindows, from_api_path(destination_)),
                  sformat(".dshc-{:08x}{:08x}", random(), random()));
    temporary_ = api_path(temporary);
    std::vector<char> owner =
        exists ? security_of(destination, OWNER_SECURITY_INFORMATION) : std::vector<char>();
    write_new(temporary, bytes,
              exists ? security_of(destination, DACL_SECURITY_INFORMATION) : std::vector<char>());
    // This fails unless the user may assign that owner. The access control list is kept in any case.
    if (!owner.empty()) SetFileSecurityW(temporary_.c_str(), OWNER_SECURITY_INFORMATION, owner.data());
  }

  StagedReplacement(const StagedReplacement&) = delete;
  StagedReplacement& operator=(const StagedReplacement&) = delete;
  ~StagedReplacement() override {
    if (!temporary_.empty()) DeleteFileW(temporary_.c_str());
  }

  void commit() override {
    if (!MoveFileExW(temporary_.c_str(), destination_.c_str(),
                     MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
      fail_to_write(path_, last_error());
    temporary_.clear();
  }

 private:
  std::shared_ptr<void> uninterrupted_;
  std::string path_;
  std::wstring destination_;
  /// Empty once it has been renamed.
  std::wstring temporary_;
};

}  // namespace

std::unique_ptr<StagedFile> stage_file(const std::string& path, std::string bytes,
                                       std::shared_ptr<void> uninterrupted) {
  try {
    // Opening a named pipe to ask for its status would use up a connection, so devices are told by their
    // prefix.
    if (path == "-" || api_path(path).starts_with(LR"(\\.\)"))
      return std::make_unique<StagedDevice>(path, std::move(bytes));
    const FileStatus existing = status_of(path, LastLink::kFollow);
    if (!existing.exists())
      return std::make_unique<StagedReplacement>(path, path, bytes, false, std::move(uninterrupted));
    if (existing.kind == FileKind::kDirectory) throw SystemError(EISDIR);
    // A file that is read-only, or that another program has locked, is refused now, before any other staged
    // file is committed.
    open_existing(path, GENERIC_WRITE | DELETE);
    return std::make_unique<StagedReplacement>(path, real_path_of(path), bytes, true,
                                               std::move(uninterrupted));
  } catch (const SystemError& error) {
    fail_to_write(path, error);
  }
}

void create_file(const std::string& path, std::string_view bytes, unsigned mode) {
  write_new(path, bytes, {});
  if ((mode & 0200U) == 0) SetFileAttributesW(api_path(path).c_str(), FILE_ATTRIBUTE_READONLY);
}

}  // namespace dshc::platform
