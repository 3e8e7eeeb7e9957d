#include "compiler/host/progress.hpp"

#include "grammar/support/text.hpp"

namespace dshc {

Progress::~Progress() {
  if (shown_) display_("");
}

std::size_t Progress::count_directory() {
  ++directories_;
  if (display_ != nullptr && Clock::now() >= due_) {
    display_(sformat("dshc: {}: {} directories", activity_, directories_));
    due_ = Clock::now() + std::chrono::milliseconds(100);
    shown_ = true;
  }
  return directories_;
}

}  // namespace dshc
