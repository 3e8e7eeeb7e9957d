#include "driver/learning/proposal.hpp"

#include "compiler/policy/credentials.hpp"
#include "compiler/sets/solver.hpp"
#include "driver/learning/generaliser.hpp"
#include "driver/learning/modules.hpp"
#include "driver/learning/named_rules.hpp"
#include "driver/learning/objections.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc::driver {
namespace {

/// Writing comes first, since it allows reading too.
constexpr std::array kLearnedPathAxes{Axis::kWrite, Axis::kRead, Axis::kExec, Axis::kSocket};

/// Visits sorted `needs`, but a path that is written in several ways only once.
void for_each_access(const std::vector<Need>& needs, const std::function<void(const Need&)>& visit) {
  const Need* last = nullptr;
  for (const Need& need : needs) {
    if (last == nullptr || last->path != need.path || last->axis() != need.axis()) visit(need);
    last = &need;
  }
}

class PathProposer {
 public:
  PathProposer(const Preparation& preparation, const Needs& needs, const Bans& bans, Revision& revision,
               Leftovers& leftovers)
      : preparation_(preparation),
        needs_(needs),
        bans_(bans),
        revision_(revision),
        leftovers_(leftovers),
        places_(preparation.user_of(revision.view())),
        objections_(revision.view(), bans, places_) {}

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
    objections_ = Objections(revision_.view(), bans_, places_);
  }

  /// Adds allows in several rounds: a new rule may reveal a link that leads to further paths, or be refused,
  /// so that narrower ones have to be tried.
  void allow_paths() {
    constexpr int kMostRounds = 8;
    std::vector<Axis> open(kLearnedPathAxes.begin(), kLearnedPathAxes.end());
    for (int round = 0; round < kMostRounds; ++round)
      std::erase_if(open, [&](Axis axis) { return !allow_paths_on(axis); });
    for (const Axis axis : kLearnedPathAxes) {
      const std::vector<Need> unmet = needs_.unmet(revision_.view(), axis);
      for_each_access(unmet, [&](const Need& need) { withhold(need); });
    }
  }

  /// Proposes a `create` for each missing shared directory, such as ~/.cache, that the command tried to make.
  /// In a sandbox without mounts it fails there, before it has shown which directory of its own it needs.
  void create_shared_directories() {
    std::vector<LearnedRule> rules;
    for (const Need& need : wanted_on(Axis::kWrite)) {
      const std::string path(need.path);
      if (need.use == runtime::Use::kMakeDirectory && places_.is_shared(path) &&
          !revision_.view().files->status(path).exists())
        rules.push_back(
            {"create " + item_for(effective().bound(), places_.as_named(path)), {{access_of(need)}, 1}});
    }
    if (!rules.empty()) revision_.try_to_add(rules);
  }

