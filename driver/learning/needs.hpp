// Sorts what a command has tried with files into what a rule could help with, and the rest.
#pragma once

#include <deque>

#include "driver/learning/bans.hpp"
#include "runtime/events/attempts.hpp"

namespace dshc::driver {

/// An access that a sandbox would refuse. It may be a banned one.
struct Need {
  std::string_view path;
  runtime::Use use;

  [[nodiscard]] Axis axis() const { return runtime::axis_of(use); }
  bool operator==(const Need&) const = default;
};

/// The real paths of the directories that the view's `create` statements name, and all beneath them.
Set created_directories(const FileView& view);

class Needs {
 public:
  /// Leaves out the attempts that no policy would have let succeed, and those that programs do without. With
  /// `has_private_tmp`, a new name in /tmp needs only TMPDIR. `attempts` must outlive this object.
  Needs(const runtime::AttemptLog& attempts, const FileView& view, const Bans& bans, bool has_private_tmp);

  /// Those on `axis` that `view` does not meet, in tree order. One that passes through a link which the view
  /// hides has a path through that link, and a rule for that path will cover what it leads to.
  [[nodiscard]] std::vector<Need> unmet(const FileView& view, Axis axis) const;
  /// The writes that `view` allows and yet does not grant, since what the allow names is missing and no
  /// `create` makes it; in tree order, with that allow.
  [[nodiscard]] std::vector<std::pair<const Term*, std::vector<Need>>> allowed_but_missing(
      const FileView& view) const;
  /// The TCP ports on which the command has served.
  [[nodiscard]] const std::set<std::string_view>& ports() const { return ports_; }

 private:
  class Sorter;

  /// A need whose path has links.
  struct Route {
    Need need;
    /// Each link's real path, and the need's path from there on.
    std::vector<std::pair<std::string_view, std::string_view>> links;
  };

  std::vector<Need> needs_;
  std::vector<Route> routes_;
  std::set<std::string_view> ports_;
  /// Owns the paths that the needs point to and that are not in the log.
  std::deque<std::string> paths_;
};

}  // namespace dshc::driver
