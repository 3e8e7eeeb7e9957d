// Translates a Seatbelt profile into a policy.
//
// Each axis corresponds to one Seatbelt operation, or three for `write`. The operation's rules are taken in
// the order in which the kernel tries them, and each allow contributes what it matches minus what the denies
// before it match. So the profile's denies become exceptions of allow rules. The policy's deny rules are the
// exclusions that the profile builds into every allow, as dshc's own profiles do.
#include <utility>

#include "compiler/host/path_text.hpp"
#include "compiler/import/paths.hpp"
#include "compiler/import/sbpl/escapes.hpp"
#include "compiler/import/sbpl/links.hpp"
#include "compiler/import/sbpl/matcher.hpp"
#include "compiler/import/sbpl/value.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::sbpl {
namespace {

using import::Draft;

/// The policy parameter for a profile's parameter `name`. The names that launchers commonly use for the home
/// directory, the workspace and the temporary directory map to dshc's built-in parameters. Any other name is
/// turned into a valid parameter name.
std::string parameter_for(const std::string& name) {
  const std::map<std::string, std::string> usual{{"HOME_DIR", "HOME"},
                                                 {"_HOME", "HOME"},
                                                 {"USER_HOME", "HOME"},
                                                 {"USER_HOME_DIR", "HOME"},
                                                 {"TARGET_DIR", "WORKSPACE"},
                                                 {"PROJECT_DIR", "WORKSPACE"},
                                                 {"PROJECT", "WORKSPACE"},
                                                 {"WORKDIR", "WORKSPACE"},
                                                 {"WORK_DIR", "WORKSPACE"},
                                                 {"CWD", "WORKSPACE"},
                                                 {"PWD", "WORKSPACE"},
                                                 {"TMP_DIR", "TMPDIR"},
                                                 {"TEMP_DIR", "TMPDIR"},
                                                 {"HOMEDIR", "HOME"},
                                                 {"HOME_PATH", "HOME"},
                                                 {"WORKING_DIR", "WORKSPACE"},
                                                 {"WORKING_DIRECTORY", "WORKSPACE"},
                                                 {"PROJECT_ROOT", "WORKSPACE"}};
  std::string upper = upper_case(name);
  std::ranges::replace_if(
      upper, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (usual.contains(upper)) return usual.at(upper);
  return is_parameter_name(upper) ? upper : "P" + upper;
}

/// Whether `text` is a part of an argument of one of the filters.
bool is_used_by(const std::vector<Filter>& filters, const std::string& text) {
  const auto holds_it = [&](const std::string& argument) {
    spend(20 + argument.size());
    return argument.find(text) != std::string::npos;
  };
  return std::ranges::any_of(filters, [&](const Filter& filter) {
    return std::ranges::any_of(filter.arguments, holds_it) || is_used_by(filter.filters, text);
  });
}

class Translator {
 public:
  explicit Translator(Draft& draft)
      : draft_(draft), is_own_(draft.original().text().starts_with("; Made by dshc.")) {}

  void run() {
    if (is_own_) draft_.mark_as_compiled();
    read_rules();
    if (draft_.is_for_writing()) return emit("allow write", clauses_of(writable()));
    Grants read = allowed("file-read-data", Axis::kRead);
    const Set readable = set_of(read);
    Grants write = writable();
    const bool writes_only_readable = is_subset(set_of(write), readable);
    if (!writes_only_readable) warn_of_write_only(write, clauses_of(read));
    Grants exec = allowed("process-exec*", Axis::kExec);
    Grants socket = allowed("network-outbound", Axis::kSocket);
    if (!is_own_) note_other_denies();
    warn_of_links(draft_, rules_);
    add_escapes(draft_, rules_, is_own_);
    // Do not warn if the system's libraries cannot be read either. Such a profile is only a base, to which
    // its launcher adds rules.
    if (!is_fragment_ && !readable.contains("/") && readable.contains("/usr/lib/dyld"))
      draft_.warn(Code::kRootUnreadable, {},
                  "`/` cannot be read, so a program that is started under this profile aborts",
                  "add (allow file-read* (literal \"/\"))");

    // A policy lets only readable files be written or run, so those axes need not say so again. It also keeps
    // sockets from what it denies reading, which a profile need not do.
    drop_implied_conditions(exec, read);
    const Clauses unreadable = shared_exclusions(read, socket);
    for (Grants* grants : {&read, &write, &exec, &socket}) drop_exclusions(*grants, unreadable);
    const Clauses read_allows = clauses_of(read);

    draft_.section();
    emit("allow read", simplified(read_allows));
    emit("deny read", unreadable);
    if (is_own_ && writes_only_readable) {
      emit_own_writing(std::move(write), set_of(read));
    } else {
      emit_axis("write", std::move(write), &read_allows);
    }
    emit_axis("exec", std::move(exec));
    emit_axis("socket", std::move(socket));
    draft_.section();
    emit_axis("connect", allowed("network-outbound", Axis::kConnect));
    emit_axis("listen", allowed("network-inbound", Axis::kListen));
    emit_axis("service", allowed("mach-lookup", Axis::kService));
    draft_.section("A profile cannot filter variables.");
    draft_.rule("allow env", {{"any"}});
  }

 private:
  /// Evaluates the profile into `rules_`. A parameter whose value is used in a filter is assumed to be set.
  /// Any other is a switch, which may or may not be set. If there are switches, the profile is evaluated
  /// again with their values unknown.
  void read_rules() {
    const auto open = [&](std::string name, const Span& span) {
      for (const auto& given : draft_.files().values())
        name = replaced(name, symbolic_value(given.first), given.second);
      if (name.find(kAboveParameter) != std::string::npos)
        throw BadDocument{span, "a parameter chooses the file that this imports",
                          "give each such parameter a value with `-D`, in capitals",
                          Code::kUnsupportedSetting};
      return draft_.files().open(path_beside(Os::kMacos, span.source->name(), name), span);
    };
    const auto value_of = [&](const std::string& name, const Span& span) { return parameter(name, span); };
    Profile profile = read_hand_written(draft_.original(), {value_of, open});
    for (const std::string& name : is_own_ ? std::set<std::string>{} : parameters_) {
      const std::string value = symbolic_value(name);
      const auto uses_it = [&](const Rule& rule) { return is_used_by(rule.filters, value); };
      if (!is_built_in(name) && std::ranges::none_of(profile.rules, uses_it)) switches_.insert(name);
    }
    if (!switches_.empty()) profile = read_hand_written(draft_.original(), {value_of, open});
    rules_ = std::move(profile.rules);
    is_fragment_ = profile.is_fragment;
    if (is_fragment_) {
      draft_.warn(Code::kPartlyRead, {},
                  "this is a fragment, without `(version 1)`, and is read as if it followed `(deny default)`",
                  "for what the sandbox allows, check the whole profile that the launcher puts together");
    }
  }

  static bool is_built_in(const std::string& parameter) {
    return std::ranges::count(std::array{"HOME", "WORKSPACE", "TMPDIR", "GIT_DIR"}, parameter) != 0;
  }

  static std::string symbolic_value(const std::string& parameter) {
    return sformat("{}{}{}", kAboveParameter, import::placeholder_for(parameter), kParameterEnd);
  }

  std::optional<std::string> parameter(const std::string& name, const Span& span) {
    // dshc's own profiles have their policy's parameters, and two that describe the launch.
    if (is_own_ && name == "terminal") return "/dev/tty";
    if (is_own_ && name == "own_tmpdir") return "1";
    const std::string ours = is_own_ && is_parameter_name(name) ? name : parameter_for(name);
    if (parameters_.insert(ours).second) {
      if (ours != name)
        draft_.omit(span, sformat("the name `{}`, which is taken to mean `${}`", abbreviated(name), ours));
      if (!is_built_in(ours)) draft_.statement("param " + ours, span);
    }
    // A path is left to the policy, which resolves it as it does any other parameter's.
    const auto& given = draft_.files().values();
    if (!is_own_ && !is_built_in(ours) && given.contains(ours) &&
        (switches_.contains(ours) || !given.at(ours).starts_with('/')))
      return given.at(ours);
    return switches_.contains(ours) ? std::nullopt : std::optional(symbolic_value(ours));
  }

  /// What may be changed, created or deleted.
  Grants writable() {
    Grants all;
    for (const char* operation : {"file-write-data", "file-write-create", "file-write-unlink"}) {
      const Grants part = allowed(operation, Axis::kWrite);
      if (!is_own_ && !all.empty() &&
          !(is_subset(set_of(part), set_of(all)) && is_subset(set_of(all), set_of(part))))
        draft_.omit({}, "the difference between changing, creating and deleting; `write` is any of them");
      all.insert(all.end(), part.begin(), part.end());
    }
    return without_repeats(std::move(all));
  }

  /// Notes each path that can be written but not read. Warns only where a deny rule is what prevents the
  /// reading; any other such path is probably deliberate, as a log file is.
  void warn_of_write_only(const Grants& write, const Clauses& read) {
    draft_.need_writing();
    const Set readable = set_of(read);
    for (const Clause& clause : simplified(clauses_of(write))) {
      if (is_subset(set_of(Clauses{clause}), set_of(intersection({clause}, read)))) continue;
      const Span& span = clause.head.entry.span;
      draft_.omit(span, "writing here where reading is not allowed, which a policy cannot say");
      for (const Clause& deny : denied_reads_) {
        if (is_subset(set_of(Clauses{clause}) & set_of(Clauses{deny}), readable)) continue;
        draft_.warn(Code::kWriteOnly, deny.head.entry.span,
                    sformat("what this hides can still be replaced or deleted, by the allow at line {}",
                            span.position().line),
                    "deny `file-write*` here too", "all");
      }
    }
  }

  /// Notes, as not carried over, each deny that names an operation on which no axis depends.
  void note_other_denies() {
    const auto has_axis = [](const Operation* operation) {
      return std::ranges::any_of(
          std::array{"default", "file-read-data", "file-write-data", "file-write-create", "file-write-unlink",
                     "process-exec*", "network-outbound", "network-inbound", "mach-lookup"},
          [&](const char* name) { return falls_under(find_operation(name), operation); });
    };
    for (const Rule& rule : rules_) {
      if (!rule.allows && !std::ranges::all_of(rule.operations, has_axis))
        draft_.omit(rule.span, "this deny, of an operation that no axis of a policy has");
    }
  }

  /// Writes a rule that starts with `heading` for each clause.
  void emit(const std::string& heading, const Clauses& clauses) {
    for (const Clause& clause : clauses) {
      import::Entries excepts;
      for (const Atom& except : clause.excepts) excepts.push_back(except.entry);
      draft_.rule(heading, {clause.head.entry}, excepts);
    }
  }

  /// Writes the rules of `axis`. In a policy, allowing `write` also allows `read`, so for that axis `within`
  /// has what the profile lets be read, and nothing else becomes writable.
  void emit_axis(const std::string& axis, Grants grants, const Clauses* within = nullptr) {
    const Clauses denied = shared_exclusions(grants, {});
    drop_exclusions(grants, denied);
    const Clauses allows = clauses_of(grants);
    emit("allow " + axis, simplified(within != nullptr ? intersection(allows, *within) : allows));
    emit("deny " + axis, denied);
  }

  /// Like emit_axis(), but needs no guess at where parameters lie: dshc's own profiles allow reading with
  /// each rule that allows writing. An exclusion stays an exception if the rule would otherwise allow more
  /// reading.
  void emit_own_writing(Grants grants, const Set& readable) {
    const auto can_become_denies = [&](const Clauses& exclusions) {
      Grants wider = grants;
      drop_exclusions(wider, exclusions);
      return is_subset(set_of(wider), readable);
    };
    Clauses denied = shared_exclusions(grants, {});
    if (!can_become_denies(denied)) {
      for (const Clause& exclusion : std::exchange(denied, {})) {
        denied.push_back(exclusion);
        if (!can_become_denies(denied)) denied.pop_back();
      }
    }
    drop_exclusions(grants, denied);
    emit("allow write", simplified(clauses_of(grants)));
    emit("deny write", denied);
  }

  /// Whether to apply `rule`. If it is uncertain whether the rule is in force, records a doubt, and applies
  /// an allow only in the upper bound and a deny only in the lower bound.
  [[nodiscard]] bool is_in_force(const Rule& rule, Axis axis) const {
    if (!rule.only_if) return true;
    const std::string_view condition = rule.only_if->text();
    draft_.doubt({*rule.only_if,
                  condition.starts_with("(import") || condition.starts_with("(system-")
                      ? "what this part of Apple's profiles allows is known only roughly"
                      : "this depends on a parameter that has no value, or on the version of macOS",
                  {axis},
                  sformat("{}\n{}", condition, rule.span.text())});
    return rule.allows == (draft_.bound() == import::Bound::kUpper);
  }

  /// The rules for the operation `name`, in the order in which the kernel tries them: its own rules first,
  /// then those of each more general operation, ending with `default`. For each operation the rules with
  /// filters come first, latest first, followed by the last rule without filters. Each rule is paired with
  /// its level, which is the number of steps from `name` to the operation that the rule names.
  [[nodiscard]] std::vector<std::pair<const Rule*, std::size_t>> ranked(const char* name, Axis axis) const {
    std::vector<std::pair<const Rule*, std::size_t>> order;
    std::size_t level = 0;
    for (const Operation* operation = find_operation(name); operation != nullptr;
         operation = find_operation(operation->parent), ++level) {
      const Rule* fallback = nullptr;
      for (auto rule = rules_.rbegin(); rule != rules_.rend(); ++rule) {
        if (std::ranges::count(rule->operations, operation) == 0 || !is_in_force(*rule, axis)) continue;
        if (!rule->filters.empty()) order.emplace_back(&*rule, level);
        if (rule->filters.empty() && fallback == nullptr) fallback = &*rule;
      }
      if (fallback != nullptr) order.emplace_back(fallback, level);
    }
    return order;
  }

  /// The subjects of `axis` for which the profile allows `operation`.
  Grants allowed(const char* operation, Axis axis) {
    Clauses denied;
    std::vector<std::tuple<const Rule*, std::size_t, Grants>> granted;
    // Set once a rule without filters has matched everything. The denies after that are examined only to warn
    // that they have no effect.
    bool decided = false;
    for (const auto& [rule, level] : ranked(operation, axis)) {
      if (decided && (rule->allows || rule->filters.empty())) continue;
      Grants matched = Matcher(draft_, *rule, axis).grants();
      decided |= rule->filters.empty();
      if (rule->allows) {
        if (!denied.empty()) matched = {{{difference(clauses_of(matched), denied)}}};
        granted.emplace_back(rule, level, std::move(matched));
        continue;
      }
      if (!rule->filters.empty()) warn_if_beaten(*rule, level, set_of(matched), granted);
      const Clauses clauses = clauses_of(matched);
      if (axis == Axis::kRead && !rule->filters.empty())
        std::ranges::copy(clauses, std::back_inserter(denied_reads_));
      std::ranges::copy(clauses, std::back_inserter(denied));
    }
    Grants all;
    for (auto each = granted.rbegin(); each != granted.rend(); ++each)
      std::ranges::move(std::get<Grants>(*each), std::back_inserter(all));
    return all;
  }

  /// Warns if an allow in `granted`, all of which take precedence over `deny`, overrides it in a way that the
  /// author probably did not intend. `subjects` is what the deny matches.
  void warn_if_beaten(const Rule& deny, std::size_t level, const Set& subjects,
                      const std::vector<std::tuple<const Rule*, std::size_t, Grants>>& granted) {
    for (const auto& [allow, its_level, grants] : granted) {
      const Set beating = set_of(grants);
      // Warn if the allow cancels the whole deny, or wins although it is written earlier. A later allow that
      // covers only part of the deny is taken to be a deliberate exception.
      const bool surprising =
          is_subset(subjects, beating) || (its_level < level && allow->span.begin < deny.span.begin);
      if (!surprising || !overlap(subjects, beating)) continue;
      draft_.warn(Code::kBeatenDeny, deny.span,
                  sformat("the allow at line {} beats this deny, since it {}", allow->span.position().line,
                          its_level < level ? "names a more specific operation" : "comes later"),
                  "put the deny last, and name the same operations in it");
    }
  }

  Draft& draft_;
  /// Whether dshc wrote the profile. It then gets no notes on denying more than a policy can say, which every
  /// such profile does.
  bool is_own_;
  std::vector<Rule> rules_;
  /// What the rules with filters deny reading.
  Clauses denied_reads_;
  bool is_fragment_ = false;
  /// The parameters that the profile asks for, by their names in the policy, and those that are switches.
  std::set<std::string> parameters_;
  std::set<std::string> switches_;
};

}  // namespace
}  // namespace dshc::sbpl

void dshc::import::read_sbpl(Draft& draft) { sbpl::Translator(draft).run(); }
