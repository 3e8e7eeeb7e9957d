#include "driver/learning/objections.hpp"

#include "driver/policies/tracked_secrets.hpp"
#include "grammar/support/text.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::driver {

bool is_guarded_in_a_project(std::string_view path, Axis axis) {
  const std::string_view name = name_of(path);
  const bool steers_git =
      path.ends_with("/.git/config") || path.find("/.git/hooks") != std::string_view::npos;
  return (is_environment_file(name) && name != ".env.example") || (axis == Axis::kWrite && steers_git);
}

Objections::Objections(const FileView& view, const Bans& bans, const Places& places)
    : bans_(&bans),
      places_(&places),
      workspace_(view.files->real_path("/", view.effective.bound().directory("WORKSPACE").value())),
      git_directory_(view.files->real_path("/", view.effective.bound().directory("GIT_DIR").value())) {
  for (const Term& term : view.effective.allows(Axis::kWrite)) {
    const Span& span = term.rule->span;
    const std::string base = term.head.pattern().base_path();
    if (span.standard() && is_for_a_program(span.source->name()) && !places.is_shared(base))
      kept_by_modules_.emplace(places.top_of(base), span.source->name());
  }
}

std::string Objections::to(const Need& need) const {
  if (is_within(need.path, workspace_) || is_within(need.path, git_directory_)) return "";
  if (need.path.starts_with("/dev/") && !is_within(need.path, "/dev/shm") &&
      !bwrap::is_in_private_dev(need.path) && need.use != runtime::Use::kConnect)
    return "a device can lead around the sandbox";
  if (is_guarded_in_a_project(need.path, need.axis()))
    return "in the workspace it would be a secret, or code that the host runs";
  if (need.axis() != Axis::kWrite) return "";
  for (const char* tree :
       {"/bin", "/boot", "/etc", "/lib", "/lib64", "/private/etc", "/sbin", "/sys", "/usr"}) {
    if (is_within(need.path, tree)) return "the host runs the system's files, or obeys them";
  }
  if (is_temporary_for_banned_file(need.path)) return "it would only replace a file that may not be written";
  for (const auto& [directory, module] : kept_by_modules_) {
    if (is_within(need.path, directory)) return sformat("`{}` allows what the program needs there", module);
  }
  return "";
}

bool Objections::is_temporary_for_banned_file(std::string_view path) const {
  if (!places_->is_shared(parent_of(path))) return false;
  for (std::size_t dot = path.rfind('/') + 1; (dot = path.find('.', dot + 1)) != std::string_view::npos;) {
    const Ban* ban = bans_->covering(Axis::kWrite, path.substr(0, dot));
    if (ban != nullptr && ban->kind != Ban::Kind::kCeiling) return true;
  }
  return false;
}

}  // namespace dshc::driver
