// The accesses that no policy rules out, and that a careful person would still write no rule for.
#pragma once

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// Whether the standard library would rule an access out if the project that `path` lies in were the
/// workspace.
bool is_guarded_in_a_project(std::string_view path, Axis axis);

class Objections {
 public:
  /// `bans` and `places` must outlive this object.
  Objections(const FileView& view, const Bans& bans, const Places& places);

  /// Why `need` is to get no rule, or "".
  [[nodiscard]] std::string to(const Need& need) const;

 private:
  /// Whether `path` is written only to be renamed to a banned file, as `~/.gitconfig.lock` is.
  [[nodiscard]] bool is_temporary_for_banned_file(std::string_view path) const;

  const Bans* bans_;
  const Places* places_;
  std::string workspace_;
  std::string git_directory_;
  /// The directories of programs in which a module allows some writing, each with that module's name.
  /// Whatever else lies there is left out on purpose, since the host may run it.
  std::map<std::string, std::string> kept_by_modules_;
};

}  // namespace dshc::driver
