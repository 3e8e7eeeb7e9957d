#include "driver/launch/protection.hpp"

#include "compiler/host/host_paths.hpp"
#include "driver/compile/overwriting.hpp"
#include "driver/policies/default_policy.hpp"
#include "driver/policies/project.hpp"
#include "grammar/support/text.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {
namespace {

/// Throws a Failure, whose message is only the cause, unless the file can be kept from the command and is fit
/// to append a log to.
void require_fit_for_log(const runtime::LogFile::Facts& file) {
  if (!file.is_regular) throw Failure("it is not a regular file");
  if (!file.is_own) throw Failure("it belongs to another user");
  if (file.names != 1) throw Failure("it has another name, which could not be protected");
  if (!file.is_apart_from_streams) throw Failure("the command would inherit it as a standard stream");
  if (!file.first_byte.empty() && file.first_byte != "{" && file.first_byte != "\n")
    throw Failure("it holds something else");
}

/// The terms of the `create` statements whose directories are to be made.
std::vector<Term> missing_directories(const EffectivePolicy& effective, const FileSystem& files) {
  const auto exists = [&](const std::string& path) {
    return files.host().status(path, LastLink::kFollow).kind != FileKind::kMissing;
  };
  std::vector<Term> missing;
  for (const Rule& rule : effective.policy().creates) {
    for (const Term& term : effective.terms_of(rule)) {
      const std::string path = term.head.pattern().base_path();
      if (exists(path)) continue;
      // A module creates the directories that it lets be written, and a few that its program only reads. One
      // is skipped if the policy does not allow that use of it.
      const bool is_of_use = effective.allows(Axis::kWrite).all().contains(path)
                                 ? effective.allowed(Axis::kWrite).contains(path)
                                 : effective.allowed(Axis::kRead).contains(path);
      const bool is_needless =
          rule.span.standard() && (!is_of_use || effective.mode().unconfined ||
                                   !exists(effective.bound().directory("HOME").value_or("")));
      if (!is_needless) missing.push_back(term);
    }
  }
  return missing;
}

/// `writable` is what the sandbox could have written.
void create_directory(const Context& context, const EffectivePolicy& effective, const Term& term,
                      const Set& writable) {
  const std::string path = term.head.pattern().base_path();
  const std::string parameter = effective.bound().split(path).parameter;
  if (!parameter.empty()) throw_missing_parameter(parameter, term.rule->span.place());
  const auto real = context.files().resolve(path);
  if (!real || replaceable_link(*real, writable) != nullptr) {
    throw Failure(
        sformat("`{}` leads through a link that the sandbox can replace, so it is not created", path),
        "remove the link, or name its target");
  }
  try {
    std::vector<std::string> made;
    make_directories(context.host, real->path, made);
  } catch (const SystemError& error) {
    throw Failure(sformat("cannot create `{}`: {}", path, error.message()), "check the permissions above it");
  }
}

}  // namespace

void protect_own_files(EffectivePolicy& effective, const FileSystem& files,
                       const std::vector<std::string>& more) {
  const Policy& policy = effective.policy();
  std::vector<std::string> paths = policy.paths;
  std::ranges::copy(more, std::back_inserter(paths));
  for (const Ceiling& ceiling : policy.ceilings)
    std::ranges::copy(ceiling.policy->paths, std::back_inserter(paths));

  const auto is_replaceable = [&](const std::string& link) {
    return effective.allowed(Axis::kWrite).contains(parent_of(link));
  };
  for (const std::string& path : paths) {
    const auto real = files.resolve(path);
    if (real && std::ranges::any_of(real->links, is_replaceable)) {
      throw Failure(
          sformat("`{}` leads through a link that the command could replace with a policy of its own", path),
          sformat("name `{}` itself", real->path));
    }
  }
  deny_as_own(effective, paths);
}

std::vector<std::string> default_policy_files(const EffectivePolicy& effective) {
  const auto& workspace = effective.bound().directory("WORKSPACE");
  if (!workspace || !effective.bound().values().contains("WORKSPACE")) return {};
  std::vector<std::string> paths{child_of(*workspace, kDefaultPolicyName)};
  // A project file could put a directory of the command's first in the module path.
  if (!effective.policy().installed.empty()) paths.push_back(child_of(*workspace, kProjectFile));
  return paths;
}

void deny_as_own(EffectivePolicy& effective, const std::vector<std::string>& paths) {
  const Rule& rule = effective.policy().own_files;
  std::vector<Term> denies(effective.denies(Axis::kWrite).begin(), effective.denies(Axis::kWrite).end());
  for (const std::string& path : paths)
    denies.emplace_back(rule, rule.items.front(), Set::beneath(path, effective.bound().folding()), Set());
  effective.replace_rules(Axis::kWrite, false, std::move(denies));
}

bool has_directories_to_create(const EffectivePolicy& effective, const FileSystem& files) {
  return !missing_directories(effective, files).empty();
}

void create_directories(const Context& context, const EffectivePolicy& effective) {
  const FileSystem files = context.files();
  const std::vector<Term> missing = missing_directories(effective, files);
  const Set writable = missing.empty() ? Set() : possibly_writable(effective, files);
  for (const Term& term : missing) {
    try {
      create_directory(context, effective, term, writable);
    } catch (const Failure&) {
      if (!term.rule->span.standard()) throw;
    }
  }
}

runtime::Audit open_audit(const Context& context, const EffectivePolicy& effective, const std::string& path,
                          const Environment& caller) {
  const std::string absolute = absolute_path(context.host, path);
  const FileSystem files = context.files();
  const auto real = files.resolve(absolute);
  if (!real)
    throw runtime::unwritable_log(absolute,
                                  std::make_error_code(std::errc::too_many_symbolic_link_levels).message());
  if (replaceable_link(*real, possibly_writable(effective, files)) != nullptr)
    throw runtime::unwritable_log(absolute, "it is reached through a link that the sandbox can replace");
  if (would_overwrite_policy(context.host, absolute))
    throw runtime::unwritable_log(absolute, "that name is for a policy or a project file");

  std::unique_ptr<runtime::LogFile> file;
  try {
    file = context.runtime->open_log(real->path);
    require_fit_for_log(file->facts());
    file->make_private();
  } catch (const Error& error) {
    throw runtime::unwritable_log(absolute, error.message());
  }
  return {effective, caller, real->path, std::move(file), context.runtime->random_id()};
}

}  // namespace dshc::driver
