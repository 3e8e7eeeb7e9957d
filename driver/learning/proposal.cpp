#include "driver/learning/proposal.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/learning/generaliser.hpp"
#include "driver/learning/modules.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "targets/bwrap/bwrap.hpp"

namespace dshc::driver {
namespace {

/// Writing comes first, since it allows reading too.
constexpr std::array kLearnedPathAxes{Axis::kWrite, Axis::kRead, Axis::kExec, Axis::kSocket};

std::string endpoint_item(const std::string& endpoint) {
  const std::string host = endpoint.substr(0, endpoint.rfind(':'));
  if (endpoint.ends_with(":443")) return "https://" + host;
  return endpoint.ends_with(":80") ? "http://" + host : endpoint;
}

class Proposer {
 public:
  Proposer(const Preparation& preparation, const Rehearsal& rehearsal, const Bans& bans, Revision& revision)
      : preparation_(preparation),
        rehearsal_(rehearsal),
        revision_(revision),
        bans_(bans),
        places_(preparation.user_of(revision.view())),
        needs_(rehearsal.attempts, revision.view(), bans, rehearsal.has_namespaces),
        workspace_(files().real_path("/", effective().bound().directory("WORKSPACE").value())),
        git_directory_(files().real_path("/", effective().bound().directory("GIT_DIR").value())),
        kept_by_modules_(kept_by_modules(effective(), places_)) {}

  void use_modules(const KnownModules& modules) {
    // A `use` cannot be limited to some modes.
    if (revision_.has_other_modes()) return;
    std::vector<Need> wanted;
    for (const Axis axis : kLearnedPathAxes) std::ranges::move(wanted_on(axis), std::back_inserter(wanted));
    std::set<const KnownModule*> tried;
    for (;;) {
      const auto fitting = fitting_modules(modules, wanted, places_);
      const auto untried =
          std::ranges::find_if(fitting, [&](const KnownModule* each) { return tried.insert(each).second; });
      if (untried == fitting.end()) break;
      const KnownModule* module = *untried;
      const auto is_met = [&](const Need& need) {
        return module->effective.granting(need.axis(), places_.as_named(std::string(need.path))) != nullptr;
      };
      LearnedRule rule{"use " + policy_string(module->name)};
      rule.accesses = accesses_among(wanted, is_met);
      if (!revision_.try_to_add({rule})) std::erase_if(wanted, is_met);
    }
    kept_by_modules_ = kept_by_modules(effective(), places_);
  }

  /// A rule may show a link that leads on to further paths, or be refused and give way to narrower ones, so
  /// this goes round.
  void allow_paths() {
    constexpr int kMostRounds = 8;
    std::vector<Axis> open(kLearnedPathAxes.begin(), kLearnedPathAxes.end());
    for (int round = 0; round < kMostRounds; ++round)
      std::erase_if(open, [&](Axis axis) { return !allow_paths_on(axis); });
    for (const Axis axis : kLearnedPathAxes) {
      for (const Need& need : needs_.unmet(revision_.view(), axis)) withhold(need);
    }
  }

  /// For the writes that the policy allows, but at a path that is missing.
  void create_directories() {
    std::vector<LearnedRule> rules;
    for (const auto& [allow, needs] : needs_.allowed_but_missing(revision_.view())) {
      const Pattern& pattern = allow->head.pattern();
      const auto is_in_directory = [&](const Need& need) {
        return need.path != pattern.base() || need.use == runtime::Use::kMakeDirectory;
      };
      const std::string item = item_for(effective().bound(), places_.as_named(pattern.base()));
      const auto has_caveat = [&](const LearnedRule& rule) {
        return !rule.caveat.empty() && rule.statement == allow->rule->span.text();
      };
      if (std::ranges::any_of(revision_.rules(), has_caveat)) continue;
      if (pattern.is_literal() && !allow->rule->span.standard() &&
          std::ranges::any_of(needs, is_in_directory) &&
          std::ranges::count(needs, Need{pattern.base(), runtime::Use::kRemove}) == 0) {
        rules.push_back({"create " + item, accesses_among(needs, is_in_directory)});
      } else {
        leftovers_.left_out.add([&, first = needs.front()] {
          return Withheld{access_of(first), "the policy allows it, but on Linux it has to exist at launch"};
        });
      }
    }
    add_each_or_leave(rules);
  }

