#include "compiler/import/files.hpp"

#include <set>

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {

SettingsFiles::SettingsFiles(const Input& input, Surroundings surroundings)
    : surroundings_(std::move(surroundings)),
      files_{std::make_shared<const Source>(input.name, input.bytes)},
      by_identity_{{input.identity, files_.front().get()}} {}

std::optional<std::string> SettingsFiles::home() const {
  if (surroundings_.host == nullptr || !surroundings_.host->process().environment.contains("HOME"))
    return std::nullopt;
  return surroundings_.host->process().environment.at("HOME");
}

std::string SettingsFiles::agent_folder(const Source& file) const {
  std::string folder = normalized(
      os(), surroundings_.host != nullptr ? absolute_path(*surroundings_.host, file.name()) : file.name());
  // Look two levels up, because rules and policies are in a subfolder, as in `.codex/rules/`.
  for (int level = 0; level < 2; ++level) {
    folder = directory_of(os(), folder);
    if (std::ranges::count(std::array{".claude", ".codex", ".cursor", ".gemini"}, name_of(folder)) != 0)
      return folder;
  }
  return "";
}

Owner SettingsFiles::owner_of(const Source& file) const {
  const std::string folder = agent_folder(file);
  if (const auto directory = home()) {
    const std::string own = sformat("{}/{}", *directory, name_of(folder));
    // The user's file is often a link into a repository.
    if ((!folder.empty() && is_same_file(*surroundings_.host, folder, own)) ||
        is_same_file(*surroundings_.host, file.name(), *directory + "/.claude/settings.json"))
      return Owner::kUser;
  }
  return folder.empty() ? Owner::kUnknown : Owner::kProject;
}

std::optional<std::string> SettingsFiles::project_directory(std::size_t levels) const {
  if (surroundings_.host == nullptr) return std::nullopt;
  const std::string directory =
      eventual_path(*surroundings_.host,
                    owner_of(named()) == Owner::kProject ? directory_of(os(), agent_folder(named())) : ".");
  const auto own = home();
  const std::string real_home = own ? eventual_path(*surroundings_.host, *own) : "";
  const bool stays_in_home = real_home.size() > 1 && is_within(directory, real_home) &&
                             components_of(directory).size() >= components_of(real_home).size() + levels;
  return stays_in_home ? "~" + directory.substr(real_home.size()) : directory;
}

const Source* SettingsFiles::open(const std::string& path, const Span& cause) {
  if (surroundings_.host == nullptr ||
      surroundings_.host->status(path, LastLink::kFollow).kind == FileKind::kMissing)
    return nullptr;
  try {
    if (const auto known = by_identity_.find(eventual_path(*surroundings_.host, path));
        known != by_identity_.end())
      return known->second;
    const Input input = surroundings_.host->read(path, ReadRule::kRegularFile);
    if (input.bytes.size() > limits::kFileBytes || files_.size() > limits::kDepth)
      throw BadDocument{cause,
                        sformat("`{}` passes the limit of {} MiB, or of {} files", path,
                                limits::kFileBytes >> 20U, limits::kDepth),
                        "join or shorten the files", Code::kLimitExceeded};
    files_.push_back(std::make_shared<const Source>(input.name, input.bytes));
    return by_identity_[input.identity] = files_.back().get();
  } catch (const Failure& failure) {
    throw BadDocument{cause, failure.message(), failure.help(), Code::kMissingFile};
  }
}

const Source* SettingsFiles::beside(const std::string& name) {
  if (name == name_of(named().name())) return &named();
  const std::string path = path_beside(os(), named().name(), name);
  return !surroundings_.admits || surroundings_.admits(path) ? open(path, {}) : nullptr;
}

std::vector<const Source*> SettingsFiles::all_beside(std::string_view suffix) {
  std::set<std::string> names{std::string(name_of(named().name()))};
  try {
    for (const DirectoryEntry& entry :
         surroundings_.host != nullptr ? surroundings_.host->list(path_beside(os(), named().name(), "."), {})
                                       : std::vector<DirectoryEntry>{}) {
      if (entry.name.ends_with(suffix) && entry.kind != FileKind::kDirectory) names.insert(entry.name);
    }
  } catch (const SystemError& error) {
    throw BadDocument{{},
                      "cannot list the files beside this one: " + error.message(),
                      "check the permissions",
                      Code::kMissingFile};
  }
  std::vector<const Source*> layers;
  for (const std::string& name : names) {
    if (const Source* layer = beside(name)) add_once(layers, layer);
  }
  return layers;
}

const Source* SettingsFiles::of_machine(const std::string& path) {
  const auto directory = home();
  if (!surroundings_.with_machine || (path.starts_with('~') && !directory)) return nullptr;
  return open(path.starts_with('~') ? directory.value_or("") + path.substr(1) : path, {});
}

void lay_over(Node& weak, Node strong, bool joins_lists) {
  if (strong.is_null()) return;
  if (weak.kind == strong.kind && weak.kind == Node::Kind::kList && joins_lists) {
    std::ranges::move(strong.children, std::back_inserter(weak.children));
  } else if (weak.kind == strong.kind && weak.kind == Node::Kind::kMap) {
    std::map<std::string, std::size_t> places;
    for (const Node& member : weak.children) places.emplace(member.key, places.size());
    for (Node& member : strong.children) {
      if (places.contains(member.key)) {
        Node& earlier = weak.children[places.at(member.key)];
        lay_over(earlier, std::move(member), joins_lists);
      } else {
        weak.children.push_back(std::move(member));
      }
    }
  } else {
    weak = std::move(strong);
  }
}

}  // namespace dshc::import
