#pragma once

#include <chrono>
#include <string>

namespace dshc {

/// Counts the directories of a walk, and after its first second says how far it has got.
class Progress {
 public:
  /// Is given each new line, and at the end "". Until there is one, nothing is said.
  using Display = void (*)(const std::string& line);
  static void show_by(Display display) { display_ = display; }

  /// `activity` is a literal such as "searching for denied files".
  explicit Progress(const char* activity) : activity_(activity) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Returns the count so far.
  std::size_t count_directory();

 private:
  using Clock = std::chrono::steady_clock;

  static inline Display display_ = nullptr;
  const char* activity_;
  std::size_t directories_ = 0;
  Clock::time_point due_ = Clock::now() + std::chrono::seconds(1);
  bool shown_ = false;
};

}  // namespace dshc