  void allow_network() {
    for (const auto& [outcome, endpoint, is_beyond_policy] : rehearsal_.connections) {
      const bool is_own_server = endpoint.starts_with("localhost:") &&
                                 needs_.ports().contains(endpoint.substr(endpoint.find(':') + 1));
      if (!is_beyond_policy || is_own_server) continue;
      // Of a look-up the port is not known, and the web's is the likeliest.
      const std::string whole =
          endpoint.ends_with(":*") ? endpoint.substr(0, endpoint.size() - 1) + "443" : endpoint;
      const std::string subject = endpoint_subject(whole);
      if (outcome == SeenConnection::Outcome::kDeclined) {
        leave(leftovers_.left_out, Axis::kConnect, endpoint, "the answer was no");
      } else {
        want_named(Axis::kConnect, subject, endpoint, endpoint_item(whole));
      }
    }
    // Without a private network, a rule for loopback alone could not be enforced.
    for (const std::string_view port :
         rehearsal_.has_namespaces ? needs_.ports() : std::set<std::string_view>()) {
      const std::string endpoint = sformat("localhost:{}", port);
      want_named(Axis::kListen, endpoint_subject(endpoint), endpoint, endpoint);
    }
    for (const std::string& service : rehearsal_.services) {
      const std::string subject = name_subject(service);
      want_named(Axis::kService, subject, service, Segment::literal(service).spelling());
    }
    add_each_or_leave(named_);
  }

  Leftovers take() { return std::move(leftovers_); }

 private:
  [[nodiscard]] const EffectivePolicy& effective() const { return revision_.view().effective; }
  [[nodiscard]] const FileSystem& files() const { return *revision_.view().files; }

  [[nodiscard]] Access access_of(const Need& need) const {
    const User user = preparation_.user_of(revision_.view());
    const std::string path = places_.as_named(std::string(need.path));
    return {need.axis(), scrubbed(effective().policy(),
                                  path == preparation_.private_tmpdir() ? "$TMPDIR" : user.shown(path))};
  }

  /// A path that is written in several ways counts once.
  [[nodiscard]] Sample<Access> accesses_among(const std::vector<Need>& needs,
                                              const std::function<bool(const Need&)>& counts) const {
    Sample<Access> accesses;
    std::optional<Need> last;
    for (const Need& need : needs) {
      if ((last && last->path == need.path && last->axis() == need.axis()) || !counts(need)) continue;
      accesses.add([&] { return access_of(need); });
      last = need;
    }
    return accesses;
  }

  /// Such as `~/.gitconfig.lock`.
  [[nodiscard]] bool is_draft_of_banned_file(std::string_view path) const {
    if (!places_.is_shared(parent_of(path))) return false;
    for (std::size_t dot = path.rfind('/') + 1; (dot = path.find('.', dot + 1)) != std::string_view::npos;) {
      const Ban* ban = bans_.covering(Axis::kWrite, path.substr(0, dot));
      if (ban != nullptr && ban->kind != Ban::Kind::kCeiling) return true;
    }
    return false;
  }

  /// Why a need that is not banned gets no rule all the same, or "".
  [[nodiscard]] std::string objection_to(const Need& need) const {
    if (is_within(need.path, workspace_)) return "";
    if (is_within(need.path, "/dev") && !bwrap::is_in_private_dev(need.path) && need.path != "/dev" &&
        need.use != runtime::Use::kConnect)
      return "a device can lead around the sandbox";
    if (is_guarded_in_a_project(need.path, need.axis()) && !is_within(need.path, git_directory_))
      return "in the workspace it would be a secret, or code that the host runs";
    if (need.axis() != Axis::kWrite) return "";
    for (const char* tree :
         {"/bin", "/boot", "/etc", "/lib", "/lib64", "/private/etc", "/sbin", "/sys", "/usr"}) {
      if (is_within(need.path, tree)) return "the host runs the system's files, or obeys them";
    }
    if (is_draft_of_banned_file(need.path)) return "it would only replace a file that may not be written";
    for (const auto& [directory, module] : kept_by_modules_) {
      if (is_within(need.path, directory)) return sformat("`{}` allows what the program needs there", module);
    }
    return "";
  }

  [[nodiscard]] std::vector<Need> wanted_on(Axis axis) const {
    std::vector<Need> wanted = needs_.unmet(revision_.view(), axis);
    std::erase_if(wanted, [&](const Need& need) {
      return bans_.all(axis).contains(need.path) || !objection_to(need).empty();
    });
    return wanted;
  }

  /// Returns whether there was a new rule to try.
  bool allow_paths_on(Axis axis) {
    const std::vector<Need> wanted = wanted_on(axis);
    std::vector<Grant> grants = generalise(wanted, {revision_.view(), bans_, places_, tried_});
    grants.resize(std::min(grants.size(), kMostGrants - std::min(kMostGrants, revision_.rules().size())));
    std::vector<LearnedRule> rules;
    for (const Grant& grant : grants) {
      const auto is_covered = [&](const Need& need) {
        return is_within(need.path, grant.subjects.base()) && grant.subjects.contains(need.path);
      };
      tried_.insert(grant.statement(axis));
      rules.push_back(
          {grant.statement(axis), accesses_among(wanted, is_covered), grant.created, grant.caveat});
      if (const auto need = std::ranges::find_if(wanted, is_covered); need != wanted.end())
        note_roomier_modes(*need);
    }
    for (const auto& [number, fault] : add_each(rules)) refused_.emplace_back(grants[number].subjects, fault);
    return !rules.empty();
  }

