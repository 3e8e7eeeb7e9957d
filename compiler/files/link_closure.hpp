// Extends the terms of a policy through the symbolic links and the bind mounts of a real file system.
#pragma once

#include "compiler/files/bind_mounts.hpp"
#include "compiler/files/walk.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc {

/// Whether LinkClosure::look_inside applies to `term`. Among the standard library's items it does only to
/// read denies, because its write denies name directories such as /usr/bin, which are full of links.
bool looks_inside(const Term& term);

/// Each exception of `allow` as a term of its own. An exception protects paths as a deny does, so it is
/// followed through links in the same way.
std::vector<Term> exceptions_as_terms(const Term& allow);

/// Computes the closure of groups of terms under symbolic links. If a term's pattern matches or passes
/// through a link, a copy of the term that covers the link's target is added to the same group. The copies
/// are searched for in turn, until no link adds a new term.
class LinkClosure {
 public:
  /// A list of terms that the caller keeps together, such as the denies of one axis. run() extends
  /// it in place.
  using Group = std::vector<Term>;
  /// Says whether a term may be followed through a link. `link` is the resolved link, and `moved` is the copy
  /// of the term that covers the link's target.
  using Follow = std::function<bool(const FileSystem::Resolved& link, const Term& moved)>;

  LinkClosure(const FileSystem& files, WalkOptions options, Follow follow)
      : files_(files), options_(std::move(options)), follow_(std::move(follow)) {}

  /// For the terms of `group`, also follows the links to files that lie directly inside a matched directory.
  /// Dotfile managers create such links, and finding them takes only one listing rather than a walk
  /// of the tree.
  void look_inside(const Group* group) { look_inside_groups_.insert(group); }

  /// Says that the matches of `group` must be found only within `needed_in`. Elsewhere the walk may skip a
  /// directory that the other groups' terms except, even if a term of `group` could match in it.
  void require_matches_only_in(const Group* group, const Set& needed_in) { needed_in_[group] = needed_in; }

  /// Also copies each term to the other names that bind mounts give its paths.
  void follow_mounts(std::vector<Alias> aliases) { aliases_ = std::move(aliases); }

  /// Extends each of `groups` to its closure, and adds to `found` the paths that the terms' patterns match.
  /// If `exceptions` is set, the patterns of the terms' exceptions are searched for as well. A later call
  /// deals only with the terms that the caller has added since.
  void run(const std::vector<Group*>& groups, bool exceptions, WalkResult& found);

 private:
  struct TermRef;
  struct PatternTable;

  void add_aliases(std::vector<TermRef>& fresh);
  /// Walks the file system once, and returns the terms that the links which it meets give rise to.
  std::vector<TermRef> search(const std::vector<TermRef>& terms, bool exceptions, WalkResult& found);
  void follow_link(const TermRef& place, const std::string& link, const FileSystem::Resolved& target,
                   std::vector<TermRef>& fresh);

  const FileSystem& files_;
  WalkOptions options_;
  Follow follow_;
  /// The groups that were passed to look_inside().
  std::set<const Group*> look_inside_groups_;
  /// The arguments of require_matches_only_in().
  std::map<const Group*, std::optional<Set>> needed_in_;
  std::vector<Alias> aliases_;
  /// How many terms each group had when run() last returned.
  std::map<const Group*, std::size_t> closed_sizes_;
  /// For each original term, identified by its group and index, the sets already derived from it. Remembering
  /// them prevents duplicates, and ends the search on a cycle of links.
  std::map<std::pair<const Group*, std::size_t>, std::vector<Set>> derived_;
};

}  // namespace dshc
