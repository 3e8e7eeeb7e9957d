// The policy checks that the live view makes before each file operation. All paths are absolute and free
// of symbolic links.
#pragma once

#include <functional>
#include <set>

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/platform/directory/directory.hpp"

namespace dshc::runtime::live {

/// Checks operations against one effective policy. Each `require` method returns if the operation is allowed.
/// Otherwise it reports the denial to the Record callback and throws SystemError.
class Rules {
 public:
  using Record = std::function<void(Axis, const std::string& path)>;
  Rules(const EffectivePolicy& effective, Record record)
      : effective_(effective), record_(std::move(record)) {}

  [[nodiscard]] bool allows(Axis axis, const std::string& path) const {
    return effective_.allowed(axis).contains(path);
  }
  /// Whether lookups and listings reveal the entry. They do if it may be read, or if it is a directory with
  /// something readable beneath it.
  [[nodiscard]] bool shows(const std::string& path, bool is_directory) const;

  /// Requires `axis` on `path`. The error is EROFS for a write to a readable path, and EACCES otherwise.
  void require(Axis axis, const std::string& path) const;
  /// Checks creating or removing a symbolic link at `path`. A link determines what the host finds
  /// beneath that name, so this is denied if a rule protects something there, such as `.git/config` for
  /// a link at `.git`.
  void require_link(const std::string& path) const;
  /// Checks giving the file `from` the new name `to`, by a hard link or a rename. Both names must be
  /// writable, and the new name must not make the file executable if the old one did not.
  void require_alias(const std::string& from, const std::string& to) const;
  /// Checks renaming `from`, an entry of the open `directory`, to `to`. For a directory, everything beneath
  /// it is checked too, under both its old and its new name.
  void require_move(int directory, const std::string& from, const std::string& to) const;
  /// Checks unlinking or replacing `path`, an entry of the open `directory`. The entry need not exist.
  void require_removal(int directory, const std::string& path) const;

 private:
  const EffectivePolicy& effective_;
  Record record_;
};

}  // namespace dshc::runtime::live
