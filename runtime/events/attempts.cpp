#include "runtime/events/attempts.hpp"

#include "compiler/sets/path.hpp"

namespace dshc::runtime {
namespace {

// An entry's letter is kFirstLetter, plus the flags that hold, plus kLettersOfUse for each step of Use.
constexpr int kFirstLetter = 'A';
constexpr int kInReach = 1;
constexpr int kAsWritten = 2;
constexpr int kLettersOfUse = 4;

}  // namespace

Axis axis_of(Use use) {
  switch (use) {
    case Use::kRead:
      return Axis::kRead;
    case Use::kRun:
      return Axis::kExec;
    case Use::kConnect:
    case Use::kBind:
      return Axis::kSocket;
    case Use::kListen:
      return Axis::kListen;
    default:
      return Axis::kWrite;
  }
}

bool Attempt::has_its_files_on(const Host& host) const {
  const auto exists = [&](std::string_view name) {
    return host.status(std::string(name), LastLink::kKeep).exists();
  };
  return exists(path) || ((use == Use::kCreate || use == Use::kMakeDirectory) && exists(parent_of(path)));
}

std::string AttemptLog::entry_for(const Attempt& attempt) {
  const int letter = kFirstLetter + kLettersOfUse * static_cast<int>(attempt.use) +
                     (attempt.was_in_reach ? kInReach : 0) + (attempt.is_as_written ? kAsWritten : 0);
  return static_cast<char>(letter) + std::string(attempt.path) + '\0';
}

std::string AttemptLog::overflow_entry() { return {'+', '\0'}; }

void AttemptLog::for_each(const std::function<void(const Attempt&)>& visit) const {
  const std::string_view bytes = bytes_;
  for (std::size_t at = 0, end = 0; (end = bytes.find('\0', at)) != std::string_view::npos; at = end + 1) {
    const int letter = bytes[at] - kFirstLetter;
    if (letter < 0) continue;
    visit({bytes.substr(at + 1, end - at - 1), static_cast<Use>(letter / kLettersOfUse),
           (letter & kInReach) != 0, (letter & kAsWritten) != 0});
  }
}

bool AttemptLog::has_overflowed() const {
  return (!bytes_.empty() && bytes_.back() != '\0') ||
         bytes_.find('\0' + overflow_entry()) != std::string::npos;
}

}  // namespace dshc::runtime
