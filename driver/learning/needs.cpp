#include "driver/learning/needs.hpp"

#include <unordered_set>

#include "targets/common/file_gaps.hpp"

namespace dshc::driver {
namespace {

using runtime::Use;

bool comes_before(const Need& a, const Need& b) {
  return TreeOrder{}(a.path, b.path) || (a.use < b.use && a.path == b.path);
}

void put_in_order(std::vector<Need>& needs) {
  // A merge sort is the faster here, since programs tend to open files in nearly sorted runs.
  std::ranges::stable_sort(needs, comes_before);
  needs.erase(std::unique(needs.begin(), needs.end()), needs.end());
}

/// Whether programs work without the access. Python tries to cache bytecode beside every module, and the C
/// library tries each name service's socket; both go on if that fails.
bool is_dispensable(const Need& need) {
  if (need.axis() == Axis::kWrite) return need.path.find("/__pycache__") != std::string_view::npos;
  return need.use == Use::kConnect &&
         std::ranges::any_of(std::array{"/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb"},
                             [&](const char* service) { return is_within(need.path, service); });
}

bool shows_link(const FileView& view, std::string_view link) {
  // A sandbox has these whenever it has their targets.
  const bool is_of_system = link.starts_with("/lib") || link == "/bin" || link == "/sbin";
  return (is_of_system && parent_of(link) == "/") || view.followed.contains(link) ||
         view.effective.allowed(Axis::kRead).contains(link);
}

}  // namespace

Set created_directories(const FileView& view) {
  PathSet directories;
  for (const Rule& rule : view.effective.policy().creates) {
    for (const Term& term : view.effective.terms_of(rule))
      directories.insert(view.files->real_path("/", term.head.pattern().base_path()));
  }
  return beneath_any(directories);
}

class Needs::Sorter {
 public:
  Sorter(Needs& into, const FileView& view, const Bans& bans, bool has_private_tmp)
      : into_(into),
        view_(view),
        bans_(bans),
        files_(view.files->fresh()),
        tmpdir_(kept(files_.real_path("/", view.effective.bound().directory("TMPDIR").value()))),
        has_private_tmp_(has_private_tmp) {}

  void take(const runtime::Attempt& attempt) {
    constexpr std::size_t kMostCached = 50'000;
    if (++taken_ % kMostCached == 0) files_.clear_cache();
    if (attempt.use == Use::kListen) {
      into_.ports_.insert(attempt.path);
    } else if (attempt.use == Use::kBind) {
      own_sockets_.insert(attempt.path);
    } else if (is_within(attempt.path, "/proc")) {
      // The processes there are the sandbox's own.
      const Need need{attempt.path, attempt.use};
      if (attempt.use == Use::kRead) add({is_banned(need) ? need.path : "/proc", Use::kRead});
    } else if (attempt.was_in_reach && !attempt.is_as_written) {
      take_real({attempt.path, attempt.use}, true);
    } else if (attempt.has_its_files_on(files_.host())) {
      take_with_links(attempt);
    }
  }

 private:
  std::string_view kept(std::string path) { return into_.paths_.emplace_back(std::move(path)); }
  [[nodiscard]] bool is_banned(const Need& need) const { return bans_.all(need.axis()).contains(need.path); }
  [[nodiscard]] bool exists(std::string_view path) const { return files_.status(std::string(path)).exists(); }

  void add(const Need& need) {
    if (need.axis() == Axis::kWrite || !view_.effective.allowed(need.axis()).contains(need.path))
      into_.needs_.push_back(need);
    if (need.use == Use::kRun && exists(need.path)) add({need.path, Use::kRead});
  }

  void take_with_links(const runtime::Attempt& attempt) {
    // Removing a name does not follow it.
    if (attempt.use == Use::kRemove) {
      if (!attempt.is_as_written) take_real({attempt.path, attempt.use}, false);
      return;
    }
    const auto real = files_.resolve(std::string(attempt.path));
    if (!real || is_within(real->path, "/proc")) return;
    const bool has_hidden_link =
        std::ranges::any_of(real->links, [&](const std::string& link) { return !shows_link(view_, link); });
    // What a path as written leads to has an entry of its own.
    if (attempt.is_as_written && !has_hidden_link) return;
    const auto need =
        take_real({real->path == attempt.path ? attempt.path : kept(real->path), attempt.use}, false);
    if (!need || !has_hidden_link || is_banned(*need)) return;
    Route route{*need, {}};
    for (const std::string& link : real->links) {
      const auto through = std::ranges::find_if(
          real->spellings, [&](const std::string& path) { return is_within(path, link); });
      route.links.emplace_back(kept(link), kept(through != real->spellings.end() ? *through : link));
    }
    into_.routes_.push_back(route);
    if (need->use == Use::kRun) into_.routes_.push_back({{need->path, Use::kRead}, route.links});
  }