  /// Adds those of `rules` that can be added, and returns the faults of the others by their numbers.
  std::map<std::size_t, std::string> add_each(const std::vector<LearnedRule>& rules) {
    std::map<std::size_t, std::string> faults;
    if (rules.empty() || !revision_.try_to_add(rules)) return faults;
    for (std::size_t number = 0; number < rules.size(); ++number) {
      LearnedRule rule = rules[number];
      if (!revision_.try_to_add({rule})) continue;
      rule.is_for_one_system = true;
      if (auto fault = revision_.try_to_add({rule})) faults[number] = std::move(*fault);
    }
    return faults;
  }

  void add_each_or_leave(const std::vector<LearnedRule>& rules) {
    for (const auto& [number, fault] : add_each(rules)) {
      const Access& access = rules[number].accesses.first.front();
      leave(leftovers_.left_out, access.axis, access.subject, fault);
    }
  }

  void note_roomier_modes(const Need& need) {
    for (std::size_t mode = 0; revision_.has_other_modes() && mode < effective().policy().modes.size();
         ++mode) {
      const EffectivePolicy other = preparation_.in_mode(mode);
      if (mode != preparation_.mode() && !other.mode().unconfined &&
          other.allowed(need.axis()).contains(need.path))
        leftovers_.roomier_modes.insert(other.mode().name);
    }
  }

  /// For an endpoint or a service, which gets a rule of its own.
  void want_named(Axis axis, const std::string& subject, const std::string& shown, const std::string& item) {
    const std::string statement = sformat("allow {} {}", name_of(axis), policy_string(item));
    if (effective().allowed(axis).contains(subject) || !tried_.insert(statement).second) return;
    if (const Ban* ban = bans_.covering(axis, subject))
      return leave(leftovers_.forbidden, axis, shown, ban->reason);
    if (named_.size() == kMostGrants) return leave(leftovers_.left_out, axis, shown, kTooMany);
    named_.push_back({statement, {{{axis, scrubbed(effective().policy(), shown)}}, 1}});
  }

  void leave(Sample<Withheld>& list, Axis axis, const std::string& shown, const std::string& reason) const {
    list.add([&] { return Withheld{{axis, scrubbed(effective().policy(), shown)}, reason}; });
  }

  void withhold(const Need& need) {
    const Axis axis = need.axis();
    const bool is_repeated =
        last_withheld_ && last_withheld_->path == need.path && last_withheld_->axis() == axis;
    last_withheld_ = need;
    if (is_repeated) return;
    if (bans_.all(axis).contains(need.path))
      return leftovers_.forbidden.add([&] {
        return Withheld{access_of(need), bans_.covering(axis, need.path)->reason};
      });
    // `create` makes the directories above what it names.
    if (need.use == runtime::Use::kMakeDirectory && leftovers_.left_out.count < Sample<Withheld>::kMost &&
        overlap(Set::beneath(need.path), effective().allowed(axis)))
      return;
    leftovers_.left_out.add([&] { return Withheld{access_of(need), reason_to_leave(need)}; });
  }

  [[nodiscard]] std::string reason_to_leave(const Need& need) const {
    if (std::string objection = objection_to(need); !objection.empty()) return objection;
    if (places_.is_shared(need.path)) return "many programs share that directory";
    for (const auto& [subjects, fault] : refused_) {
      if (subjects.contains(need.path)) return fault;
    }
    return revision_.rules().size() >= kMostGrants ? kTooMany
                                                   : "a rule for it would also open what is ruled out";
  }

  static constexpr const char* kTooMany = "there are too many rules already";

  const Preparation& preparation_;
  const Rehearsal& rehearsal_;
  Revision& revision_;
  const Bans& bans_;
  Places places_;
  Needs needs_;
  std::string workspace_;
  std::string git_directory_;
  std::map<std::string, std::string, TreeOrder> kept_by_modules_;
  /// The statements that have been considered, and what those for paths that failed a check would have
  /// covered.
  std::set<std::string> tried_;
  std::vector<std::pair<Set, std::string>> refused_;
  std::vector<LearnedRule> named_;
  std::optional<Need> last_withheld_;
  Leftovers leftovers_;
};

}  // namespace

Leftovers propose(const Preparation& preparation, const Rehearsal& rehearsal, const Bans& bans,
                  const KnownModules* modules, Revision& revision) {
  Proposer proposer(preparation, rehearsal, bans, revision);
  if (modules != nullptr) proposer.use_modules(*modules);
  proposer.allow_paths();
  if (revision.view().effective.os() == Os::kLinux) proposer.create_directories();
  proposer.allow_network();
  return proposer.take();
}

}  // namespace dshc::driver