  /// For the writes that the policy allows, but at a path that is missing.
  void create_directories() {
    std::vector<LearnedRule> rules;
    for (const auto& missing : needs_.allowed_but_missing(revision_.view())) {
      const Term* allow = missing.first;
      const std::vector<Need>& needs = missing.second;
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
        rules.push_back({"create " + item, accesses_among(needs, [](const Need& /*need*/) { return true; })});
      } else {
        leftovers_.left_out.add([&] {
          return Withheld{access_of(needs.front()),
                          "the policy allows it, but on Linux it has to exist at launch"};
        });
      }
    }
    add_or_leave_out(rules, revision_, leftovers_);
  }

 private:
  [[nodiscard]] const EffectivePolicy& effective() const { return revision_.view().effective; }

  [[nodiscard]] Access access_of(const Need& need) const {
    const User user = preparation_.user_of(revision_.view());
    const std::string path = places_.as_named(std::string(need.path));
    return {need.axis(), scrubbed(effective().policy(),
                                  path == preparation_.private_tmpdir() ? "$TMPDIR" : user.shown(path))};
  }

  [[nodiscard]] Sample<Access> accesses_among(const std::vector<Need>& needs,
                                              const std::function<bool(const Need&)>& counts) const {
    Sample<Access> accesses;
    for_each_access(needs, [&](const Need& need) {
      if (counts(need)) accesses.add([&] { return access_of(need); });
    });
    return accesses;
  }

  [[nodiscard]] std::vector<Need> wanted_on(Axis axis) const {
    std::vector<Need> wanted = needs_.unmet(revision_.view(), axis);
    std::erase_if(wanted, [&](const Need& need) {
      return bans_.all(axis).contains(need.path) || !objections_.to(need).empty();
    });
    return wanted;
  }

  /// Returns whether there was a new rule to try.
  bool allow_paths_on(Axis axis) {
    const std::vector<Need> wanted = wanted_on(axis);
    std::vector<Grant> grants = generalise(wanted, {revision_.view(), bans_, places_, tried_},
                                           kMostRules - std::min(kMostRules, revision_.rules().size()));
    // They are in the order of their paths, but the private TMPDIR has a random name.
    std::stable_partition(grants.begin(), grants.end(),
                          [](const Grant& grant) { return grant.item == R"("$TMPDIR")"; });
    std::vector<LearnedRule> rules;
    for (const Grant& grant : grants) {
      const auto is_covered = [&](const Need& need) {
        return is_within(need.path, grant.subjects.base()) && grant.subjects.contains(need.path);
      };
      tried_.insert(grant.statement(axis));
      rules.push_back(
          {grant.statement(axis), accesses_among(wanted, is_covered), grant.created, grant.caveat});
      if (const auto need = std::ranges::find_if(wanted, is_covered); need != wanted.end())
        note_wider_modes(*need);
    }
    for (const auto& [number, fault] : revision_.add_each(rules))
      refused_.emplace_back(grants[number].subjects, fault);
    return !rules.empty();
  }

  void note_wider_modes(const Need& need) {
    for (std::size_t mode = 0; revision_.has_other_modes() && mode < effective().policy().modes.size();
         ++mode) {
      const EffectivePolicy other = preparation_.in_mode(mode);
      if (mode != preparation_.mode() && !other.mode().unconfined &&
          other.allowed(need.axis()).contains(need.path))
        leftovers_.wider_modes.insert(other.mode().name);
    }
  }

  void withhold(const Need& need) {
    const Axis axis = need.axis();
    if (bans_.all(axis).contains(need.path))
      return leftovers_.forbidden.add([&] {
        return Withheld{access_of(need), bans_.covering(axis, need.path)->reason};
      });
    // The directory will be there, since it leads to one that is allowed or that `create` makes.
    if (need.use == runtime::Use::kMakeDirectory && leftovers_.left_out.count < Sample<Withheld>::kMost &&
        overlap(Set::beneath(need.path), effective().allowed(axis) | created_directories(revision_.view())))
      return;
    leftovers_.left_out.add([&] { return Withheld{access_of(need), reason_to_leave(need)}; });
  }

  [[nodiscard]] std::string reason_to_leave(const Need& need) const {
    if (std::string objection = objections_.to(need); !objection.empty()) return objection;
    if (places_.is_shared(need.path)) return "many programs share that directory";
    for (const auto& [subjects, fault] : refused_) {
      if (subjects.contains(need.path)) return fault;
    }
    return revision_.rules().size() >= kMostRules ? kTooManyRules
                                                  : "a rule for it would also open what is ruled out";
  }

  const Preparation& preparation_;
  const Needs& needs_;
  const Bans& bans_;
  Revision& revision_;
  Leftovers& leftovers_;
  Places places_;
  Objections objections_;
  /// The statements that have been tried, and what those that failed a check would have covered.
  std::set<std::string> tried_;
  std::vector<std::pair<Set, std::string>> refused_;
};

}  // namespace

void add_or_leave_out(const std::vector<LearnedRule>& rules, Revision& revision, Leftovers& leftovers) {
  for (const auto& fault : revision.add_each(rules))
    leftovers.left_out.add([&] { return Withheld{rules[fault.first].accesses.first.front(), fault.second}; });
}

Leftovers propose(const Preparation& preparation, const Rehearsal& rehearsal, const Bans& bans,
                  const KnownModules* modules, Revision& revision) {
  Leftovers leftovers;
  const Needs needs(rehearsal.attempts, revision.view(), bans, rehearsal.has_namespaces);
  PathProposer proposer(preparation, needs, bans, revision, leftovers);
  if (modules != nullptr) proposer.use_modules(*modules);
  if (!rehearsal.has_namespaces) proposer.create_shared_directories();
  proposer.allow_paths();
  if (revision.view().effective.os() == Os::kLinux) proposer.create_directories();
  propose_named(rehearsal, needs.ports(), bans, revision, leftovers);
  return leftovers;
}

}  // namespace dshc::driver
