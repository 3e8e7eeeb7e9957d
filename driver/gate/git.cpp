#include "driver/gate/git.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

std::string find_git(const Host& host, const std::optional<std::string>& repository) {
  const auto is_in_repository = [&](const std::string& path) {
    return repository && is_within(comparable_path(host, path), comparable_path(host, *repository));
  };
  for (const std::string& directory : directories_in(host, "PATH")) {
    std::string path = path_from(host.os(), directory, host.os() == Os::kWindows ? "git.exe" : "git");
    if (has_root(host.os(), directory) && host.status(path, LastLink::kFollow).is_regular &&
        host.permits(path, Permission::kExecute) && !is_in_repository(directory) && !is_in_repository(path))
      return path;
  }
  throw Failure("`--base` needs git, which is not on PATH outside the repository", "install it");
}

std::string first_line_of(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

Git::Git(const Host& host) : host_(&host), program_(find_git(host, repository_around(host, "."))) {
  const std::string printed = output({"rev-parse", "--show-toplevel"});
  top_ = eventual_path(host, host_path(host.os(), printed.substr(0, printed.rfind('\n'))));
  place_ = {"-C", top_};
}

Git Git::in(const std::string& directory) const {
  Git other = *this;
  // A submodule's own work tree may be gone, and git would fail to enter it.
  other.place_ = {"--git-dir=" + directory, "--work-tree=" + top_};
  return other;
}

ProgramResult Git::run(const Arguments& arguments) const {
  Arguments command{program_, "--no-replace-objects", "-c", "core.fsmonitor="};
  command.insert(command.end(), place_.begin(), place_.end());
  command.insert(command.end(), arguments.begin(), arguments.end());
  return host_->run_program(command, "");
}

std::string Git::output(const Arguments& arguments) const {
  ProgramResult result = run(arguments);
  if (result.status == 0) return std::move(result.output);
  throw Failure(sformat("`git {}` failed: {}", arguments.front(), first_line_of(result.errors)),
                "run this in a git work tree that has the base's objects");
}

std::optional<std::string> Git::line(const Arguments& arguments) const {
  const ProgramResult result = run(arguments);
  return result.status == 0 ? std::optional(first_line_of(result.output)) : std::nullopt;
}

std::vector<std::string> Git::records(const Arguments& arguments) const {
  std::vector<std::string> all = split(output(arguments), '\0');
  std::erase(all, "");
  return all;
}

}  // namespace dshc::driver
