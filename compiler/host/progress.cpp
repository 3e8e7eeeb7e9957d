#include "compiler/host/progress.hpp"

namespace dshc {

Progress::~Progress() {
  if (reported_) observer_->progress_ended();
}

std::size_t Progress::count_directory() {
  ++directories_;
  if (observer_ != nullptr && Clock::now() >= due_) {
    observer_->progress(activity_, directories_);
    due_ = Clock::now() + std::chrono::milliseconds(100);
    reported_ = true;
  }
  return directories_;
}

}  // namespace dshc
