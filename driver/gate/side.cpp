#include "driver/gate/side.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"

namespace dshc::driver {

std::string Side::name_of_file(const std::string& path) const {
  const Os os = host_.os();
  const std::string directory = eventual_path(host_, path_from(os, directory_of(os, path), "."));
  return from_current_directory(host_, path_from(os, directory, name_of(path)));
}

const Project* Side::add_project(const std::string& path, Diagnostics& errors) {
  if (!has(path)) return nullptr;
  const Project& project = loader_.adopt(path);
  errors = project.errors;
  for (const ProjectPolicy& entry : project.policies) {
    for (const Output& output : read_outputs(host_, entry, errors))
      outputs_.emplace(name_of_file(output.path), ListedOutput{output, name_of_file(entry.source), &project});
  }
  return &project;
}

std::shared_ptr<const Loaded> Side::policy(const std::string& path, const std::optional<std::string>& from) {
  std::shared_ptr<const Loaded>& loaded = policies_[path];
  if (loaded) return loaded;
  // A branch must not be able to make the gate wait for a pipe or read a device.
  const FileStatus status = host_.status(path, LastLink::kFollow);
  if (status.exists() && !status.is_regular)
    throw Failure("`" + path + "` is not a regular file", "name a policy");
  return loaded = std::make_shared<const Loaded>(
             loader_.load_any(path == "-" ? "./-" : path, from, {.admits = admits_}));
}

std::vector<std::string> Side::files() const {
  std::vector<std::string> paths;
  for (const auto& [path, listed] : outputs_) paths.push_back(path);
  for (const auto& [path, loaded] : policies_) {
    // The entry of a policy that could not be read is null.
    if (loaded) std::ranges::move(files_of(*loaded->policy), std::back_inserter(paths));
  }
  return paths;
}

bool is_same_text(const Loaded& before, const Loaded& after) {
  const auto texts = [](const Loaded& loaded) {
    std::vector<std::vector<std::pair<std::string_view, std::string_view>>> policies;
    for (const Policy* policy : loaded.policy->with_ceilings()) {
      policies.emplace_back();
      for (const auto& file : policy->imported ? policy->imported->files : policy->files)
        policies.back().emplace_back(file->name(), file->text());
    }
    return policies;
  };
  return before.errors.size() == after.errors.size() && texts(before) == texts(after);
}

}  // namespace dshc::driver
