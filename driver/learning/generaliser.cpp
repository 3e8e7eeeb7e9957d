// The needs are a tree of paths, which is walked from the root. A path gets a grant if it is needed as a
// whole. Otherwise its entries get theirs, and if those turn out to be many, one for the directory replaces
// them.
#include "driver/learning/generaliser.hpp"

#include "compiler/sets/solver.hpp"
#include "driver/learning/objections.hpp"
#include "driver/learning/volatile_names.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

using runtime::Use;
using NeedRange = std::span<const Need>;

/// With more files or programs than this in one directory, the directory is granted instead.
constexpr std::size_t kFewFiles = 3;
constexpr std::size_t kFewPrograms = 8;
constexpr std::size_t kMostExceptions = 5;

/// Splits off the needs at the start of `needs` that `belongs` accepts.
NeedRange take_while(NeedRange& needs, const std::function<bool(const Need&)>& belongs) {
  const auto count = static_cast<std::size_t>(std::ranges::partition_point(needs, belongs) - needs.begin());
  return std::exchange(needs, needs.subspan(count)).first(count);
}

class Generaliser {
 public:
  Generaliser(Axis axis, const GrantContext& context, std::size_t most)
      : axis_(axis),
        view_(context.view),
        host_(view_.files->host()),
        bans_(context.bans),
        places_(context.places),
        tried_(context.tried),
        most_(most) {
    std::vector<Set> settled{view_.effective.allowed(axis)};
    for (const Ban& ban : bans_.on(axis)) {
      if (ban.kind == Ban::Kind::kDeny) settled.push_back(ban.subjects);
    }
    settled_ = Set::of(settled);
  }

  /// `needs` are those of `path` and of all beneath it.
  void cover(const std::string& path, NeedRange needs) {
    if (std::ranges::any_of(grants_, [&](const Grant& grant) { return grant.subjects.contains(path); }))
      return;
    Node node{path, {}, needs};
    node.own = take_while(node.beneath, [&](const Need& need) { return need.path == path; });
    const std::size_t first = grants_.size();
    const auto grant_whole = [&] {
      auto grant = grant_for(node);
      if (!grant) return false;
      grants_.resize(first);
      grants_.push_back(std::move(*grant));
      return true;
    };
    bool has_tried = places_.is_shared(path);
    if (!has_tried && is_needed_whole(node)) {
      if (grant_whole()) return;
      has_tried = true;
    }
    // A directory with a `bin` in it counts as a program's too, wherever it lies.
    bool is_of_a_program = places_.is_of_a_program(path);
    for (NeedRange rest = node.beneath; !rest.empty() && grants_.size() < most_;) {
      const std::string entry(rest.front().path.substr(0, rest.front().path.find('/', path.size() + 1)));
      cover(entry, take_while(rest, [&](const Need& need) { return is_within(need.path, entry); }));
      is_of_a_program |= name_of(entry) == "bin";
      if (has_tried || !are_many(grants_.size() - first, needs.size(), is_of_a_program)) continue;
      if (grant_whole()) return;
      has_tried = true;
    }
    if (axis_ == Axis::kRead) list_in_braces(path, first);
  }

  std::vector<Grant> take() { return std::move(grants_); }

 private:
  struct Node {
    const std::string& path;
    NeedRange own;
    NeedRange beneath;

    [[nodiscard]] bool has_use(Use use) const { return std::ranges::count(own, use, &Need::use) != 0; }
  };

  [[nodiscard]] bool is_missing(const std::string& path) const {
    return !host_.status(path, LastLink::kFollow).exists();
  }

  /// Whether the path itself needs a grant. That is also so if an entry is made or removed in it, which a
  /// sandbox can do only in a directory that it may write. A new directory whose name is always the same does
  /// not count, since `create` can make it before the launch.
  [[nodiscard]] bool is_needed_whole(const Node& node) const {
    if (!node.own.empty()) return true;
    const auto changes_entries = [&](const Need& need) {
      return need.use != Use::kChange && parent_of(need.path) == node.path &&
             (need.use != Use::kMakeDirectory || generalised_name(name_of(need.path), NameAge::kNew));
    };
    return axis_ == Axis::kWrite &&
           (is_missing(node.path) || std::ranges::any_of(node.beneath, changes_entries));
  }

