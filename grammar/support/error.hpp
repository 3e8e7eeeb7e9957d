// The base of every exception that dshc throws. A mistake in a policy is not an exception but a Diagnostic.
#pragma once

#include <exception>
#include <string>
#include <system_error>
#include <utility>

namespace dshc {

class Error : public std::exception {
 public:
  /// `message` says what went wrong, and `help`, which may be empty, what the user can do about it.
  explicit Error(std::string message, std::string help = "")
      : message_(std::move(message)), help_(std::move(help)) {}

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  /// Unlike what(), this does not end at a NUL byte that the message quotes.
  [[nodiscard]] const std::string& message() const { return message_; }
  [[nodiscard]] const std::string& help() const { return help_; }

 private:
  std::string message_;
  std::string help_;
};

/// dshc cannot do what was asked, for a reason other than a mistake in the policy, such as a bad option or an
/// unreadable file. The message is shown to the user as it is.
class Failure : public Error {
 public:
  using Error::Error;
};

/// The operating system refused a call. The message is only the system's description of the error, such as
/// "Permission denied". A caller that knows what was being attempted should catch this and throw a Failure
/// that says so.
struct SystemError : Error {
  explicit SystemError(int error) : Error(std::generic_category().message(error)), number(error) {}
  explicit SystemError(const std::error_code& error)
      : Error(error.default_error_condition().message()), number(error.default_error_condition().value()) {}

  [[nodiscard]] bool is(std::errc condition) const { return number == static_cast<int>(condition); }

  /// A value of errno, if the error has an equivalent there.
  int number;
};

/// A fault in dshc itself: one of its own invariants does not hold.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace dshc
