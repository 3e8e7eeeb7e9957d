// dshc.yaml: a project's policies, their ceilings, where their modules are, and the findings that it accepts.
// docs/compiling.md describes the file. Its outputs matter only to a build, and are read by
// driver/compile/outputs.hpp.
#pragma once

#include "compiler/host/host.hpp"
#include "grammar/documents/document.hpp"

namespace dshc::driver {

inline constexpr const char* kProjectFile = "dshc.yaml";

/// An entry of `policies`. Each span is the place in the project file to blame for a failure.
struct ProjectPolicy {
  Span span;
  std::string source;
  /// The real path of `source`.
  std::string identity;
  std::optional<std::string> ceiling{};
  Span ceiling_span{};
  /// The value of `outputs`, which is a null node if the entry only sets a ceiling.
  Node outputs{};
};

/// An entry of `accept`: a finding in another tool's file that the project puts up with.
struct ProjectAcceptance {
  Span span;
  /// The real path of the file.
  std::string identity;
  Code code;
  /// A part of the text that the finding points at. If it is empty, every finding of the code is accepted.
  std::string rule;
  std::string reason;
};

/// Its paths have been joined to the project file's directory, so they can be opened from the current one.
struct Project {
  std::shared_ptr<const Source> source;
  /// The real path of the file.
  std::string identity;
  std::vector<std::string> module_path{};
  std::vector<ProjectPolicy> policies{};
  std::vector<ProjectAcceptance> acceptances{};
  /// The files and directories that `check` and `fmt` leave out of a search.
  std::vector<std::string> excluded{};
  /// If there are any, the other members are incomplete, and a ceiling may be missing.
  Diagnostics errors{};
};

Project read_project(const Host& host, const Input& input);

/// The path of the nearest dshc.yaml in or above the current directory. The search stops at the top of a git
/// repository. Throws Failure if there is none.
std::string find_project(const Host& host);

struct ProjectsAbove {
  /// Those of this checkout, nearest first.
  std::vector<std::string> own;
  /// Those above a linked worktree, which may well lie inside another checkout of its repository.
  std::vector<std::string> outer;
};

/// Every dshc.yaml in or above the real path `directory`, up to the top of the outermost git repository. An
/// inner `.git` does not end the search, or making one would shake a ceiling off.
ProjectsAbove projects_above(const Host& host, const std::string& directory);

// For the readers of the file's parts.

/// Runs `step`, and adds a BadDocument to `errors` instead of letting it end the reading, so that one run
/// shows several mistakes.
void collecting_mistakes(Diagnostics& errors, const std::function<void()>& step);
/// The elements of a list, which must have some: a build of nothing would pass for being up to date.
const std::vector<Node>& nonempty(const Node& list);
/// Adds an error for each member of `map` that is not one of `known`, or has no plain value. Returns whether
/// there was none.
bool has_valid_keys(const Node& map, const std::vector<std::string>& known, Diagnostics& errors);
/// The path that `node` holds, joined to the directory of its file.
std::string path_in(const Host& host, const Node& node);

}  // namespace dshc::driver
