// Reading the policy that a command names.
#pragma once

#include "cli/arguments/options.hpp"
#include "compiler/policy/policy.hpp"
#include "compiler/resolve/input.hpp"

namespace dshc::cli {

struct Loaded {
  /// At a fixed address, since bound policies refer to it.
  std::unique_ptr<const Policy> policy;
  /// If there are any, the policy is good only for rendering them.
  Diagnostics errors;
};
Loaded load(const std::string& path);
Loaded load(const Input& input);
/// Also takes another tool's file, as `--from` says or else as it looks.
Loaded load_any(const std::string& path, const Options& options);
/// The names of the user's files that make up the policy and its ceilings.
std::vector<std::string> files_of(const Policy& policy);
/// A policy of no statements, by which to render what is wrong in a file of another kind.
Policy bare_policy(const std::shared_ptr<const Source>& source);

}  // namespace dshc::cli
