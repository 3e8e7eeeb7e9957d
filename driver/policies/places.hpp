// Tells the directories that many programs or projects share, such as the home and ~/.cache, from those that
// are one program's. dshc never writes a rule for the whole of a shared one.
#pragma once

#include "compiler/files/walk.hpp"
#include "driver/programs/user.hpp"

namespace dshc::driver {

class Places {
 public:
  explicit Places(const User& user);

  /// Every directory above a shared one is shared too, and so is each above the workspace.
  [[nodiscard]] bool is_shared(std::string_view path) const;
  /// The topmost of `path` and the directories above it that is not shared, or "".
  [[nodiscard]] std::string_view top_of(std::string_view path) const;
  /// Whether `path` lies where programs are installed and keep their files, and not among the user's own.
  [[nodiscard]] bool is_of_a_program(std::string_view path) const;
  /// A real path, but by way of a parameter's directory if a link leads from there to it.
  [[nodiscard]] std::string as_named(const std::string& path) const;

 private:
  /// Directories in which each entry is one program's, and those which only hold or lead to the user's files.
  PathSet of_programs_;
  PathSet of_user_;
  /// The parameters' directories that are not real paths, by those.
  std::map<std::string, std::string, TreeOrder> named_;
};

}  // namespace dshc::driver
