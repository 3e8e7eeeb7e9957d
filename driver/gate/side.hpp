// One side of the gate's comparison: the policies and outputs of the base, or those of the work tree.
#pragma once

#include "driver/compile/outputs.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

/// An output, with the policy and the project that it belongs to.
struct ListedOutput {
  Output output;
  std::string source;
  const Project* project;
};

class Side {
 public:
  /// `admits` says which layers beside another tool's file belong to this side. See import::Surroundings.
  explicit Side(const Host& host, std::function<bool(const std::string&)> admits = {})
      : host_(host), loader_(host), admits_(std::move(admits)) {}

  [[nodiscard]] const Host& host() const { return host_; }
  [[nodiscard]] bool has(const std::string& path) const {
    return host_.status(path, LastLink::kKeep).exists();
  }
  /// The spelling by which both sides know the file: its directory is real, and relative to the current one.
  [[nodiscard]] std::string name_of_file(const std::string& path) const;

  /// Adds the outputs of a project file, and returns it; null if this side has none. Adds its mistakes to
  /// `errors`. Throws Failure.
  const Project* add_project(const std::string& path, Diagnostics& errors);
  /// By name_of_file().
  [[nodiscard]] const std::multimap<std::string, ListedOutput>& outputs() const { return outputs_; }

  /// Loads each file once. Throws Failure.
  std::shared_ptr<const Loaded> policy(const std::string& path, const std::optional<std::string>& from);

  /// The paths of the outputs, and of the files that make up the policies loaded so far.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  const Host& host_;
  PolicyLoader loader_;
  std::function<bool(const std::string&)> admits_;
  std::multimap<std::string, ListedOutput> outputs_;
  std::map<std::string, std::shared_ptr<const Loaded>> policies_;
};

/// Whether both were loaded from the same texts, so that they cannot differ.
bool is_same_text(const Loaded& before, const Loaded& after);

}  // namespace dshc::driver
