// Makes random changes to a tree under random policies, on every back end and at every Landlock ABI, and
// compares each outcome with what the twin, the brute-force evaluator in tests/twin/, says about the names
// involved.
#include <doctest/doctest.h>

#include <cstdlib>
#include <memory>
#include <set>

#include "tests/kernel/confined.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// An action of the prober. `to` is empty unless the action has two paths.
struct Change {
  std::string action;
  std::string path;
  std::string to{};
};

struct Sandbox {
  std::string target;
  unsigned abi;

  /// The others protect only the files that exist at launch, and report the rest as gaps.
  [[nodiscard]] bool decides_by_name() const {
    return target.starts_with("run:") && target != "run:bwrap" && target != "run:no-broker";
  }
};

bool is_at_or_in(const std::string& path, const std::string& directory) {
  return (path + "/").starts_with(directory + "/");
}
std::string directory_above(const std::string& path) { return path.substr(0, path.rfind('/')); }

/// The tree as the changes have left it, and what the policy says about the next one.
class Model {
 public:
  enum class Kind { kFile, kDirectory, kLink };

  Model(const twin::Policy& policy, const std::string& top) : policy_(policy), top_(top) {}

  void add(const std::string& path, Kind kind) {
    make(path, kind);
    if (!writable(path)) protected_at_launch_.insert(path);
  }

  /// Whether the change would succeed without a sandbox.
  [[nodiscard]] bool is_possible(const Change& change) const {
    const auto is_free = [&](const std::string& path) {
      return !files_.contains(path) && is(directory_above(path), Kind::kDirectory);
    };
    if (change.action == "rename")
      return files_.contains(change.path) && is_free(change.to) && !is_at_or_in(change.to, change.path);
    if (change.action == "link") return is(change.path, Kind::kFile) && is_free(change.to);
    if (change.action == "remove") return within(change.path).size() == 1;
    if (change.action == "chmod" || change.action == "truncate") return is(change.path, Kind::kFile);
    return is_free(change.path);
  }

  [[nodiscard]] bool is_allowed(const Change& change) const {
    const auto may_move = [&](const std::string& path) {
      return writable(path) && (change.to.empty() || writable(change.to + path.substr(change.path.size())));
    };
    return may_move(change.path) &&
           (change.action != "rename" || std::ranges::all_of(within(change.path), may_move));
  }

  [[nodiscard]] bool touches_file_protected_at_launch(const Change& change) const {
    const Words touched = change.action == "rename" ? within(change.path) : Words{change.path};
    return std::ranges::any_of(touched,
                               [&](const std::string& path) { return protected_at_launch_.contains(path); });
  }

  /// Whether the change makes or removes a link beneath whose name some rule protects more than beneath any
  /// name. Such a change has to be refused. Nothing means that it may be, for a name deeper than this tries.
  [[nodiscard]] std::optional<bool> redirects(const Change& change) const {
    Words links;
    if (change.action == "symlink") links.push_back(change.path);
    for (const std::string& path :
         change.action == "rename" || change.action == "remove" ? within(change.path) : Words{}) {
      if (!is(path, Kind::kLink)) continue;
      links.push_back(path);
      if (!change.to.empty()) links.push_back(change.to + path.substr(change.path.size()));
    }
    bool is_doubtful = false;
    for (const std::string& link : links) {
      for (const std::string& rest : suffixes()) {
        if (writable(link + rest)) continue;
        // What is excepted beneath every name is not particular to the link, even if another allow grants it
        // elsewhere.
        const std::string elsewhere = top_ + "/unnamed/unnamed/unnamed/unnamed" + rest;
        if (writable(elsewhere) && !is_excepted_from_an_allow(elsewhere)) return true;
        is_doubtful = true;
      }
    }
    return is_doubtful ? std::nullopt : std::optional(false);
  }

  void apply(const Change& change) {
    if (change.action == "link") files_[change.to] = files_.at(change.path);
    if (change.action == "create") make(change.path, Kind::kFile);
    if (change.action == "mkdir") make(change.path, Kind::kDirectory);
    if (change.action == "symlink") make(change.path, Kind::kLink);
    if (change.action != "rename" && change.action != "remove") return;
    // Renaming a file over another name of itself does nothing.
    if (files_.contains(change.to) && files_.at(change.to) == files_.at(change.path)) return;
    for (const std::string& path : within(change.to)) files_.erase(path);
    for (const std::string& path : within(change.path)) {
      if (change.action == "rename") files_[change.to + path.substr(change.path.size())] = files_.at(path);
      files_.erase(path);
    }
  }

