// A denial's entry is a digit for the axis, the path, and a NUL byte.
#include "runtime/linux/denial_log.hpp"

#include <cctype>

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {

void DenialLog::record(Axis axis, const std::string& path) {
  constexpr std::size_t kMostOnOneAxis = 1000;
  std::set<std::string>& known = recorded_[axis];
  if (known.size() < kMostOnOneAxis && known.insert(path).second)
    write_fully(file_, static_cast<char>('0' + static_cast<int>(axis)) + path + '\0');
}

void DenialLog::record(const Attempt& attempt, std::size_t most_bytes) {
  const std::string entry = AttemptLog::entry_for(attempt);
  if (attempt_bytes_ > most_bytes || !attempts_.insert(std::hash<std::string>{}(entry)).second) return;
  attempt_bytes_ += entry.size();
  write_fully(file_, attempt_bytes_ > most_bytes ? AttemptLog::overflow_entry() : entry);
}

std::vector<Denial> read_denials(const Descriptor& file) {
  std::vector<Denial> all;
  for (const std::string& entry : split(contents_of(file), '\0')) {
    if (std::isdigit(static_cast<unsigned char>(entry[0])) != 0)
      all.push_back({static_cast<Axis>(entry[0] - '0'), entry.substr(1)});
  }
  return all;
}

AttemptLog read_attempts(const Descriptor& file) {
  // The log limits its own size.
  constexpr std::size_t kAll = std::size_t{1} << 30U;
  return AttemptLog(contents_of(file, kAll));
}

}  // namespace dshc::runtime
