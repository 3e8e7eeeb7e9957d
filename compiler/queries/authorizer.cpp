#include "compiler/queries/authorizer.hpp"

#include "compiler/files/machine.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"

namespace dshc {

Judge::Judge(const Policy& policy, Os os, const Values& values, std::size_t mode, const FileSystem* files,
             std::string directory)
    : directory_(std::move(directory)) {
  if (files != nullptr) files_.emplace(files->root() + "/");
  const auto add = [&](const Meaning& meaning, const Ceiling* ceiling,
                       const std::shared_ptr<const World>& world) {
    const bool on_files = files != nullptr && !meaning.mode().unconfined;
    if (on_files) require_values(meaning);
    courts_.push_back({on_files ? view_of(meaning, *files).meaning : meaning, ceiling, world});
  };
  for (const auto& world : worlds_of(policy, only(os), values)) {
    add({world, mode}, nullptr, world);
    for (const Ceiling& ceiling : policy.ceilings) {
      add({std::make_shared<const World>(*ceiling.policy, os, values, world->layout()),
           ceiling.policy->mode_or_default(policy.modes[mode].name)},
          &ceiling, world);
    }
  }
}

std::string Judge::absolute(const World& world, std::string_view subject) const {
  const bool windows = world.os() == Os::kWindows;
  if (windows ? starts_with_drive(subject) : subject.starts_with('/')) return std::string(subject);
  if (subject.starts_with('/') || starts_with_drive(subject) || (windows && subject.starts_with('\\'))) {
    throw BadItem{sformat("`{}` is not a path on {}", abbreviated(subject), name_of(world.os())),
                  windows ? "start it with a drive, such as `C:/`" : "pass `--os windows`"};
  }
  const auto ends_root = [&](std::size_t at) {
    return at == subject.size() || subject[at] == '/' || (windows && subject[at] == '\\');
  };
  std::optional<std::string> root = directory_.empty() ? world.directory("WORKSPACE") : directory_;
  if (subject.starts_with('~') && ends_root(1)) {
    root = world.directory("HOME");
    subject.remove_prefix(1);
  } else if (subject.starts_with('$')) {
    const ParameterUse use = parse_parameter_use(subject);
    root = world.policy().parameters.contains(use.name) && ends_root(use.length) ? world.directory(use.name)
                                                                                 : std::nullopt;
    if (!root) {
      throw BadItem{sformat("`{}` does not start with a parameter of this policy", abbreviated(subject)),
                    "write `./` before a name that starts with `$`"};
    }
    subject.remove_prefix(use.length);
  }
  return sformat("{}/{}", std::string_view(root.value()).substr(windows ? 1 : 0), subject);
}

Answer Judge::ask_about_file(const Court& court, Axis axis, std::string_view subject) const {
  const Meaning& meaning = court.meaning;
  const std::string spelled = absolute(*court.world, subject);
  if (!files_) {
    const std::string path = canonical_path(spelled, meaning.os()).value();
    if (meaning.os() == Os::kWindows &&
        std::ranges::any_of(components_of(std::string_view(path).substr(3)), is_windows_alias)) {
      throw BadItem{
          sformat("on Windows `{}` may name a device, a stream or another file", abbreviated(subject)),
          "give the file's own name"};
    }
    return {decide(meaning, axis, path)};
  }
  const auto real = files_->resolve(spelled);
  if (!real) throw BadItem{sformat("`{}` is a loop of links", abbreviated(subject)), "mend the links"};
  // A deny holds for the path as spelled, even if the link is newer than the view.
  for (const std::string& spelling : real->spellings) {
    if (meaning.confines(axis) && meaning.denying(axis, spelling) != nullptr)
      return {decide(meaning, axis, spelling)};
  }
  Answer answer{decide(meaning, axis, real->path)};
  if (!real->links.empty()) answer.resolved = real->path;
  return answer;
}

Answer Judge::ask(Axis axis, std::string_view subject) const {
  if (subject.empty() || subject.find('\0') != std::string_view::npos) {
    throw BadItem{"the subject is empty, or holds a NUL byte", "name a path, an endpoint or a name"};
  }
  if (files_) files_->forget();
  const Domain domain = domain_of(axis);
  const std::string name = domain == Domain::kPath       ? ""
                           : domain == Domain::kEndpoint ? endpoint_subject(subject)
                                                         : name_subject(subject);
  std::optional<Answer> first;
  for (const Court& court : courts_) {
    Answer answer = domain == Domain::kPath ? ask_about_file(court, axis, subject)
                                            : Answer{decide(court.meaning, axis, name)};
    answer.meaning = &court.meaning;
    answer.ceiling = court.ceiling;
    answer.depends_on_layout = court.world != courts_.front().world;
    if (!answer.decision.allowed) return answer;
    if (!first) first = std::move(answer);
  }
  return std::move(first).value();
}

}  // namespace dshc
