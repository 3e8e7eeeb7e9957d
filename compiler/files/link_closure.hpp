#pragma once

#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Adds to each group the terms that its own become beyond links, until no link adds anything.
class LinkClosure {
 public:
  /// Terms that are followed through links together, and are afterwards handed back to where they came from.
  using Group = std::vector<Term>;
  /// Says whether a term may be followed through a link.
  using Follow = std::function<bool(const FileSystem::Resolved& link, const Term& moved)>;

  LinkClosure(const FileSystem& files, WalkOptions options, Follow follow)
      : files_(files), options_(std::move(options)), follow_(std::move(follow)) {}

  /// For this group, links to files directly inside a matched directory are followed too. Dotfile managers
  /// make those, and listing one directory is no walk.
  void look_inside(const Group* group) { thorough_.insert(group); }

  /// `found` gains the places where the terms' patterns match. With `exceptions`, their exceptions' too.
  void run(const std::vector<Group*>& groups, bool exceptions, WalkResult& found);

 private:
  struct Place;
  struct Distinct;

  void cross(const Place& place, const std::string& link, const FileSystem::Resolved& target,
             std::vector<Place>& fresh);

  const FileSystem& files_;
  WalkOptions options_;
  Follow follow_;
  std::set<const Group*> thorough_;
  std::map<std::pair<const Group*, std::size_t>, std::vector<Set>> derived_;
};

}  // namespace dshc
