#include "runtime/platform/process.hpp"

#include "runtime/platform/windows/win32.hpp"
// This has to follow <windows.h>.
#include <shellapi.h>

namespace dshc::platform {

std::vector<std::string> arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  if (words == nullptr) throw last_error();
  std::vector<std::string> result;
  for (int at = 1; at < count; ++at) result.push_back(to_utf8(words[at]));
  LocalFree(words);
  return result;
}

// Windows has no such limit on sockets.
void raise_file_limit() {}

}  // namespace dshc::platform
