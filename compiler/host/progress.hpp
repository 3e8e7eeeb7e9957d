// Telling the user that a long search of the file system is still going on.
#pragma once

#include <chrono>
#include <string_view>

namespace dshc {

/// Receives reports on a long search of the file system, to show them to the user. Neither method may throw.
class ProgressObserver {
 public:
  virtual ~ProgressObserver() = default;
  /// `activity` is a phrase such as "searching for policies". Calls may come from any thread, one at a time.
  virtual void progress(std::string_view activity, std::size_t directories) = 0;
  /// The search that progress() was last called for has ended.
  virtual void progress_ended() = 0;
};

/// Counts the directories of one search. Once the search has lasted a second, it reports the count ten times
/// a second.
class Progress {
 public:
  /// `observer` may be null. `activity` must outlive this object.
  Progress(ProgressObserver* observer, std::string_view activity)
      : observer_(observer), activity_(activity) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Counts one more directory, reports the count if a report is due, and returns the count.
  std::size_t count_directory();

 private:
  using Clock = std::chrono::steady_clock;

  ProgressObserver* observer_;
  std::string_view activity_;
  std::size_t directories_ = 0;
  Clock::time_point due_ = Clock::now() + std::chrono::seconds(1);
  bool reported_ = false;
};

}  // namespace dshc
