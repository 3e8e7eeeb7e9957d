#include "driver/launch/refusals.hpp"

#include "compiler/semantics/acceptance.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

constexpr std::size_t kMostNamed = 3;

/// `cause` is the term that keeps a path from being written, if there is one.
std::string reason_for(const FileView& view, const std::string& path, const Term* cause) {
  const Policy& policy = view.effective.policy();
  if (cause == nullptr && view.relaying_links.contains(path))
    return "a protected name leads through that link";
  if (cause == nullptr) return "no rule allows it, or a deny covers it in another case";
  if (cause->rule == &policy.own_files) return "dshc protects policies and its log";
  const std::string_view text = cause->rule->span.text();
  return sformat("{}: {}", cause->item->mention.place(),
                 abbreviated(text.substr(0, text.find_first_of("\r\n"))));
}

/// The path for which to accept `creatable-path`, so that the missing `path` can be made. Nothing if that
/// would open the workspace's own repository, whose hooks and settings the host is certain to use.
std::optional<std::string> place_to_accept(const FileView& view, const std::string& path) {
  const auto& git_directory = view.effective.bound().directory("GIT_DIR");
  if (git_directory && parent_of(path) == *git_directory)
    return view.files->status(*git_directory).exists() ? std::nullopt : git_directory;
  // A new repository needs all of its files, and not just the first that was refused.
  const std::size_t git = path.find("/.git/");
  if (git == std::string::npos) return path;
  if (!git_directory || !is_within(path, *git_directory)) return path.substr(0, git);
  return path.substr(0, path.find('/', git_directory->size() + 1));
}

}  // namespace

std::optional<std::string> stopped_writes(const Context& context, const FileView& view,
                                          const std::vector<runtime::Denial>& denials) {
  const Policy& policy = view.effective.policy();
  const FileSystem now = context.files();
  const std::string& here = context.host.process().directory;
  // The files of each rule, in the order in which the rules first applied.
  std::vector<std::pair<std::string, std::vector<std::string>>> by_rule;
  std::vector<std::string> places;
  const Set accepted = Accepted(view.effective, Code::kCreatablePath, {}).paths();
  for (const auto& [axis, path] : denials) {
    if (axis != Axis::kWrite) continue;
    const Term* cause = view.effective.restricting(axis, path);
    if (cause == nullptr && !view.is_brokered(path) && !view.relaying_links.contains(path)) continue;
    const bool is_own = cause != nullptr && cause->rule == &policy.own_files;
    const std::string rule = reason_for(view, path, cause);
    auto group = std::ranges::find(by_rule, rule, [](const auto& each) { return each.first; });
    if (group == by_rule.end()) group = by_rule.insert(group, {rule, {}});
    group->second.push_back(
        here.size() > 1 && is_within(path, here) && path != here ? path.substr(here.size() + 1) : path);

    const bool can_be_lifted = view.has_broker && cause != nullptr && !is_own && !now.status(path).exists();
    const auto place = can_be_lifted ? place_to_accept(view, path) : std::nullopt;
    // If it is accepted there already, the path lies in something that existed at launch.
    if (place && !accepted.contains(*place) && places.size() < kMostNamed)
      add_once(places, item_for(view.effective.bound(), *place));
  }
  if (by_rule.empty()) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(by_rule.size());
  for (const auto& [rule, paths] : by_rule)
    parts.push_back(sformat("{} ({})", listed(paths, "and", kMostNamed), rule));
  const std::string remedy = places.empty() ? ""
                                            : sformat(
                                                  "; if the host will not run that unchecked, add: accept "
                                                  "creatable-path for {} because \"...\"",
                                                  join(places, ", "));
  return "stopped the command from writing " + join(parts, ", and ") + remedy;
}

std::optional<std::string> stopped_programs(const FileView& view,
                                            const std::vector<runtime::Denial>& denials) {
  std::vector<std::string> programs;
  for (const auto& [axis, path] : denials) {
    if (axis == Axis::kExec && view.effective.allowed(axis).contains(path)) programs.push_back(path);
  }
  if (programs.empty() || !view.has_broker) return std::nullopt;
  return sformat(
      "{} could not be run, though the policy allows it: a program that is new beside a denied file needs a "
      "spare Landlock rule, and either none was left or it could not take the program's place; a new "
      "`dshc run` can run it",
      listed(programs, "and", kMostNamed));
}

std::optional<std::string> stopped_connections(const std::vector<runtime::FailedConnection>& failed) {
  constexpr std::size_t kListed = 5;
  std::vector<std::string> endpoints;
  std::string remarks;
  for (const runtime::FailedConnection& each : failed) {
    if (!each.is_refused) continue;
    add_once(endpoints, each.endpoint);
    if (!each.reason.empty() && remarks.empty())
      remarks = sformat(". About `{}`:{}", each.endpoint, each.reason);
  }
  if (endpoints.empty()) return std::nullopt;
  return sformat("the policy's `connect` rules denied {}{}", listed(endpoints, "and", kListed), remarks);
}

std::optional<std::string> broken_connections(const std::vector<runtime::FailedConnection>& failed) {
  constexpr std::size_t kListed = 3;
  std::vector<std::string> reasons;
  for (const runtime::FailedConnection& each : failed) {
    if (!each.is_refused && reasons.size() < kListed) reasons.push_back(each.reason);
  }
  return reasons.empty() ? std::nullopt : std::optional(join(reasons, "; "));
}

}  // namespace dshc::driver
