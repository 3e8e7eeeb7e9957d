// An entry of the log is a digit for the axis, the path, and a NUL byte.
#include "runtime/linux/denial_log.hpp"

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {

void DenialLog::record(Axis axis, const std::string& path) {
  constexpr std::size_t kMostOnOneAxis = 1000;
  std::set<std::string>& known = recorded_[axis];
  if (known.size() < kMostOnOneAxis && known.insert(path).second)
    write_fully(file_, static_cast<char>('0' + static_cast<int>(axis)) + path + '\0');
}

std::vector<Denial> read_denials(const Descriptor& file) {
  std::vector<Denial> all;
  for (const std::string& entry : split(contents_of(file), '\0')) {
    if (!entry.empty()) all.push_back({static_cast<Axis>(entry[0] - '0'), entry.substr(1)});
  }
  return all;
}

}  // namespace dshc::runtime
