#include "compiler/files/view.hpp"

#include <algorithm>

#include "compiler/files/git/repository.hpp"
#include "compiler/files/letter_case.hpp"
#include "compiler/files/link_closure.hpp"
#include "compiler/files/served.hpp"
#include "compiler/sets/solver.hpp"

namespace dshc {
namespace {

using Group = LinkClosure::Group;

bool always(const FileSystem::Resolved& /*link*/, const Term& /*moved*/) { return true; }

/// Copies `terms`, leaving out each glob that its exceptions cancel entirely, to avoid a needless walk.
Group uncancelled_terms(const Terms& terms) {
  Group group;
  std::ranges::copy_if(terms, std::back_inserter(group), [](const Term& term) {
    return term.head.pattern().is_literal() || term.except.is_nothing() || !is_empty(term.set);
  });
  return group;
}

/// Adds nodes for `path` and its ancestors to the tree, and returns the deepest node reached. It stops early
/// at a missing path or an unreadable directory.
FileNode& insert(FileNode& root, const std::string& path, const FileSystem& files) {
  FileNode* node = &root;
  for (const std::string_view name : components_of(path)) {
    if (node->unreadable) break;
    std::string child = child_of(node->path, name);
    auto at = std::ranges::lower_bound(node->children, child, TreeOrder{}, &FileNode::path);
    if (at == node->children.end() || at->path != child) {
      const FileKind kind = files.status(child).kind;
      if (kind == FileKind::kUnknown) node->unreadable = true;
      if (kind == FileKind::kUnknown || kind == FileKind::kMissing) break;
      at = node->children.insert(at, {std::move(child), kind});
    }
    node = &*at;
  }
  return *node;
}

/// Fills in the rights of `node` and its descendants, and prunes beneath unreadable and served directories.
void decide(FileNode& node, const EffectivePolicy& effective, const PathSet& served) {
  if (node.unreadable) {
    node.children.clear();
    node.missing.clear();
    return;
  }
  if (served.contains(node.path)) {
    node = {node.path, node.kind, Rights::anywhere_in(effective, node.path)};
    return;
  }
  node.rights = Rights(effective, node.path);
  for (FileNode& child : node.children) decide(child, effective, served);
}

/// Builds the tree of nodes from the paths that the walks found.
FileNode build_tree(const WalkResult& found, const FileSystem& files, const EffectivePolicy& effective,
                    const PathSet& served) {
  FileNode root{"/"};
  for (const std::string& path : served) insert(root, path, files);
  for (const std::string& path : found.matches) insert(root, path, files);
  for (const std::string& path : found.unreadable) insert(root, path, files).unreadable = true;
  for (const std::string& path : found.missing) {
    std::string directory(parent_of(path));
    while (directory != "/" && files.status(directory).kind != FileKind::kDirectory)
      directory = std::string(parent_of(directory));
    insert(root, directory, files).missing.push_back(path);
  }
  decide(root, effective, served);
  return root;
}

class ViewBuilder {
 public:
  ViewBuilder(const EffectivePolicy& textual, const FileSystem& files, const NameFilter& filter)
      : textual_(textual),
        files_(files),
        filter_(filter),
        view_{&files, textual},
        secrets_(uncancelled_terms(textual.secrets(Domain::kPath))) {
    for (const Axis axis : kPathAxes) {
      allows_[axis] = uncancelled_terms(textual.allows(axis));
      denies_[axis] = uncancelled_terms(textual.denies(axis));
    }
    for (const Rule& rule : textual.policy().assertions) {
      if (!rule.allows && domain_of(rule.axis) == Domain::kPath) assertions_[&rule] = textual.terms_of(rule);
    }
  }

  FileView run() {
    follow_allows();
    if (filter_.kind == NameFilter::kLive) {
      for (const Axis axis : kPathAxes) view_.effective.replace_rules(axis, true, allows_[axis]);
      view_.served = trees_to_serve(view_.effective, files_, found_.matches);
    }
    collect_exceptions();
    follow_protections();
    replace_terms();
    view_.has_broker = filter_.kind == NameFilter::kBroker;
    // The broker never handles /dev, /proc and /sys. If it handles the rest of `/`, those three need nodes,
    // so that Landlock grants their rights directly.
    if (view_.has_broker && view_.effective.allowed(Axis::kWrite).contains("/"))
      found_.matches.insert({"/dev", "/proc", "/sys"});
    view_.root = build_tree(found_, files_, view_.effective, view_.served);
    if (view_.has_broker) find_brokered(view_.root);
    view_.ignoring_case = directories_ignoring_case(view_);
    return std::move(view_);
  }

