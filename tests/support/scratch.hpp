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

  /// Each makes the directories above.
  void write(const std::string& path, const std::string& text) const;
  void link(const std::string& path, const std::string& target) const;
  /// One entry a line: `dir/`, `link -> target`, `socket=`, or a file, which gets its own name as text.
  void plant(const std::string& tree) const;
  /// Copies a built program in, where any user can run it, and returns its path.
  [[nodiscard]] std::string install(const std::string& built) const;
  void give_to(std::optional<unsigned> user) const;

  /// In `ws`, with HOME at `home` and TMPDIR at `tmp`; all three are made.
  [[nodiscard]] Launch launch(std::optional<unsigned> user = {}) const;
  /// Writes `policy.dsh`, and runs `dshc COMMAND policy.dsh ARGUMENTS` from launch().
  [[nodiscard]] Result dshc(const std::string& command, const std::string& policy,
                            const Words& arguments = {}) const;

 private:
  std::string root_;
};

/// Checks each of `documents` against docs/schemas/NAME.json; see available().
void check_schema(const std::string& name, const json& documents);

/// A Seatbelt script that calls the shell script `body` in place of /usr/bin/sandbox-exec.
std::string with_stand_in(const Scratch& scratch, std::string script, const std::string& body);

/// For a shell: strace, to be followed by a fault to inject and a command. LeakSanitizer cannot be traced.
inline const std::string kTraced = "ASAN_OPTIONS=detect_leaks=0 strace -f -o /dev/null ";

/// The lines that make a policy of any statements.
inline constexpr const char* kBase = "use \"std/base\"\nallow connect, listen none\n";

}  // namespace test
