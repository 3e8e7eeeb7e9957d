// Helpers around the Win32 API: handles, errors, and converting text and paths.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

#include "grammar/support/error.hpp"

namespace dshc::platform {

/// Owns the handle of a file, and closes it.
class Handle {
 public:
  explicit Handle(HANDLE handle) : handle_(handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, INVALID_HANDLE_VALUE)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (*this) CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != INVALID_HANDLE_VALUE; }
  [[nodiscard]] HANDLE get() const { return handle_; }

 private:
  HANDLE handle_;
};

/// The error of the last call that failed on this thread.
SystemError last_error();

std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);

/// Calls a function of the API that writes text into a buffer, and that returns the size it needs if the
/// buffer is too small. Throws SystemError.
template <typename Call>
std::wstring text_from(const Call& call) {
  for (std::wstring text(MAX_PATH, L'\0');;) {
    const DWORD size = call(text.data(), static_cast<DWORD>(text.size()));
    if (size == 0) throw last_error();
    const bool complete = size < text.size();
    text.resize(size);
    if (complete) return text;
  }
}

/// A Host's path as the API takes it: absolute, and with the prefix that lifts the limit of 260 characters.
/// Throws SystemError.
std::wstring api_path(const std::string& path);
/// A path that the API has given, as a Host spells it.
std::string from_api_path(std::wstring_view path);

/// Opens an existing file or directory, without keeping other programs from using it. Throws SystemError.
Handle open_existing(const std::string& path, DWORD access, DWORD flags = 0);

/// Reads up to `most` bytes; "" at the end of the file. Throws SystemError.
std::string read_some(HANDLE file, std::size_t most);
/// Throws SystemError.
void write_fully(HANDLE file, std::string_view bytes);

}  // namespace dshc::platform