  [[nodiscard]] bool are_many(std::size_t grants, std::size_t needs, bool is_of_a_program) const {
    // A directory of sockets is never granted whole, since the others in it belong to other services.
    if (axis_ == Axis::kSocket) return false;
    if (axis_ == Axis::kExec) return grants > kFewPrograms;
    return grants > kFewFiles || (grants > 1 && needs > kFewFiles && is_of_a_program);
  }

  /// Of the grants from `first` on, joins those for plain names in a directory of the system's, such as /etc.
  void list_in_braces(const std::string& directory, std::size_t first) {
    const auto is_other = [&](const Grant& grant) {
      const std::string_view path = grant.subjects.base();
      return parent_of(path) != directory || grant.item != policy_string(path) || !grant.exceptions.empty() ||
             path.find(',') != std::string_view::npos;
    };
    const auto own = std::span(grants_).subspan(first);
    if (std::ssize(own) - std::ranges::count_if(own, is_other) < 2) return;
    const auto plain = std::stable_partition(grants_.end() - std::ssize(own), grants_.end(), is_other);
    std::vector<std::string> names;
    std::vector<Set> subjects;
    for (const Grant& grant : std::span(plain, grants_.end())) {
      names.emplace_back(name_of(grant.subjects.base()));
      subjects.push_back(grant.subjects);
    }
    Grant joined{Set::of(subjects), policy_string(child_of(directory, "{" + join(names, ",") + "}"))};
    if (tried_.contains(joined.statement(axis_))) return;
    grants_.erase(plain, grants_.end());
    grants_.push_back(std::move(joined));
  }

  /// Whether `glob`, which is made of the last name of `path`, stands for the names of one program alone.
  [[nodiscard]] bool is_safe_glob(const Segment& glob, const std::string& path) const {
    constexpr std::ptrdiff_t kShortestStem = 3;
    const std::string directory(parent_of(path));
    // In a shared directory, or beside other services' sockets, a glob has to start with the program's name.
    if ((places_.is_shared(directory) || axis_ == Axis::kSocket) &&
        std::ranges::find(glob.pieces(), Piece::star()) - glob.pieces().begin() < kShortestStem)
      return false;
    const Listing listing = view_.files->list(view_.files->real_path("/", directory));
    return !listing || std::ranges::none_of(*listing, [&](const DirectoryEntry& entry) {
      return glob.matches(entry.name) && !generalised_name(entry.name, NameAge::kNew);
    });
  }

  /// The segment for the last name of `path`, which may lie anywhere in a pattern.
  [[nodiscard]] Segment segment_for(const std::string& path, bool generalises) const {
    if (generalises && parent_of(path) == "/run/user") return Segment::glob({Piece::star()});
    const NameAge age = axis_ == Axis::kSocket || is_missing(path) ? NameAge::kNew : NameAge::kOld;
    // A date in the name of one of the user's own files says nothing about the next run.
    const bool may_change =
        generalises && !places_.is_shared(path) && (age == NameAge::kNew || places_.is_of_a_program(path));
    const auto glob = may_change ? generalised_name(name_of(path), age) : std::nullopt;
    return glob && is_safe_glob(*glob, path) ? *glob : Segment::glob(pieces_for(name_of(path)));
  }

  [[nodiscard]] Pattern pattern_for(const std::string& path, bool generalises) const {
    const BoundPolicy& bound = view_.effective.bound();
    const std::string named = places_.as_named(path);
    std::string start = parameter_directory_above(bound, named);
    Segments segments;
    for (std::size_t end = start.size(); end < named.size();) {
      end = std::min(named.find('/', end + 1), named.size());
      segments.push_back(segment_for(named.substr(0, end), generalises));
    }
    return {start, segments, Reach::kBeneath, bound.folding()};
  }

