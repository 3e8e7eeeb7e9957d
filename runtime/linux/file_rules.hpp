// The policy checks that the broker and the live view make before each file operation. All paths are absolute
// and free of symbolic links.
#pragma once

#include "runtime/linux/denial_log.hpp"
#include "targets/linux/broker.hpp"

namespace dshc::runtime {

/// Each `require` method returns if the operation is allowed. Otherwise it records the denial and throws
/// SystemError.
class FileRules {
 public:
  FileRules(layers::Permissions permissions, DenialLog& log);

  /// `axis` is one of kPathAxes.
  [[nodiscard]] bool allows(Axis axis, const std::string& path) const {
    return permissions_.allow(axis, path);
  }
  /// Whether lookups and listings reveal the entry. They do if it may be read, or if it is a directory with
  /// something readable beneath it.
  [[nodiscard]] bool shows(const std::string& path, bool is_directory) const;

  /// Requires `axis` on `path`. The error is EROFS for a write to a readable path, and EACCES otherwise.
  void require(Axis axis, const std::string& path) const;
  /// Checks creating or removing `path`, or changing what the file holds. That takes more than writing for
  /// the name `.git`: such a file can point git to any settings, so it is protected wherever `.git/config`
  /// is.
  void require_change(const std::string& path) const;
  /// Checks creating or removing a symbolic link at `path`. A link determines what the host finds
  /// beneath that name, so this is denied if a rule protects something there, such as `.claude/hooks` for
  /// a link at `.claude`.
  void require_link(const std::string& path) const;
  /// Checks giving the file `from` the new name `to`, by a hard link or a rename. Both names must be
  /// writable, and the new name must not let the file be run or connected to if the old one did not. `type`
  /// is as type_in() gives it.
  void require_alias(const std::string& from, const std::string& to, unsigned type) const;
  /// Checks renaming `from`, an entry of the open `directory`, to `to`. For a directory, everything beneath
  /// it is checked too, under both its old and its new name.
  void require_move(int directory, const std::string& from, const std::string& to) const;
  /// Checks unlinking or replacing `path`, an entry of the open `directory`. The entry need not exist.
  void require_removal(int directory, const std::string& path) const;

 private:
  [[noreturn]] void refuse(Axis axis, const std::string& path) const;

  layers::Permissions permissions_;
  /// The patterns that take paths away from the writable ones.
  std::vector<const Pattern*> restrictions_;
  DenialLog* log_;
};

/// The file type (S_IFMT bits) of the last component of `path` in the open `directory`, or 0 if it is
/// missing. Throws SystemError.
unsigned type_in(int directory, const std::string& path);

}  // namespace dshc::runtime
