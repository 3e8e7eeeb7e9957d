// The exit statuses of dshc. docs/cli.md is their contract.
#pragma once

#include "driver/context.hpp"

namespace dshc::cli {

inline constexpr int kFine = 0;
inline constexpr int kNo = 1;
inline constexpr int kCannotAnswer = 2;
/// Only from `run`, whose other statuses are those of its command.
inline constexpr int kNotRun = 125;

inline int exit_status(driver::Status status) {
  return status == driver::Status::kYes ? kFine : status == driver::Status::kNo ? kNo : kCannotAnswer;
}

}  // namespace dshc::cli
