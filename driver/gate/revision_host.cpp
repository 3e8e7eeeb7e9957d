#include "driver/gate/revision_host.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

SystemError error_of(std::errc condition) { return SystemError(static_cast<int>(condition)); }

/// The name under which `.gitmodules` lists the submodule at `relative`, which also names its git directory.
std::optional<std::string> submodule_name(const Git& git, const std::string& revision,
                                          const std::string& relative) {
  constexpr std::string_view kBefore = "submodule.";
  const std::string after = ".path\n" + relative;
  const Git::Arguments listing{"config", "-z",     "--no-includes",
                               "--list", "--blob", revision + ":.gitmodules"};
  if (!git.line(listing)) return std::nullopt;
  for (const std::string& setting : git.records(listing)) {
    if (setting.starts_with(kBefore) && setting.ends_with(after) && setting.find("..") == std::string::npos)
      return setting.substr(kBefore.size(), setting.size() - kBefore.size() - after.size());
  }
  return std::nullopt;
}

}  // namespace

RevisionHost::RevisionHost(const Host& machine, const Git& git, const std::string& revision)
    : machine_(machine), top_(git.top()), directory_(eventual_path(machine, ".")) {
  entries_[top_] = {};
  add_entries(std::make_shared<const Checkout>(Checkout{git, revision, top_}));
}

std::vector<std::string> RevisionHost::files(bool in_submodules) const {
  std::vector<std::string> paths;
  // A submodule's entries sort after its own, so the loop comes to them.
  for (auto& [path, entry] : entries_) {
    if (entry.kind != FileKind::kDirectory && (in_submodules || entry.checkout->top == top_))
      paths.push_back(path);
    try {
      if (in_submodules && entry.is_unread_submodule) read_submodule(path, entry);
    } catch (const Failure&) {
      // Most submodules have nothing to do with policies. If one has, asking for its file fails again.
    }
  }
  return paths;
}

void RevisionHost::add_entries(const std::shared_ptr<const Checkout>& checkout) const {
  // A record is "MODE TYPE OBJECT", a tab and the path.
  for (const std::string& record :
       checkout->git.records({"ls-tree", "-r", "-t", "-z", "--full-tree", checkout->revision})) {
    const std::size_t tab = record.find('\t');
    const std::vector<std::string> fields = split(record.substr(0, tab), ' ');
    const FileKind kind = fields.at(1) != "blob"  ? FileKind::kDirectory
                          : fields[0] == "120000" ? FileKind::kLink
                                                  : FileKind::kFile;
    entries_[path_from(os(), checkout->top, record.substr(tab + 1))] = {kind, fields.at(2), checkout,
                                                                        fields[1] == "commit"};
  }
}

void RevisionHost::read_submodule(const std::string& path, Entry& entry) const {
  // The submodule's objects are looked for only under `.git`. No branch can hold a file of that name, so a
  // branch cannot supply a forged repository there.
  std::vector<std::string> directories{path_from(os(), path, ".git")};
  const Checkout& outer = *entry.checkout;
  const auto name = submodule_name(outer.git, outer.revision, relative_path(os(), outer.top, path));
  if (const auto own = outer.git.line({"rev-parse", "--absolute-git-dir"}); own && name)
    directories.push_back(sformat("{}/modules/{}", host_path(os(), *own), *name));

  for (const std::string& directory : directories) {
    const Git git = outer.git.in(directory);
    if (!git.line({"cat-file", "-e", entry.object + "^{tree}"})) continue;
    add_entries(std::make_shared<const Checkout>(Checkout{git, entry.object, path}));
    entry.is_unread_submodule = false;
    return;
  }
  throw Failure(sformat("the submodule `{}` lacks the commit {}, which it had at the base",
                        from_current_directory(machine_, path), entry.object),
                "check the submodule out, and fetch that commit in it");
}

bool RevisionHost::is_inside(const std::string& real) const {
  // `.git` is in no revision, but marks the top of a repository in each.
  return real == top_ || (real.starts_with(path_from(os(), top_, "")) &&
                          (real + "/").find("/.git/", top_.size() - 1) == std::string::npos);
}

