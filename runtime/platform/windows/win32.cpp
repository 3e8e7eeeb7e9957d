#include "runtime/platform/windows/win32.hpp"

#include <algorithm>

#include "compiler/host/host_paths.hpp"

namespace dshc::platform {

SystemError last_error() {
  return SystemError(std::error_code(static_cast<int>(GetLastError()), std::system_category()));
}

std::wstring to_utf16(std::string_view text) {
  // No character takes more UTF-16 units than it takes bytes in UTF-8.
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(
      static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  // One UTF-16 unit takes at most three bytes.
  std::string narrow(3 * text.size(), '\0');
  const int size = static_cast<int>(text.size());
  narrow.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(), 3 * size, nullptr, nullptr)));
  return narrow;
}

std::wstring api_path(const std::string& path) {
  if (path.empty()) throw SystemError(ENOENT);
  const std::wstring wide = to_utf16(path);
  std::wstring full = text_from(
      [&](wchar_t* into, DWORD size) { return GetFullPathNameW(wide.c_str(), size, into, nullptr); });
  // A device, such as NUL or a named pipe, has a prefix of its own.
  if (full.starts_with(LR"(\\.\)") || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC\)" + full.substr(2) : LR"(\\?\)" + full;
}

std::string from_api_path(std::wstring_view path) { return host_path(Os::kWindows, to_utf8(path)); }

Handle open_existing(const std::string& path, DWORD access, DWORD flags) {
  // Without the "backup" flag, a directory cannot be opened.
  Handle file(CreateFileW(api_path(path).c_str(), access,
                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                          flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (!file) throw last_error();
  return file;
}

std::string read_some(HANDLE file, std::size_t most) {
  std::string bytes(most, '\0');
  DWORD size = 0;
  // The end of a pipe is reported as an error.
  if (!ReadFile(file, bytes.data(), static_cast<DWORD>(most), &size, nullptr) &&
      GetLastError() != ERROR_BROKEN_PIPE)
    throw last_error();
  bytes.resize(size);
  return bytes;
}

void write_fully(HANDLE file, std::string_view bytes) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  for (DWORD size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
    if (!WriteFile(file, bytes.data(), static_cast<DWORD>(std::min(bytes.size(), kBlockBytes)), &size,
                   nullptr))
      throw last_error();
  }
}

}  // namespace dshc::platform
