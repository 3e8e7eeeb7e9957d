#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/process.hpp"

namespace test {

using nlohmann::json;

std::string read_file(const std::string& path);

/// A temporary directory of decoy files, removed afterwards. Relative paths are within it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();  // NOLINT(bugprone-exception-escape)

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string operator/(const std::string& relative) const { return root_ + "/" + relative; }

  /// write() and link() make any missing parent directories.
  void write(const std::string& path, const std::string& text) const;
  void link(const std::string& path, const std::string& target) const;
  /// Makes the entries that `tree` lists, one on each line: `dir/`, `link -> target`, `socket=`, or the path
  /// of a file, which then holds that path as its text.
  void plant(const std::string& tree) const;
  /// Copies a program from the build tree to `bin`, where any user can run it, and returns the path of the
  /// copy.
  [[nodiscard]] std::string install(const std::string& built) const;
  /// Makes `user` the owner of everything here. Does nothing if no user is given.
  void give_to(std::optional<unsigned> user) const;

  /// Settings to run a program in `ws`, with HOME at `home` and TMPDIR at `tmp`. Makes the three directories.
  [[nodiscard]] Launch launch(std::optional<unsigned> user = {}) const;
  /// Writes `policy.dsh`, and runs `dshc COMMAND policy.dsh ARGUMENTS` with the settings of launch().
  [[nodiscard]] Result dshc(const std::string& command, const std::string& policy,
                            const Words& arguments = {}) const;

 private:
  std::string root_;
};

/// Checks each of `documents` against docs/schemas/NAME.json, or against the schema at an absolute path.
/// Without python3-jsonschema the check is skipped or fails as with available().
void check_schema(const std::string& name, const json& documents);

/// Returns `script`, a shell script that dshc wrote for Seatbelt, changed so that it calls the shell code
/// `body` in place of /usr/bin/sandbox-exec, which only a Mac has.
std::string with_stand_in(const Scratch& scratch, const std::string& script, const std::string& body);

/// The start of a shell command that runs strace. Append the fault to inject, and then the command to trace.
/// LeakSanitizer is turned off because it does not work in a traced process.
inline const std::string kTraced = "ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null ";

/// The smallest policy that covers every axis. Tests append the statements that they are about.
inline constexpr const char* kBase = "use \"std/base\"\nallow connect, listen none\n";

}  // namespace test
