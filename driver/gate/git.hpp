// Asking git about a repository, with only such commands as run no hook, filter or other program.
#pragma once

#include <optional>

#include "compiler/host/host.hpp"

namespace dshc::driver {

class Git {
 public:
  using Arguments = std::vector<std::string>;

  /// For the repository around the current directory. The program is taken from PATH, but never from that
  /// repository, whose files may be anybody's. Throws Failure.
  explicit Git(const Host& host);

  /// The real path of the work tree.
  [[nodiscard]] const std::string& top() const { return top_; }
  /// The same program, for the repository whose git directory is `directory`.
  [[nodiscard]] Git in(const std::string& directory) const;

  /// What the command prints. Throws Failure if it fails.
  [[nodiscard]] std::string output(const Arguments& arguments) const;
  /// The first line that the command prints, or nothing if it fails.
  [[nodiscard]] std::optional<std::string> line(const Arguments& arguments) const;
  /// What the command prints, split at each NUL. Throws Failure if it fails.
  [[nodiscard]] std::vector<std::string> records(const Arguments& arguments) const;

 private:
  [[nodiscard]] ProgramResult run(const Arguments& arguments) const;

  const Host* host_;
  std::string program_;
  /// The option that chooses the repository.
  Arguments place_;
  std::string top_;
};

}  // namespace dshc::driver