 private:
  /// Follows the allows, through only those links that the sandbox cannot replace.
  void follow_allows() {
    view_.possibly_writable = possibly_writable(textual_, files_);
    const auto if_safe = [&](const FileSystem::Resolved& target, const Term& moved) {
      if (const std::string* link = replaceable_link(target, view_.possibly_writable)) {
        view_.unsafe.push_back({*link, moved});
        return false;
      }
      view_.followed.insert(target.links.begin(), target.links.end());
      return true;
    };
    std::vector<Group*> groups;
    groups.reserve(allows_.size());
    for (auto& [axis, group] : allows_) groups.push_back(&group);
    LinkClosure(files_, {{}, true}, if_safe).run(groups, false, found_);
    // Forget the directories that could not be read while searching for allows: an allow simply finds nothing
    // to grant in them. A directory has to be closed off only if it could hide a match of a deny.
    found_.unreadable.clear();
  }

  /// Fills `exceptions_` with each allow rule's exceptions, as terms that can be followed through links.
  void collect_exceptions() {
    for (const auto& [axis, group] : allows_) {
      Set previous;
      for (const Term& term : group) {
        if (term.except.is_nothing() || (term.except == previous && exceptions_.contains(term.rule)))
          continue;
        std::ranges::move(exceptions_as_terms(term), std::back_inserter(exceptions_[term.rule]));
        previous = term.except;
      }
    }
  }

  /// Says where the `**` of a protection has to descend: only into directories in or above an allowed tree.
  std::function<bool(const std::string&)> directories_worth_entering() {
    std::vector<std::string_view> granted;
    for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
      for (const Term& term : allows_[axis]) granted.push_back(term.head.base());
    }
    return [granted, index = PathIndex(granted), served = view_.served_paths(),
            latest = std::string_view()](const std::string& directory) mutable {
      // Do not descend below the top directory of a served tree, which is still listed to find the links in
      // it. Submodules are an exception, since their settings say where their hooks are.
      if (served.contains(parent_of(directory)) && directory.find("/.git/modules") == std::string::npos)
        return false;
      // Try the most recently found allowed tree first, because consecutive directories are usually in
      // the same one.
      if (!latest.empty() && is_within(directory, latest)) return true;
      const std::vector<std::size_t> related = index.related(directory);
      if (!related.empty()) latest = granted[related.back()].empty() ? "/" : granted[related.back()];
      return !related.empty();
    };
  }

  /// Follows the denies, secrets, `assert deny` statements and exceptions, through every link.
  void follow_protections() {
    const auto note_link = [&](const FileSystem::Resolved& target, const Term& moved) {
      if (!moved.head.pattern().is_literal() || target.links.empty()) return true;
      view_.protected_links.insert(target.links.front());
      for (auto link = target.links.begin() + 1; link != target.links.end(); ++link)
        view_.relaying_links.emplace(*link, moved.head.pattern().base_path());
      return true;
    };
    LinkClosure closure(files_, {directories_worth_entering()}, note_link);
    closure.follow_mounts(mount_aliases(files_));

    std::vector<Group*> groups{&secrets_};
    std::vector<Group*> against_writing{&denies_[Axis::kWrite]};
    for (auto& [axis, group] : denies_) groups.push_back(&group);
    for (auto& [rule, group] : assertions_) groups.push_back(&group);
    for (const Group* group : {&secrets_, &denies_[Axis::kRead], &denies_[Axis::kWrite]})
      closure.look_inside(group);
    for (auto& [rule, group] : exceptions_) {
      groups.push_back(&group);
      closure.look_inside(&group);
      if (rule->axis == Axis::kWrite) against_writing.push_back(&group);
    }
    if (filter_.kind == NameFilter::kBroker) {
      for (const Group* group : against_writing) {
        if (concerns_only_writing(*group)) closure.require_matches_only_in(group, filter_.creatable);
      }
    }
    closure.run(groups, true, found_);
    follow_git(against_writing);
    closure.run(groups, true, found_);
  }

  /// Whether `group`, a list of write denies or of the exceptions of one `allow write`, has no effect on
  /// reading. Such exceptions do have one if only that rule makes its paths readable.
  [[nodiscard]] bool concerns_only_writing(const Group& group) const {
    const Set readable = textual_.allowed(Axis::kRead) | textual_.denied(Axis::kRead);
    return group.empty() || !group.front().rule->allows ||
           std::ranges::all_of(allows_.at(Axis::kWrite), [&](const Term& allow) {
             return allow.rule != group.front().rule || is_subset(allow.head, readable);
           });
  }

  /// Where one of `groups` protects a repository's hooks or settings, adds the paths that git uses for them.
  void follow_git(const std::vector<Group*>& groups) {
    const auto global = [&] {
      git::Configuration configuration(files_, textual_.bound().directory("HOME").value_or(""));
      configuration.add_global();
      return configuration;
    };
    for (const git::Redirection& redirection : git::redirections(files_, found_.matches, global)) {
      for (Group* group : groups) {
        const auto covering = [&](const std::string& path) {
          return std::ranges::find_if(*group, [&](const Term& term) { return term.set.contains(path); });
        };
        const auto usual = covering(redirection.usual);
        if (usual == group->end() || covering(redirection.actual) != group->end()) continue;
        Term actual(*usual->rule, *usual->item, Set::beneath(redirection.actual, usual->head.folding()),
                    usual->except);
        group->push_back(std::move(actual));
      }
    }
  }

