// Standard output, standard error and files. A write that fails throws Failure.
#pragma once

#include <string>
#include <string_view>

namespace dshc::cli {

enum class Stream { kOut = 1, kErr = 2 };

void print(std::string_view text, Stream stream = Stream::kOut);

/// Ends the process without taking its objects apart, which for a short command is a tenth of its time.
/// Nothing may be left that a destructor has to write or remove.
[[noreturn]] void exit_at_once(int status);

/// Replaces the last such line on standard error, if that is a terminal; "" removes it.
void show_status(const std::string& line);

/// ANSI colours, where the stream is a terminal and NO_COLOR is not set.
class Style {
 public:
  enum Colour { kBold = 1, kDim = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

  Style() = default;
  explicit Style(Stream stream);
  [[nodiscard]] std::string operator()(Colour colour, std::string_view text) const;

 private:
  bool enabled_ = false;
};

/// The terminal's columns, or a usual width if standard output is not one.
std::size_t screen_width();

/// A file's new contents, written beside it and put in its place only by commit(). Something that is not a
/// regular file, such as /dev/stdout, is written to directly then.
class StagedFile {
 public:
  StagedFile(std::string path, std::string contents);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void commit();

 private:
  std::string path_;
  std::string contents_;
  std::string destination_;
  std::string temporary_;
};

}  // namespace dshc::cli