FileStatus RevisionHost::status_at(const std::string& real) const {
  if (!is_inside(real)) return machine_.status(real, LastLink::kKeep);
  const auto parent = entries_.find(directory_of(os(), real));
  if (parent != entries_.end() && parent->second.is_unread_submodule)
    read_submodule(parent->first, parent->second);
  const auto found = entries_.find(real);
  if (found == entries_.end()) return {};
  const FileKind kind = found->second.kind;
  return {kind, 0, 1, {0, std::hash<std::string>{}(real)}, kind == FileKind::kFile};
}

std::string RevisionHost::text_at(const std::string& real) const {
  if (!is_inside(real)) return machine_.link_text(real);
  const Entry& entry = entries_.at(real);
  const auto known = blobs_.find(entry.object);
  if (known != blobs_.end()) return known->second;
  std::string bytes = entry.checkout->git.output({"cat-file", "blob", entry.object});
  bytes.resize(std::min(bytes.size(), limits::kFileBytes + 1));
  return blobs_[entry.object] = bytes;
}

std::string RevisionHost::locate(const std::string& path, LastLink last) const {
  constexpr int kMostLinks = 40;
  std::string real = directory_;
  // The components still to be resolved, with the next one at the back.
  std::vector<std::string> pending;
  const auto push = [&](const std::string& text) {
    const std::string_view root = root_of(os(), text);
    if (!root.empty()) real = path_from(os(), real, root);
    const auto names = components_of(std::string_view(text).substr(root.size()));
    pending.insert(pending.end(), names.rbegin(), names.rend());
  };
  push(path);
  for (int links = 0; !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    const std::string next = name == ".." ? directory_of(os(), real) : path_from(os(), real, name);
    if (status_at(next).kind != FileKind::kLink || (pending.empty() && last == LastLink::kKeep)) {
      // Where names ignore case, the work tree may be entered by another spelling.
      real = !is_inside(next) && status_at(next).kind == FileKind::kDirectory &&
                     is_same_file(machine_, next, top_)
                 ? top_
                 : next;
      continue;
    }
    if (++links > kMostLinks) throw error_of(std::errc::too_many_symbolic_link_levels);
    push(text_at(next));
  }
  return real;
}

FileStatus RevisionHost::status(const std::string& path, LastLink last) const {
  try {
    return status_at(locate(path, last));
  } catch (const SystemError&) {
    return {FileKind::kUnknown};
  }
}

std::string RevisionHost::real_path(const std::string& path) const {
  std::string real = locate(path, LastLink::kFollow);
  if (!is_inside(real)) return machine_.real_path(real);
  if (!status_at(real).exists()) throw error_of(std::errc::no_such_file_or_directory);
  return real;
}

std::string RevisionHost::link_text(const std::string& path) const {
  const std::string real = locate(path, LastLink::kKeep);
  if (status_at(real).kind != FileKind::kLink) throw error_of(std::errc::invalid_argument);
  return text_at(real);
}

std::vector<DirectoryEntry> RevisionHost::list(const std::string& path, const EntryFilter& wanted) const {
  const std::string real = real_path(path);
  if (!is_inside(real)) return machine_.list(real, wanted);
  const std::string start = path_from(os(), real, "");
  std::vector<DirectoryEntry> found;
  for (auto each = entries_.lower_bound(start); each != entries_.end() && each->first.starts_with(start);
       ++each) {
    const std::string name = each->first.substr(start.size());
    if (name.find('/') == std::string::npos && (!wanted || wanted(name, each->second.kind)))
      found.push_back({name, each->second.kind});
  }
  return found;
}

std::string RevisionHost::peek(const std::string& path, std::size_t most) const {
  const std::string real = locate(path, LastLink::kKeep);
  if (!is_inside(real)) return machine_.peek(real, most);
  return status_at(real).is_regular ? text_at(real).substr(0, most) : "";
}

Input RevisionHost::read(const std::string& path, ReadRule /*rule*/) const {
  const auto real = find_real_path(*this, path);
  if (real && !is_inside(*real)) return {path, machine_.read(*real, ReadRule::kRegularFile).bytes, *real};
  if (real && status_at(*real).is_regular) return {path, text_at(*real), *real};
  throw Failure(sformat("the base has no file `{}`", path), "commit every file that a policy needs");
}

}  // namespace dshc::driver