  /// Puts the extended terms in place of the originals in the view's effective policy.
  void replace_terms() {
    std::map<const Rule*, Set> excepted;
    for (auto& [rule, group] : exceptions_) excepted[rule] = Terms(std::move(group)).all();
    for (const Axis axis : kPathAxes) {
      for (Term& term : allows_[axis]) {
        if (excepted.contains(term.rule)) term = {*term.rule, *term.item, term.head, excepted[term.rule]};
      }
      view_.effective.replace_rules(axis, true, std::move(allows_[axis]));
      view_.effective.replace_rules(axis, false, std::move(denies_[axis]));
    }
    for (auto& [rule, group] : assertions_) view_.effective.replace_terms(*rule, std::move(group));
    view_.effective.replace_secret_paths(std::move(secrets_));
  }

  /// Adds to FileView::brokered the topmost writable directories that may hold an unwritable path.
  void find_brokered(const FileNode& node) {
    if (!node.rights.has(Axis::kWrite)) {
      for (const FileNode& child : node.children) find_brokered(child);
    } else if (node.kind == FileKind::kDirectory && !is_kernel_interface(node.path) &&
               !is_subset(Set::beneath(node.path), view_.effective.allowed(Axis::kWrite))) {
      view_.brokered.insert(node.path);
    }
  }

  const EffectivePolicy& textual_;
  const FileSystem& files_;
  const NameFilter& filter_;
  FileView view_;
  WalkResult found_;
  Group secrets_;
  std::map<Axis, Group> allows_;
  std::map<Axis, Group> denies_;
  std::map<const Rule*, Group> exceptions_;
  std::map<const Rule*, Group> assertions_;
};

}  // namespace

Rights::Rights(const EffectivePolicy& effective, std::string_view path) {
  for (const Axis axis : kPathAxes)
    bits_[static_cast<std::size_t>(axis)] = effective.allowed(axis).contains(path);
}

Rights Rights::anywhere_in(const EffectivePolicy& effective, std::string_view directory) {
  Rights rights(effective, directory);
  for (const Axis axis : kFileAxes)
    rights.bits_[static_cast<std::size_t>(axis)] = overlap(Set::beneath(directory), effective.allowed(axis));
  return rights;
}

Set within_reach_of_broker(const PathSet& trees) {
  return beneath_any(trees) - (trees.contains("/") ? beneath_any({"/dev", "/proc", "/sys"}) : Set());
}

Set FileView::served_paths() const { return beneath_any(served); }

Set FileView::brokered_paths() const { return within_reach_of_broker(brokered); }

bool FileView::is_brokered(std::string_view path) const {
  if (brokered.contains("/")) return !belongs_to_kernel(path);
  // No tree lies in another, so only the last one that does not sort after `path` can hold it.
  const auto after = brokered.upper_bound(path);
  return after != brokered.begin() && is_within(path, *std::prev(after));
}

const FileNode* FileNode::child(std::string_view child_path) const {
  const auto at = std::ranges::lower_bound(children, child_path, TreeOrder{}, &FileNode::path);
  return at != children.end() && at->path == child_path ? &*at : nullptr;
}

void FileNode::for_each(const std::function<void(const FileNode&)>& visit) const {
  visit(*this);
  for (const FileNode& child : children) child.for_each(visit);
}

std::vector<std::string> FileNode::topmost(const std::function<bool(const FileNode&)>& wanted) const {
  if (wanted(*this)) return {path};
  std::vector<std::string> paths;
  for (const FileNode& child : children) std::ranges::move(child.topmost(wanted), std::back_inserter(paths));
  return paths;
}

Set possibly_writable(const EffectivePolicy& textual, const FileSystem& files) {
  Set writable;
  for (std::size_t mode = 0; mode < textual.policy().modes.size(); ++mode) {
    const EffectivePolicy effective(textual.shared_bound(), mode);
    if (effective.mode().unconfined) continue;
    Group allows(effective.allows(Axis::kWrite).begin(), effective.allows(Axis::kWrite).end());
    WalkResult unused;
    LinkClosure(files, {{}, true}, always).run({&allows}, false, unused);
    writable = writable | (Terms(std::move(allows)).all() - effective.denied(Axis::kWrite));
  }
  return writable;
}

const std::string* replaceable_link(const FileSystem::Resolved& path, const Set& writable) {
  // A link is replaced by changing its directory, so a deny on the link alone does not make it safe.
  const auto found = std::ranges::find_if(path.links, [&](const std::string& link) {
    return writable.contains(link) || writable.contains(parent_of(link));
  });
  return found == path.links.end() ? nullptr : &*found;
}

FileView view_of(const EffectivePolicy& textual, const FileSystem& files, const NameFilter& filter) {
  return ViewBuilder(textual, files, filter).run();
}

}  // namespace dshc
