#include "runtime/platform/native_host.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/platform/console.hpp"
#include "runtime/platform/file_failures.hpp"
#include "runtime/platform/windows/files.hpp"
#include "runtime/platform/windows/win32.hpp"

namespace dshc::platform {
namespace {

/// `path` without short names such as RUNNER~1, which no pattern in a policy would match. A path that does
/// not exist has none to expand.
std::string with_long_names(const std::wstring& path) {
  try {
    const auto expand = [&](wchar_t* into, DWORD size) { return GetLongPathNameW(path.c_str(), into, size); };
    return normalized(Os::kWindows, from_api_path(text_from(expand)));
  } catch (const SystemError&) {
    return from_api_path(path);
  }
}

/// The variables, with their names in capitals since Windows ignores case there. HOME and TMPDIR are what
/// Windows has in their place.
Environment current_environment() {
  Environment environment;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
  for (const wchar_t* entry = block.get(); *entry != L'\0'; entry += std::wstring_view(entry).size() + 1) {
    const std::string text = to_utf8(entry);
    // The hidden entries that record each drive's current directory have names that start with `=`.
    const std::size_t equals = text.find('=');
    if (equals != 0 && equals != std::string::npos)
      environment.emplace(upper_case(text.substr(0, equals)), text.substr(equals + 1));
  }
  if (const auto profile = environment.find("USERPROFILE"); profile != environment.end())
    environment["HOME"] = with_long_names(to_utf16(profile->second));
  environment["TMPDIR"] =
      with_long_names(text_from([](wchar_t* into, DWORD size) { return GetTempPathW(size, into); }));
  return environment;
}

std::string current_directory() {
  return with_long_names(
      text_from([](wchar_t* into, DWORD size) { return GetCurrentDirectoryW(size, into); }));
}

/// Joins the blocks that `next_block` gives until one is empty, stopping one byte past the limit on a file's
/// size.
std::string read_to_limit(const std::function<std::string()>& next_block) {
  std::string bytes;
  for (std::string block; bytes.size() <= limits::kFileBytes && !(block = next_block()).empty();)
    bytes += block;
  bytes.resize(std::min(bytes.size(), limits::kFileBytes + 1));
  return bytes;
}

class WindowsHost final : public Host {
 public:
  [[nodiscard]] Os os() const override { return Os::kWindows; }
  [[nodiscard]] const ProcessContext& process() const override { return process_; }

  [[nodiscard]] FileStatus status(const std::string& path, LastLink last) const override {
    return status_of(path, last);
  }

  [[nodiscard]] bool permits(const std::string& path, Permission permission) const override {
    try {
      constexpr std::array<DWORD, 3> kRights{FILE_READ_DATA, FILE_WRITE_DATA, FILE_EXECUTE};
      open_existing(path, kRights.at(static_cast<std::size_t>(permission)));
      return true;
    } catch (const SystemError&) {
      return false;
    }
  }

  [[nodiscard]] std::string real_path(const std::string& path) const override { return real_path_of(path); }
  [[nodiscard]] std::string link_text(const std::string& path) const override { return link_text_of(path); }

  [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& path,
                                                 const EntryFilter& wanted) const override {
    return list_directory(path, wanted);
  }

  [[nodiscard]] Input read(const std::string& path, ReadRule rule) const override {
    constexpr std::size_t kBlockBytes = 65536;
    if (rule == ReadRule::kAnyStream && path == "-") return {"<stdin>", read_to_limit(read_available_input)};
    try {
      const Handle file = open_existing(path, GENERIC_READ);
      const bool on_disk = GetFileType(file.get()) == FILE_TYPE_DISK;
      const bool regular = on_disk && status_of(path, LastLink::kFollow).is_regular;
      if (!regular && rule == ReadRule::kRegularFile) throw not_regular_failure(path);
      if (!regular && on_disk) throw SystemError(EISDIR);
      return {path, read_to_limit([&] { return read_some(file.get(), kBlockBytes); }),
              regular ? real_path_of(path) : ""};
    } catch (const SystemError& error) {
      if (path.find('*') == std::string::npos) throw read_failure(path, error);
      throw Failure(read_failure(path, error).message(),
                    "this shell does not expand `*`; name the files or their directory");
    }
  }

  [[nodiscard]] std::string peek(const std::string& path, std::size_t most) const override {
    try {
      return status_of(path, LastLink::kKeep).is_regular
                 ? read_some(open_existing(path, GENERIC_READ).get(), most)
                 : "";
    } catch (const SystemError&) {
      return "";
    }
  }

  [[nodiscard]] std::unique_ptr<StagedFile> stage(const std::string& path, std::string bytes) override {
    return stage_file(path, std::move(bytes), defer_interrupts());
  }

  void create(const std::string& path, std::string_view bytes, unsigned mode) override {
    create_file(path, bytes, mode);
  }

  void make_directory(const std::string& path) override {
    if (!CreateDirectoryW(api_path(path).c_str(), nullptr)) throw last_error();
  }

  void remove(const std::string& path) override {
    const std::wstring wide = api_path(path);
    if (RemoveDirectoryW(wide.c_str()) || !status_of(path, LastLink::kKeep).is_regular) return;
    // A read-only file cannot be deleted.
    SetFileAttributesW(wide.c_str(), FILE_ATTRIBUTE_NORMAL);
    DeleteFileW(wide.c_str());
  }

  /// Windows cannot hold Ctrl-C back, so it is ignored meanwhile.
  [[nodiscard]] std::shared_ptr<void> defer_interrupts() override {
    std::shared_ptr<void> ignoring = ignoring_.lock();
    if (ignoring) return ignoring;
    SetConsoleCtrlHandler(nullptr, TRUE);
    ignoring_ = ignoring = std::shared_ptr<void>(this, [](void*) { SetConsoleCtrlHandler(nullptr, FALSE); });
    return ignoring;
  }

  [[nodiscard]] ProgramResult run_program(const std::vector<std::string>& command,
                                          const std::string& directory) const override {
    return run_to_end(command, directory);
  }

 private:
  std::weak_ptr<void> ignoring_;
  ProcessContext process_{current_directory(), current_environment()};
};

}  // namespace

std::unique_ptr<Host> native_host() { return std::make_unique<WindowsHost>(); }

}  // namespace dshc::platform
