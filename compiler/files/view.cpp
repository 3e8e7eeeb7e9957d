#include "compiler/files/view.hpp"

#include <algorithm>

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
    while (files.status(directory).kind != FileKind::kDirectory)
      directory = std::string(parent_of(directory));
    insert(root, directory, files).missing.push_back(path);
  }
  decide(root, effective, served);
  return root;
}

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

Set FileView::served_paths() const {
  std::vector<Set> trees;
  trees.reserve(served.size());
  for (const std::string& tree : served) trees.push_back(Set::beneath(tree));
  return Set::of(trees);
}

void FileNode::for_each(const std::function<void(const FileNode&)>& visit) const {
  visit(*this);
  for (const FileNode& child : children) child.for_each(visit);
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

FileView view_of(const EffectivePolicy& textual, const FileSystem& files, bool live) {
  FileView view{&files, textual};
  std::map<Axis, Group> allows;
  std::map<Axis, Group> denies;
  std::map<const Rule*, Group> exceptions;
  std::map<const Rule*, Group> assertions;
  Group secrets = uncancelled_terms(textual.secrets(Domain::kPath));
  std::vector<Group*> granting;
  std::vector<Group*> protecting{&secrets};
  for (const Axis axis : kPathAxes) {
    granting.push_back(&(allows[axis] = uncancelled_terms(textual.allows(axis))));
    protecting.push_back(&(denies[axis] = uncancelled_terms(textual.denies(axis))));
  }
  for (const Rule& rule : textual.policy().assertions) {
    if (rule.allows || domain_of(rule.axis) != Domain::kPath) continue;
    protecting.push_back(&(assertions[&rule] = textual.terms_of(rule)));
  }

  // First follow the allows, through only those links that the sandbox cannot replace.
  const Set& writable = view.possibly_writable = possibly_writable(textual, files);
  const auto if_safe = [&](const FileSystem::Resolved& target, const Term& moved) {
    if (const std::string* link = replaceable_link(target, writable)) {
      view.unsafe.push_back({*link, moved});
      return false;
    }
    view.followed.insert(target.links.begin(), target.links.end());
    return true;
  };
  WalkResult found;
  LinkClosure(files, {{}, true}, if_safe).run(granting, false, found);
  // Forget the directories that could not be read while searching for allows: an allow simply finds nothing
  // to grant in them. A directory has to be closed off only if it could hide a match of a deny.
  found.unreadable.clear();
  if (live) {
    for (const Axis axis : kPathAxes) view.effective.replace_rules(axis, true, allows[axis]);
    view.served = trees_to_serve(view.effective, files, found.matches);
  }
  const Set served = view.served_paths();

  // Then follow the denies, secrets, `assert deny` statements and exceptions, through every link. Their `**`
  // patterns descend only into directories in or above an allowed tree.
  std::vector<std::string_view> granted;
  for (const Axis axis : {Axis::kRead, Axis::kWrite, Axis::kSocket}) {
    for (const Term& term : allows[axis]) granted.push_back(term.head.base());
  }
  const PathIndex grant_index(granted);
  std::string_view latest_grant;
  const auto worth_entering = [&](const std::string& directory) {
    // Do not descend below the top directory of a served tree. That directory itself is still listed, to find
    // the links in it.
    if (served.contains(parent_of(directory))) return false;
    // Try the most recently found allowed tree first, because consecutive directories are usually in
    // the same one.
    if (!latest_grant.empty() && is_within(directory, latest_grant)) return true;
    const std::vector<std::size_t> related = grant_index.related(directory);
    if (!related.empty()) latest_grant = granted[related.back()].empty() ? "/" : granted[related.back()];
    return !related.empty();
  };
  for (const Group* group : granting) {
    Set previous;
    for (const Term& term : *group) {
      if (term.except.is_nothing() || (term.except == previous && exceptions.contains(term.rule))) continue;
      std::ranges::move(exceptions_as_terms(term), std::back_inserter(exceptions[term.rule]));
      previous = term.except;
    }
  }
  for (auto& [rule, group] : exceptions) protecting.push_back(&group);
  const auto note_link = [&](const FileSystem::Resolved& target, const Term& moved) {
    if (moved.head.pattern().is_literal()) view.protected_links.insert(target.links.front());
    return true;
  };
  LinkClosure closure(files, {worth_entering}, note_link);
  for (const Group* group : {&secrets, &denies[Axis::kRead], &denies[Axis::kWrite]})
    closure.look_inside(group);
  for (const auto& [rule, group] : exceptions) closure.look_inside(&group);
  closure.run(protecting, true, found);

  // Finally, put the extended terms in place of the originals in the view's effective policy.
  std::map<const Rule*, Set> excepted;
  for (auto& [rule, group] : exceptions) excepted[rule] = Terms(std::move(group)).all();
  for (const Axis axis : kPathAxes) {
    for (Term& term : allows[axis]) {
      if (excepted.contains(term.rule)) term = {*term.rule, *term.item, term.head, excepted[term.rule]};
    }
    view.effective.replace_rules(axis, true, std::move(allows[axis]));
    view.effective.replace_rules(axis, false, std::move(denies[axis]));
  }
  for (auto& [rule, group] : assertions) view.effective.replace_terms(*rule, std::move(group));
  view.effective.replace_secret_paths(std::move(secrets));
  view.root = build_tree(found, files, view.effective, view.served);
  return view;
}

}  // namespace dshc