  /// The items that a rule for `subjects` has to except, or nothing if no few would do.
  [[nodiscard]] std::optional<std::vector<std::string>> exceptions_for(const std::string& path,
                                                                       Set& subjects) const {
    std::vector<std::string> items;
    for (const bool can_be_excepted : {true, false}) {
      for (const Ban& ban : bans_.on(axis_)) {
        if (ban.kind == Ban::Kind::kDeny || ban.item.empty() == can_be_excepted ||
            !overlap(subjects - settled_, ban.subjects))
          continue;
        if (!can_be_excepted || ban.subjects.contains(path) || items.size() == kMostExceptions)
          return std::nullopt;
        add_once(items, ban.item);
        subjects = subjects - ban.subjects;
      }
    }
    return items;
  }

  [[nodiscard]] std::optional<Grant> grant_for(const Node& node) const {
    const std::string real = view_.files->real_path("/", node.path);
    if (places_.is_shared(real)) return std::nullopt;
    for (const bool generalises : {true, false}) {
      const Pattern pattern = pattern_for(node.path, generalises);
      Set subjects =
          Set(pattern) | Set::beneath(node.path, pattern.folding()) | Set::beneath(real, pattern.folding());
      const auto exceptions = exceptions_for(node.path, subjects);
      if (!exceptions) continue;
      Grant grant{subjects, item_for(view_.effective.bound(), pattern), *exceptions};
      except_another_project(node.path, grant);
      if (tried_.contains(grant.statement(axis_))) continue;
      if (axis_ == Axis::kWrite) prepare_for_writing(node, pattern, grant);
      return grant;
    }
    return std::nullopt;
  }

  /// `secrets` and `host-code` protect `.env` and `.git` only in the workspace, so a grant of any other
  /// directory that has those excepts them by name.
  void except_another_project(const std::string& path, Grant& grant) const {
    if (axis_ == Axis::kExec || grant.item == policy_string("$WORKSPACE")) return;
    const Listing listing = view_.files->list(view_.files->real_path("/", path));
    for (const DirectoryEntry& entry : listing ? *listing : std::vector<DirectoryEntry>()) {
      const std::string inner = child_of(path, entry.name);
      if (!is_guarded_in_a_project(entry.name == ".git" ? inner + "/config" : inner, axis_) ||
          bans_.all(axis_).contains(inner) ||
          is_within(inner, view_.effective.bound().directory("WORKSPACE").value()))
        continue;
      grant.exceptions.push_back(item_for(view_.effective.bound(), places_.as_named(inner)));
      grant.subjects = grant.subjects - Set::beneath(inner);
    }
    std::ranges::sort(grant.exceptions);
  }

  void prepare_for_writing(const Node& node, const Pattern& pattern, Grant& grant) const {
    if (!is_missing(node.path)) {
      if (node.has_use(Use::kRemove))
        grant.caveat = "on Linux it can be changed, but not replaced or removed";
      return;
    }
    // A directory that the command removes again may be a lock, so `create` must not make it in advance.
    const bool is_directory = node.has_use(Use::kMakeDirectory) || !node.beneath.empty();
    // A short number may as well be a version, so the name that was seen is made too.
    if (is_directory && !node.has_use(Use::kRemove) && !generalised_name(name_of(node.path), NameAge::kOld))
      grant.created = item_for(view_.effective.bound(), pattern_for(node.path, false));
    if (grant.created.empty() || !pattern.is_literal()) grant.caveat = "on Linux it has to exist at launch";
  }

  Axis axis_;
  const FileView& view_;
  const Host& host_;
  const Bans& bans_;
  const Places& places_;
  const std::set<std::string>& tried_;
  std::size_t most_;
  /// What no new rule changes: it is allowed already, or denied.
  Set settled_;
  std::vector<Grant> grants_;
};

}  // namespace

std::string Grant::statement(Axis axis) const {
  return sformat("allow {} {}{}{}", name_of(axis), item, exceptions.empty() ? "" : " except ",
                 join(exceptions, ", "));
}

std::vector<Grant> generalise(std::span<const Need> needs, const GrantContext& context, std::size_t most) {
  if (needs.empty()) return {};
  Generaliser generaliser(needs.front().axis(), context, most);
  generaliser.cover("/", needs);
  return generaliser.take();
}

}  // namespace dshc::driver