 private:
  static const Words& suffixes() {
    static const Words all = [] {
      Words paths{""};
      for (std::size_t next = 0; std::ranges::count(paths[next], '/') < 3; ++next) {
        for (const char* name : {"/a", "/b", "/x", "/y.k", "/.c", "/.z", "/new", "/new.k"})
          paths.push_back(paths[next] + name);
      }
      return paths;
    }();
    return all;
  }

  void make(const std::string& path, Kind kind) { files_[path] = std::make_shared<const Kind>(kind); }
  [[nodiscard]] bool writable(const std::string& path) const { return policy_.allows("write", path); }
  [[nodiscard]] bool is_excepted_from_an_allow(const std::string& path) const {
    const auto covers = [&](const std::string& item) { return twin::matches(item, path, true, false); };
    return std::ranges::any_of(policy_.rules, [&](const twin::Rule& rule) {
      return rule.allows && rule.axis == "write" && std::ranges::any_of(rule.excepts, covers);
    });
  }
  [[nodiscard]] bool is(const std::string& path, Kind kind) const {
    return files_.contains(path) && *files_.at(path) == kind;
  }
  [[nodiscard]] Words within(const std::string& directory) const {
    Words paths;
    for (const auto& entry : files_) {
      if (!directory.empty() && is_at_or_in(entry.first, directory)) paths.push_back(entry.first);
    }
    return paths;
  }

  const twin::Policy& policy_;
  std::string top_;
  /// Each name's file. Hard links share one.
  std::map<std::string, std::shared_ptr<const Kind>> files_;
  std::set<std::string> protected_at_launch_;
};

/// With `is_simple`, the workspace is writable but for denies, and a sandbox that decides by name has to
/// allow all that the policy does. Otherwise it may refuse more, such as a move from one mount to another.
twin::Policy random_policy(twin::Dice& dice, const std::string& top, bool is_simple) {
  const Words names{"a", "a", "b", "b", "x", "y.k", "*", "**", "**", "*.k", ".*", "?", "{b,.c}", "new"};
  twin::Policy policy =
      dice.policy({"read", "write", "write"}, 4, [&] { return dice.pattern({top}, names, 3); });
  for (twin::Rule& rule : policy.rules) {
    rule.allows = rule.allows && !is_simple;
    if (is_simple && rule.axis == "read") rule.excepts.clear();
  }
  if (is_simple || dice.one_in(2)) policy.rules.push_back({true, "write", {top}});
  // This keeps the live view from binding any directory past itself.
  policy.rules.push_back({false, "write", {top + "/**/never"}});
  return policy;
}

std::vector<Change> random_changes(twin::Dice& dice, const std::string& top) {
  const auto path = [&] {
    return top + dice.pick({"", "", "/a", "/b", "/a/a", "/a/b", "/.c", "/new"}) +
           dice.pick({"/x", "/y.k", "/a", "/b", "/new", "/new", "/new.k"});
  };
  std::vector<Change> changes;
  while (changes.size() < 150) {
    const std::string action = dice.pick(
        {"create", "mkdir", "symlink", "remove", "rename", "rename", "rename", "link", "chmod", "truncate"});
    const Change change{action, path(), action == "rename" || action == "link" ? path() : ""};
    if (change.path != change.to) changes.push_back(change);
  }
  return changes;
}

