// The files that one import reads: the file that the user has named, its layers, and the files that a
// Seatbelt profile imports. A layer is a further file of settings that the tool merges with the named one,
// such as `settings.local.json`.
#pragma once

#include <functional>

#include "compiler/host/host.hpp"
#include "grammar/documents/document.hpp"

namespace dshc::import {

/// What an import may look at besides the file's text.
struct Surroundings {
  /// If it is null, the file is read alone.
  const Host* host = nullptr;
  /// Whether to read the layers of the user and of the administrator, which differ from machine to machine.
  bool with_machine = false;
  /// Says whether to read a layer that lies beside the file. If it is empty, all are read.
  std::function<bool(const std::string& path)> admits{};
  /// The values of `-D`.
  std::map<std::string, std::string> values{};
};

/// Whose settings a file holds, as far as its place tells.
enum class Owner { kUnknown, kProject, kUser };

/// Each file is read once. Methods throw BadDocument for one that exists and cannot be read.
class SettingsFiles {
 public:
  SettingsFiles(const Input& input, Surroundings surroundings);

  /// The named file comes first.
  [[nodiscard]] const std::vector<std::shared_ptr<const Source>>& all() const { return files_; }
  [[nodiscard]] const Source& named() const { return *files_.front(); }
  [[nodiscard]] const std::map<std::string, std::string>& values() const { return surroundings_.values; }
  [[nodiscard]] Owner owner_of(const Source& file) const;
  /// The project's directory as a tool would spell it, or nothing if it is not known. It starts at `~` if
  /// that is at least `levels` above it, and otherwise at `/`.
  [[nodiscard]] std::optional<std::string> project_directory(std::size_t levels) const;

  /// Null if there is no such file. `cause` is blamed for a failure.
  const Source* open(const std::string& path, const Span& cause);
  /// The layer `name` in the named file's directory, or null.
  const Source* beside(const std::string& name);
  /// The layers in that directory whose names end in `suffix`, in the order of their names.
  std::vector<const Source*> all_beside(std::string_view suffix);
  /// A layer of this machine, whose path may start with `~/`. Null unless such layers are wanted.
  const Source* of_machine(const std::string& path);

 private:
  /// The folder such as `.claude` in which `file` lies, as an absolute path; or "".
  [[nodiscard]] std::string agent_folder(const Source& file) const;
  [[nodiscard]] std::optional<std::string> home() const;
  [[nodiscard]] Os os() const {
    return surroundings_.host != nullptr ? surroundings_.host->os() : Os::kLinux;
  }

  Surroundings surroundings_;
  std::vector<std::shared_ptr<const Source>> files_;
  std::map<std::string, const Source*> by_identity_;
};

/// Merges the settings `strong` into `weak`; where both set a value, `strong` wins. Tables are merged key by
/// key. Lists are concatenated if `joins_lists` is set, and otherwise replaced like any other value.
void lay_over(Node& weak, Node strong, bool joins_lists);

}  // namespace dshc::import
