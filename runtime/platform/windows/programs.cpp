// Running another program to its end, and collecting what it writes.
#include <future>

#include "grammar/support/text.hpp"
#include "runtime/platform/windows/files.hpp"
#include "runtime/platform/windows/win32.hpp"

namespace dshc::platform {
namespace {

/// Quotes one argument as the C runtime takes a command line apart: backslashes are doubled only where a
/// quote follows them.
std::string command_line_word(const std::string& argument) {
  std::string word = "\"";
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') word.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    word += c;
  }
  return word.append(backslashes, '\\') + '"';
}

/// A pipe's ends: for reading, then for writing. Only the second is inherited.
std::pair<Handle, Handle> output_pipe() {
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  if (!CreatePipe(&reader, &writer, nullptr, 0)) throw last_error();
  SetHandleInformation(writer, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return {Handle(reader), Handle(writer)};
}

std::string drained(HANDLE pipe) {
  constexpr std::size_t kBlockBytes = 65536;
  std::string text;
  for (std::string block; !(block = read_some(pipe, kBlockBytes)).empty();) text += block;
  return text;
}

/// Closes `output` and `errors`, so that their pipes end when the process does.
Handle start(const std::vector<std::string>& command, const std::string& directory, Handle output,
             Handle errors) {
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& argument : command) words.push_back(command_line_word(argument));
  std::wstring line = to_utf16(join(words, " "));
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = output.get();
  startup.hStdError = errors.get();
  PROCESS_INFORMATION process{};
  if (!CreateProcessW(to_utf16(command.front()).c_str(), line.data(), nullptr, nullptr, TRUE, 0, nullptr,
                      directory.empty() ? nullptr : to_utf16(directory).c_str(), &startup, &process))
    throw last_error();
  CloseHandle(process.hThread);
  return Handle(process.hProcess);
}

}  // namespace

ProgramResult run_to_end(const std::vector<std::string>& command, const std::string& directory) {
  try {
    auto output = output_pipe();
    auto errors = output_pipe();
    const Handle process = start(command, directory, std::move(output.second), std::move(errors.second));
    std::future<std::string> error_text = std::async(std::launch::async, drained, errors.first.get());
    std::string text = drained(output.first.get());
    DWORD status = 1;
    if (WaitForSingleObject(process.get(), INFINITE) != WAIT_OBJECT_0 ||
        !GetExitCodeProcess(process.get(), &status))
      throw last_error();
    return {static_cast<int>(status), std::move(text), error_text.get()};
  } catch (const SystemError& error) {
    throw Failure(sformat("cannot run `{}`: {}", command.front(), error.message()),
                  "check that it is installed");
  }
}

}  // namespace dshc::platform
