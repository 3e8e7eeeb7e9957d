// What `learn` neither lets a command do nor proposes, beyond what the policy allows already.
#pragma once

#include "compiler/files/view.hpp"
#include "driver/learning/known_modules.hpp"

namespace dshc::driver {

/// `textual` with the denies that `run` adds for the policy's own files. Throws Failure as
/// protect_own_files().
EffectivePolicy as_run_enforces(EffectivePolicy textual, const FileSystem& files);

struct Ban {
  enum class Kind {
    /// A deny, which holds whatever rule is added.
    kDeny,
    /// A new rule has to keep clear of it, or to except it.
    kLimit,
    /// The same, for all that a ceiling does not allow.
    kCeiling,
  };
  Kind kind;
  /// A union of patterns, each of which may have exceptions.
  Set subjects;
  /// For the user, such as "a secret".
  std::string reason;
  /// The item by which a rule can except it, or "".
  std::string item{};
};

class Bans {
 public:
  /// `textual` has not had its links followed. The bans hold for real paths, and for the links to them.
  /// The secrets of `modules` count too, whether or not the policy uses those.
  Bans(const EffectivePolicy& textual, const FileSystem& files, const KnownModules& modules);

  /// The bans on `axis`. For a path axis they include the bans on reading.
  [[nodiscard]] const std::vector<Ban>& on(Axis axis) const {
    return bans_.at(static_cast<std::size_t>(axis));
  }
  [[nodiscard]] const Set& all(Axis axis) const { return unions_.at(static_cast<std::size_t>(axis)); }
  /// The first that covers `subject`, or null.
  [[nodiscard]] const Ban* covering(Axis axis, std::string_view subject) const;

 private:
  std::array<std::vector<Ban>, kAxes.size()> bans_;
  std::array<Set, kAxes.size()> unions_;
};

}  // namespace dshc::driver
