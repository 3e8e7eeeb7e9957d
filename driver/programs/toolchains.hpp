// What dshc knows about package managers and build tools, beyond the rules of their modules.
//
// No registry is named here. Which one a tool uses is read from its settings, or the tool is asked.
#pragma once

#include "driver/programs/user.hpp"

namespace dshc::driver {

/// A way in which a file names a registry.
struct RegistrySyntax {
  /// For RE2, in multi-line mode. The word `URL` stands for the address, which is the only group. `VALUE` is
  /// the same, or a `${VARIABLE}`.
  std::string pattern;
  /// The variable that has the same effect, if there is one.
  std::string variable{};
};

struct SettingsFile {
  /// Where the file usually is, as User::path() takes it. One in `$WORKSPACE` is the project's.
  std::string path;
  /// An address belongs to the first of these that finds it.
  std::vector<RegistrySyntax> syntax;
  /// A variable that moves the file, and the rest of the path after that variable's value.
  std::string moved_by{};
  std::string rest_of_path{};
  /// Whether the tool also finds it, wherever it is moved, from any directory beneath the home.
  bool is_inherited = false;
  /// If not empty, `path` is another file of settings. The group of this pattern there, followed by
  /// `rest_of_path`, is the path that is meant.
  std::string located_by{};

  [[nodiscard]] bool is_projects() const { return path.starts_with("$WORKSPACE"); }
};

/// A command that prints a tool's registries. It reaches no network, and is run outside the project, whose
/// files could make the tool run any code.
struct RegistryQuery {
  std::vector<std::string> command;
  /// For RE2. Each match becomes `addresses`, in which `\\1` is its group.
  std::string pattern = "^URL\\r?$";
  std::string addresses = "\\1";
  /// Whether the answer is on standard error. Otherwise that is left unread, since notices name other hosts.
  bool is_in_errors = false;
  /// `NAME=VALUE`, if the tool needs that variable to answer. It is not set on Windows.
  std::string assignment{};
};

struct Toolchain {
  /// The first is the tool's name, and the others come with it or run it.
  std::vector<std::string> programs;
  std::string module;
  /// The names of the files that show that a project uses it.
  std::vector<std::string> markers;
  /// Variables that name directories of the installation.
  std::vector<std::string> homes{};
  std::vector<SettingsFile> settings{};
  /// The beginnings of the names of the variables that set a registry, in lower case.
  std::vector<std::string> variables{};
  std::vector<RegistryQuery> queries{};
  /// Whether people and agents fetch packages with it in any project.
  bool is_used_anywhere = false;
  /// Equal for the tools that share their kind of registry.
  std::string ecosystem{};

  [[nodiscard]] const std::string& name() const { return programs.front(); }
};

std::vector<Toolchain> toolchains();

/// "" for the top of the workspace, and then "NAME/" for each folder there that may be a part of the project.
std::set<std::string> project_folders(const User& user);

/// The first marker at the top of the workspace or one directory down, from the workspace; "" if there is
/// none.
std::string marker_of(const User& user, const Toolchain& toolchain);

}  // namespace dshc::driver
