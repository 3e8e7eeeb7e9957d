// An entry of the log is a character for the axis, the path, and a NUL byte. The character is a digit, or for
// an attempt a letter.
#include "runtime/linux/denial_log.hpp"

#include "grammar/support/text.hpp"
#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// The entry that stands for all attempts past the limit.
constexpr std::string_view kOverflow = "+";

std::string log_entry(char first_axis, Axis axis, const std::string& path) {
  return static_cast<char>(first_axis + static_cast<int>(axis)) + path + '\0';
}

}  // namespace

void DenialLog::record(Axis axis, const std::string& path) {
  constexpr std::size_t kMostOnOneAxis = 1000;
  std::set<std::string>& known = recorded_[axis];
  if (known.size() < kMostOnOneAxis && known.insert(path).second)
    write_fully(file_, log_entry('0', axis, path));
}

void DenialLog::record_attempt(Axis axis, const std::string& path) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  const std::string entry = log_entry('a', axis, path);
  if (attempt_bytes_ > kMostBytes || !attempts_.insert(entry).second) return;
  attempt_bytes_ += entry.size();
  write_fully(file_, attempt_bytes_ > kMostBytes ? std::string(kOverflow) + '\0' : entry);
}

std::vector<Denial> read_denials(const Descriptor& file) {
  std::vector<Denial> all;
  for (const std::string& entry : split(contents_of(file), '\0')) {
    if (entry.empty() || entry == kOverflow) continue;
    const bool is_attempt = entry[0] >= 'a';
    all.push_back({static_cast<Axis>(entry[0] - (is_attempt ? 'a' : '0')), entry.substr(1), is_attempt});
  }
  return all;
}

bool has_overflowed(const Descriptor& file) {
  const std::vector<std::string> entries = split(contents_of(file), '\0');
  // The last piece is empty, unless the file was too long to be read whole.
  return !entries.back().empty() || std::ranges::count(entries, kOverflow) != 0;
}

}  // namespace dshc::runtime