  /// Returns the need, unless it is left out.
  std::optional<Need> take_real(Need need, bool was_in_reach) {
    if (is_dispensable(need) || (need.use == Use::kConnect && own_sockets_.contains(need.path)))
      return std::nullopt;
    if (const auto whole = per_sandbox_directory(need.path); whole && need.use != Use::kConnect) {
      need = {*whole, need.axis() == Axis::kWrite ? Use::kChange : need.use};
    } else if (!(was_in_reach && is_one_of_many_reads(need)) && !could_succeed(need, was_in_reach)) {
      return std::nullopt;
    } else if (need.use == Use::kCreate && exists(need.path)) {
      need.use = Use::kChange;
    }
    add(need);
    return need;
  }

  /// The directory that holds `path`, if its contents differ from one sandbox to the next.
  [[nodiscard]] std::optional<std::string_view> per_sandbox_directory(std::string_view path) const {
    for (const std::string_view directory :
         std::array<std::string_view, 4>{tmpdir_, "/dev/shm", "/dev/pts", "/sys/fs/cgroup"}) {
      if (is_within(path, directory) &&
          !is_within(view_.effective.bound().directory("WORKSPACE").value(), directory))
        return directory;
    }
    constexpr std::string_view kTmp = "/tmp";
    const bool is_new_in_tmp = has_private_tmp_ && is_within(path, kTmp) &&
                               (path == kTmp || !exists(path.substr(0, path.find('/', kTmp.size() + 1))));
    return is_new_in_tmp ? std::optional(tmpdir_) : std::nullopt;
  }

  /// Whether `need` follows many reads in a row from one directory. The host is then not asked whether the
  /// file exists, which would take most of the time and change no rule.
  bool is_one_of_many_reads(const Need& need) {
    constexpr std::size_t kMany = 50;
    if (need.use != Use::kRead) return false;
    if (parent_of(need.path) != last_directory_) {
      last_directory_ = parent_of(need.path);
      reads_in_a_row_ = 0;
    }
    return ++reads_in_a_row_ > kMany && exists(last_directory_);
  }

  /// Whether the host has what the need is about, and its permissions let the user at that.
  [[nodiscard]] bool could_succeed(const Need& need, bool was_in_reach) const {
    const Host& host = files_.host();
    std::string path(need.path);
    if (need.use == Use::kRead)
      return host.permits(path, Permission::kRead) || (is_banned(need) && exists(path));
    if (need.axis() != Axis::kWrite) return exists(path) || (was_in_reach && need.use == Use::kRun);
    if (need.use == Use::kRemove) path = parent_of(path);
    if (!was_in_reach && !runtime::Attempt{need.path, need.use}.has_its_files_on(host)) return false;
    while (!exists(path)) path = parent_of(path);
    return host.permits(path, Permission::kWrite) || is_banned(need);
  }

  Needs& into_;
  const FileView& view_;
  const Bans& bans_;
  FileSystem files_;
  std::string_view tmpdir_;
  bool has_private_tmp_;
  std::set<std::string_view> own_sockets_;
  std::size_t taken_ = 0;
  std::string_view last_directory_;
  std::size_t reads_in_a_row_ = 0;
};

Needs::Needs(const runtime::AttemptLog& attempts, const FileView& view, const Bans& bans,
             bool has_private_tmp) {
  Sorter sorter(*this, view, bans, has_private_tmp);
  attempts.for_each([&](const runtime::Attempt& attempt) { sorter.take(attempt); });
  put_in_order(needs_);
}

std::vector<std::pair<const Term*, std::vector<Need>>> Needs::allowed_but_missing(
    const FileView& view) const {
  const EffectivePolicy& effective = view.effective;
  const Set missing =
      effective.allowed(Axis::kWrite) - granted_by_nodes(view, Axis::kWrite) - created_directories(view);
  std::vector<std::pair<const Term*, std::vector<Need>>> found;
  for (const Need& need : needs_) {
    if (need.axis() != Axis::kWrite || !missing.contains(need.path)) continue;
    const Term* allow = effective.granting(Axis::kWrite, need.path);
    if (found.empty() || found.back().first != allow) found.emplace_back(allow, std::vector<Need>());
    found.back().second.push_back(need);
  }
  return found;
}

std::vector<Need> Needs::unmet(const FileView& view, Axis axis) const {
  std::vector<Need> unmet;
  std::unordered_set<std::string_view> behind_links;
  for (const auto& [need, links] : routes_) {
    if (need.axis() != axis) continue;
    const auto hidden =
        std::ranges::find_if(links, [&](const auto& link) { return !shows_link(view, link.first); });
    if (hidden == links.end()) continue;
    unmet.push_back({hidden->second, need.use});
    behind_links.insert(need.path);
  }
  const Set& allowed = view.effective.allowed(axis);
  std::ranges::copy_if(needs_, std::back_inserter(unmet), [&](const Need& need) {
    return need.axis() == axis && !allowed.contains(need.path) && !behind_links.contains(need.path);
  });
  if (!behind_links.empty()) put_in_order(unmet);
  return unmet;
}

}  // namespace dshc::driver