/// Adds to `outcomes` each kind of change that has succeeded or been refused.
void compare_changes(const Sandbox& sandbox, User user, unsigned seed,
                     std::map<std::string, std::size_t>& outcomes) {
  twin::Dice dice(seed);
  const Scratch scratch;
  const std::string top = scratch / "ws";
  const bool is_simple = !dice.one_in(3);
  const twin::Policy policy = random_policy(dice, top, is_simple);
  Model model(policy, top);
  for (const std::string directory : {"", "/a", "/b", "/a/a", "/a/b", "/.c"}) {
    scratch.plant("ws" + directory + "/x\nws" + directory + "/y.k");
    model.add(top + directory, Model::Kind::kDirectory);
    for (const char* name : {"/x", "/y.k"}) model.add(top + directory + name, Model::Kind::kFile);
  }
  const std::string text =
      plain(policy.text({{top, "$WORKSPACE"}}) + "accept no-reparenting because \"ABI 1\"\n");
  const Confined confined(scratch, sandbox.target, text, user,
                          sandbox.target == "bwrap" ? Words{} : Words{"--abi", std::to_string(sandbox.abi)});
  const std::vector<Change> changes = random_changes(dice, top);
  Words command = confined.wrapper() + Words{scratch / "bin/dshc_prober"};
  for (const auto& [action, path, to] : changes)
    command = command + Words{action, to.empty() ? path : path + ">" + to};
  const Result result = run_unrecorded(command, confined.launch());
  const std::string& results = result.out;
  REQUIRE(results.size() == changes.size());
  // Where a deny covers the workspace itself, only its existing exceptions are granted, and cannot be
  // removed. dshc says so.
  const bool is_stricter = has(result.err, "[missing-path]") || has(result.err, "[fixed-file]");
  const bool is_exact =
      sandbox.decides_by_name() && is_simple && (policy.allows("write", top) || !is_stricter);

  for (std::size_t index = 0; index < changes.size(); ++index) {
    const Change& change = changes[index];
    const bool succeeded = results[index] == '1';
    const bool crosses = !change.to.empty() && directory_above(change.path) != directory_above(change.to);
    // The exceptions in a denied workspace are mounts of their own, and nothing moves from one to another.
    const bool may_cross =
        sandbox.abi > 1 && (sandbox.target == "run:landlock" || policy.allows("write", top));
    const bool is_possible = model.is_possible(change) && (may_cross || !crosses);
    // This is slow, so it is left out where the verdict below does not depend on it.
    const bool depends_on_links =
        sandbox.decides_by_name() && model.is_allowed(change) && (succeeded || (is_exact && is_possible));
    const std::optional<bool> redirects = depends_on_links ? model.redirects(change) : false;
    // The ruleset alone has the gaps `metadata` and, below ABI 3, `old-kernel`.
    const bool is_gap = sandbox.target == "landlock" &&
                        (change.action == "chmod" || (change.action == "truncate" && sandbox.abi < 3));
    const bool must_fail = sandbox.decides_by_name()
                               ? !model.is_allowed(change) || redirects == true
                               : model.touches_file_protected_at_launch(change) && !is_gap;
    const bool must_succeed = is_exact && is_possible && !must_fail && redirects == false;
    if (succeeded ? must_fail : must_succeed) {
      FAIL("on ", sandbox.target, " at ABI ", sandbox.abi, " with seed ", seed, ", change ", index, " (",
           change.action, " ", change.path, " ", change.to, ") has ",
           std::string(succeeded ? "succeeded" : "failed"), " under\n", text);
    }
    if (is_possible) ++outcomes[change.action + (succeeded ? " succeeded" : " refused")];
    if (succeeded) model.apply(change);
  }
}

TEST_CASE(
    "the kernel allows the creating, renaming, linking and removing that the twin allows, and no more") {
  struct Subject {
    const char* target;
    /// The oldest ABI to try, or 0 for only the kernel's own.
    unsigned first_abi;
    /// Whether it is a back end or an artifact, which a long run tries most, rather than a variant of one.
    bool is_main;
  };
  // A long run can be split by naming one target at a time.
  const char* only = std::getenv("DSHC_TEST_TARGET");
  unsigned seed = 0;
  std::map<std::string, std::size_t> outcomes;
  for (const auto& [target, first_abi, is_main] : {Subject{"bwrap", 0, true},
                                                   {"landlock", 1, true},
                                                   {"run:linux", 2, true},
                                                   {"run:bwrap", 0, true},
                                                   {"run:landlock", 1, true},
                                                   {"run:no-broker", 0, false},
                                                   {"run:through-bwrap", 0, false},
                                                   {"run:live", 0, false}}) {
    if (only != nullptr && std::string_view(only) != target) continue;
    if (!works_here(target)) return;
    std::vector<std::pair<Sandbox, User>> settings;
    for (unsigned abi = first_abi == 0 ? kernel_abi() : first_abi; abi <= kernel_abi(); ++abi) {
      for (const User user : users()) settings.emplace_back(Sandbox{target, abi}, user);
    }
    const std::size_t policies =
        settings.empty() ? 0
                         : std::max<std::size_t>(2 * settings.size(), is_main ? rounds(4) : rounds(1) / 4);
    for (std::size_t round = 0; round < policies; ++round) {
      const auto& [sandbox, user] = settings[round % settings.size()];
      compare_changes(sandbox, user, seed++, outcomes);
    }
    if (rounds(1) > 1) MESSAGE(std::string(target), ": ", policies, " policies");
  }
  std::size_t changes = 0;
  for (const auto& outcome : outcomes) changes += outcome.second;
  if (rounds(1) > 1) MESSAGE(seed, " policies, ", changes, " changes that would succeed unconfined");
  // Each of the eight kinds of change has both succeeded and been refused.
  CHECK(outcomes.size() == 16);
}

}  // namespace
}  // namespace test
