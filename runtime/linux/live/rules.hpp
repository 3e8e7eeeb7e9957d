// What the live view lets through. Paths are real and absolute.
#pragma once

#include <functional>
#include <set>

#include "compiler/semantics/effective_policy.hpp"
#include "runtime/platform/directory/directory.hpp"

namespace dshc::runtime::live {

/// The `require` methods record a denial and throw SystemError.
class Rules {
 public:
  using Record = std::function<void(Axis, const std::string& path)>;
  Rules(const EffectivePolicy& effective, Record record)
      : effective_(effective), record_(std::move(record)) {}

  [[nodiscard]] bool allows(Axis axis, const std::string& path) const {
    return effective_.allowed(axis).contains(path);
  }
  /// Whether the entry can be found: it may be read, or is a directory on the way to something that may.
  [[nodiscard]] bool shows(const std::string& path, bool is_directory) const;

  void require(Axis axis, const std::string& path) const;
  /// For making or removing a symbolic link, which decides what the host finds beneath that name.
  void require_link(const std::string& path) const;
  /// For a second name of a file, which may have no right that the first lacks.
  void require_alias(const std::string& from, const std::string& to) const;
  /// For renaming an entry of `directory`, and with it all that is beneath.
  void require_move(int directory, const std::string& from, const std::string& to) const;
  /// For unlinking or replacing an entry of `directory`, if there is one.
  void require_removal(int directory, const std::string& path) const;

 private:
  const EffectivePolicy& effective_;
  Record record_;
};

}  // namespace dshc::runtime::live
