// The standard streams on Windows. A file or a pipe carries the same bytes as on any other system. A console
// is written and read in UTF-16, so that its code page does not matter.
#include "runtime/platform/console.hpp"

#include "runtime/platform/windows/win32.hpp"

namespace dshc::platform {
namespace {

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::kOut ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

bool is_console(HANDLE stream) {
  DWORD mode = 0;
  return GetConsoleMode(stream, &mode) != 0;
}

/// Throws SystemError.
void write_stream(HANDLE stream, std::string_view text) {
  if (!is_console(stream)) return write_fully(stream, text);
  const std::wstring wide = to_utf16(text);
  DWORD size = 0;
  for (std::wstring_view rest = wide; !rest.empty(); rest.remove_prefix(size)) {
    if (!WriteConsoleW(stream, rest.data(), static_cast<DWORD>(rest.size()), &size, nullptr))
      throw last_error();
  }
}

/// A line that the user has typed, or "" for one that starts with Ctrl-Z. Throws SystemError.
std::string read_console_line(HANDLE console) {
  constexpr DWORD kLongestLine = 8192;
  constexpr wchar_t kControlZ = 0x1A;
  std::wstring line(kLongestLine, L'\0');
  DWORD size = 0;
  if (!ReadConsoleW(console, line.data(), kLongestLine, &size, nullptr)) throw last_error();
  line.resize(size);
  return line.starts_with(kControlZ) ? "" : to_utf8(line);
}

}  // namespace

void write_output(std::string_view text) {
  try {
    write_stream(handle_of(Stream::kOut), text);
  } catch (const SystemError& error) {
    throw Failure("cannot write to standard output: " + error.message());
  }
}

bool write_errors(std::string_view text) {
  try {
    write_stream(handle_of(Stream::kErr), text);
    return true;
  } catch (const SystemError&) {
    return false;
  }
}

std::string read_available_input() {
  constexpr std::size_t kBlockBytes = 65536;
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  try {
    return is_console(input) ? read_console_line(input) : read_some(input, kBlockBytes);
  } catch (const SystemError& error) {
    throw Failure("cannot read standard input: " + error.message());
  }
}

bool is_terminal(Stream stream) {
  // A console shows escape sequences as text unless it is asked to obey them. One that refuses does not
  // count.
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) &&
         SetConsoleMode(handle_of(stream),
                        mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

std::optional<std::size_t> terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(handle_of(Stream::kOut), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// Neither of these has work to do: a new file never becomes a standard stream, and a failed write never ends
// the process.
void reserve_standard_streams() {}
void survive_failed_writes() {}

}  // namespace dshc::platform
