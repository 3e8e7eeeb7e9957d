// Translates a hand-written Seatbelt profile into a policy.
//
// Each axis corresponds to one Seatbelt operation, or three for `write`. The operation's rules are taken in
// the order in which the kernel tries them, and each allow contributes what it matches minus what the denies
// before it match. The resulting policy therefore consists of allow rules with exceptions, and has
// no deny rules.
#include "compiler/import/paths.hpp"
#include "compiler/import/sbpl/clauses.hpp"
#include "compiler/import/sbpl/globs.hpp"
#include "compiler/import/sbpl/profile.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::sbpl {
namespace {

using import::Draft;

/// The policy parameter for a profile's parameter `name`. The names that launchers commonly use for the home
/// directory, the workspace and the temporary directory map to dshc's built-in parameters. Any other name is
/// turned into a valid parameter name.
std::string parameter_for(const std::string& name) {
  const std::map<std::string, std::string> usual{
      {"HOME_DIR", "HOME"},      {"_HOME", "HOME"},           {"USER_HOME", "HOME"},
      {"USER_HOME_DIR", "HOME"}, {"TARGET_DIR", "WORKSPACE"}, {"PROJECT_DIR", "WORKSPACE"},
      {"PROJECT", "WORKSPACE"},  {"WORKDIR", "WORKSPACE"},    {"WORK_DIR", "WORKSPACE"},
      {"CWD", "WORKSPACE"},      {"PWD", "WORKSPACE"},        {"TMP_DIR", "TMPDIR"},
      {"TEMP_DIR", "TMPDIR"}};
  std::string upper = upper_case(name);
  if (usual.contains(upper)) return usual.at(upper);
  std::ranges::replace_if(
      upper, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return is_parameter_name(upper) ? upper : "P" + upper;
}

/// Guesses from its last component whether `pattern` names a file rather than a directory. A policy's item
/// also covers everything beneath its path, so an exact match normally needs an exception for the path's
/// children. A file has no children, so for a file the exception is left out.
bool is_named_like_a_file(const Pattern& pattern) {
  const std::string name =
      pattern.is_literal() ? std::string(name_of(pattern.base())) : pattern.tail().back().spelling();
  const bool directory = name.ends_with(".d") || name.ends_with(".app") || name.ends_with(".framework") ||
                         name.starts_with("com.");
  return (name.find('.', 1) != std::string::npos && !directory) || name.starts_with(".env") ||
         name.starts_with("id_") || name.ends_with("rc") || name.ends_with("credentials") ||
         name.ends_with("history") || (pattern.base().starts_with("/dev/") && name != "fd");
}

class Translator {
 public:
  explicit Translator(Draft& draft) : draft_(draft) {}

  void run() {
    std::set<std::string> declared{"HOME", "WORKSPACE", "TMPDIR", "GIT_DIR"};
    const auto value_of = [&](const std::string& name, const Span& span) {
      const std::string parameter = parameter_for(name);
      if (parameter != name)
        draft_.omit(span,
                    sformat("the name `{}`, which is taken to mean `${}`", abbreviated(name), parameter));
      if (declared.insert(parameter).second) draft_.statement("param " + parameter, span);
      return import::placeholder_for(parameter);
    };
    rules_ = read_hand_written(draft_.original(), value_of, imports_);
    for (const Span& span : imports_) draft_.omit(span, "what this profile of Apple's allows");

    const Clauses read = allowed("file-read-data", Domain::kPath);
    Clauses write;
    for (const char* operation : {"file-write-data", "file-write-create", "file-write-unlink"}) {
      const Clauses part = allowed(operation, Domain::kPath);
      if (!write.empty() &&
          !(is_subset(set_of(part), set_of(write)) && is_subset(set_of(write), set_of(part))))
        draft_.omit({}, "the difference between changing, creating and deleting; `write` is any of them");
      write.insert(write.end(), part.begin(), part.end());
    }
    write = simplified(write);
    // In a policy, allowing `write` also allows `read`, so only the paths that the profile lets be both
    // written and read become writable.
    const Clauses both = simplified(intersection(write, read));
    for (const Clause& clause : write) {
      if (is_subset(set_of({clause}), set_of(both))) continue;
      draft_.warn(
          Code::kWriteOnly, clause.head.entry.span,
          sformat("in `{}` the profile lets files be written that cannot be read, which a policy cannot say",
                  clause.head.entry.text == "any" ? "/" : clause.head.entry.text),
          "deny `file-write*` wherever reading is denied");
    }
    note_other_denies();
    if (imports_.empty() && !set_of(read).contains("/"))
      draft_.warn(Code::kRootUnreadable, {}, "`/` cannot be read, so every program aborts before it starts",
                  "add (allow file-read* (literal \"/\"))");

    draft_.section();
    emit("read", read);
    emit("write", both);
    emit("exec", allowed("process-exec*", Domain::kPath));
    emit("socket", allowed("network-outbound", Domain::kPath));
    draft_.section();
    emit("connect", allowed("network-outbound", Domain::kEndpoint));
    emit("listen", allowed("network-inbound", Domain::kEndpoint));
    emit("service", allowed("mach-lookup", Domain::kService));
    draft_.section("A profile cannot filter variables.");
    draft_.rule("allow env", {{"any"}});
  }

 private:
  /// Notes, as not carried over, each deny that names an operation on which no axis depends.
  void note_other_denies() {
    const auto has_axis = [](const Operation* operation) {
      return std::ranges::any_of(
          std::array{"default", "file-read-data", "file-write-data", "file-write-create", "file-write-unlink",
                     "process-exec*", "network-outbound", "network-inbound", "mach-lookup"},
          [&](const char* name) {
            const Operation* step = find_operation(name);
            while (step != nullptr && step != operation) step = find_operation(step->parent);
            return step != nullptr;
          });
    };
    for (const Rule& rule : rules_) {
      if (!rule.allows && !std::ranges::all_of(rule.operations, has_axis))
        draft_.omit(rule.span, "this deny, of an operation that no axis of a policy has");
    }
  }

  /// Writes an allow rule on `axis` for each clause.
  void emit(const std::string& axis, const Clauses& clauses) {
    for (const Clause& clause : clauses) {
      import::Entries excepts;
      for (const Atom& except : clause.excepts) excepts.push_back(except.entry);
      draft_.rule("allow " + axis, {clause.head.entry}, excepts);
    }
  }

  /// Every subject of the current domain.
  [[nodiscard]] Clauses everything(const Span& span) const {
    if (domain_ == Domain::kPath) return {{path_atom(import::pattern_of("/"), span)}};
    return {{{{"any", span}, domain_ == Domain::kEndpoint ? any_endpoint() : name_set("*"), false}}};
  }

  static Set name_set(const std::string& glob) {
    return Set(Pattern("", {parse_name_pattern(glob).front()}, Reach::kExact));
  }

  /// The rules for the operation `name`, in the order in which the kernel tries them: its own rules first,
  /// then those of each more general operation, ending with `default`. For each operation the rules with
  /// filters come first, latest first, followed by the last rule without filters. Each rule is paired with
  /// its level, which is the number of steps from `name` to the operation that the rule names.
  [[nodiscard]] std::vector<std::pair<const Rule*, std::size_t>> ranked(const char* name) const {
    std::vector<std::pair<const Rule*, std::size_t>> order;
    std::size_t level = 0;
    for (const Operation* operation = find_operation(name); operation != nullptr;
         operation = find_operation(operation->parent), ++level) {
      const Rule* fallback = nullptr;
      for (auto rule = rules_.rbegin(); rule != rules_.rend(); ++rule) {
        if (std::ranges::count(rule->operations, operation) == 0) continue;
        if (!rule->filters.empty()) order.emplace_back(&*rule, level);
        if (rule->filters.empty() && fallback == nullptr) fallback = &*rule;
      }
      if (fallback != nullptr) order.emplace_back(fallback, level);
    }
    return order;
  }

  /// The subjects of `domain` for which the profile allows `operation`.
  Clauses allowed(const char* operation, Domain domain) {
    domain_ = domain;
    outbound_ = operation == std::string_view("network-outbound");
    Clauses denied;
    std::vector<std::tuple<const Rule*, std::size_t, Clauses>> granted;
    // Set once a rule without filters has matched everything. The denies after that are examined only to warn
    // that they have no effect.
    bool decided = false;
    for (const auto& [rule, level] : ranked(operation)) {
      if (decided && (rule->allows || rule->filters.empty())) continue;
      const Clauses matched = rule->filters.empty() ? everything(rule->span) : any_of(rule->filters);
      if (rule->allows) granted.emplace_back(rule, level, difference(matched, denied));
      if (!rule->allows && !rule->filters.empty()) warn_if_beaten(*rule, level, set_of(matched), granted);
      if (!rule->allows) denied.insert(denied.end(), matched.begin(), matched.end());
      decided |= rule->filters.empty();
    }
    Clauses all;
    for (auto each = granted.rbegin(); each != granted.rend(); ++each)
      all.insert(all.end(), std::get<Clauses>(*each).begin(), std::get<Clauses>(*each).end());
    return simplified(all);
  }

  /// Warns if an allow in `granted`, all of which take precedence over `deny`, overrides it in a way that the
  /// author probably did not intend. `subjects` is what the deny matches.
  void warn_if_beaten(const Rule& deny, std::size_t level, const Set& subjects,
                      const std::vector<std::tuple<const Rule*, std::size_t, Clauses>>& granted) {
    for (const auto& [allow, its_level, clauses] : granted) {
      const Set beating = set_of(clauses);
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

  Clauses any_of(const std::vector<Filter>& filters) {
    Clauses all;
    for (const Filter& filter : filters) std::ranges::move(matched_by(filter), std::back_inserter(all));
    return all;
  }

  /// The subjects of the current domain that `filter` matches.
  Clauses matched_by(const Filter& filter) {
    const std::string& name = filter.name;
    if (name == "require-any") return any_of(filter.filters);
    if (name == "require-not") return difference(everything(filter.span), any_of(filter.filters));
    if (name == "require-all") {
      Clauses all = everything(filter.span);
      for (const Filter& inner : filter.filters) {
        if (inner.name != "require-not") all = intersection(all, matched_by(inner));
      }
      for (const Filter& inner : filter.filters) {
        if (inner.name == "require-not") all = difference(all, any_of(inner.filters));
      }
      return all;
    }
    try {
      if (name == "local" || name == "remote") return endpoints(filter);
      if (name == "literal" || name == "subpath" || name == "prefix" || name == "regex")
        return domain_ == Domain::kPath ? paths(filter) : Clauses{};
      if (name.starts_with("global-name")) return services(filter);
    } catch (const BadItem& bad) {
      Draft::refuse(filter.span, bad.message());
    }
    if (name == "vnode-type" && filter.arguments.front() == "REGULAR-FILE") return everything(filter.span);
    if (name == "vnode-type" && filter.arguments.front() == "CHARACTER-DEVICE")
      return {{path_atom(import::pattern_of("/dev"), filter.span)}};
    constexpr std::array kOfOtherThings{
        "vnode-type",        "extension",    "path-ancestors",   "local-name",
        "local-name-prefix", "control-name", "xpc-service-name", "xpc-service-name-prefix"};
    if (std::ranges::count(kOfOtherThings, name) == 0)
      Draft::refuse(filter.span, sformat("the filter `{}` is not understood", abbreviated(name)));
    draft_.omit(filter.span, "this filter, which matches no regular file, host or global service");
    return {};
  }

  /// Translates a `local` or `remote` filter, which matches either Unix sockets or IP endpoints.
  Clauses endpoints(const Filter& filter) {
    const std::string& kind = filter.arguments.front();
    if (kind.starts_with("unix"))
      return domain_ != Domain::kPath ? Clauses{}
             : filter.filters.empty() ? everything(filter.span)
                                      : any_of(filter.filters);
    if (domain_ != Domain::kEndpoint) return {};
    if (kind != "ip" && kind != "tcp" && kind != "udp")
      Draft::refuse(filter.span, sformat("the protocol `{}` is not understood", abbreviated(kind)));
    const bool wrong_end = (filter.name == "remote") != outbound_;
    const std::string address = filter.arguments.size() == 1 || wrong_end ? "*:*" : filter.arguments.back();
    if (wrong_end && outbound_ && filter.arguments.size() > 1 && filter.arguments.back() != "*:*")
      draft_.warn(Code::kIgnoredRule, filter.span,
                  "a filter on the local end admits every outgoing connection",
                  "write `remote` for outgoing traffic, in a rule of its own");
    if (kind == "ip" && address == "*:*") return everything(filter.span);
    Clauses all;
    for (const std::string scheme : {"tcp", "udp"}) {
      // Seatbelt cannot restrict a listener to the loopback interface, so for incoming traffic only the
      // port is kept.
      const std::string text =
          (scheme == "udp" ? "udp://" : "") + (outbound_ ? address : "*" + address.substr(address.find(':')));
      if (kind == "ip" || kind == scheme) all.push_back({{{text, filter.span}, parse_endpoint(text), false}});
    }
    return all;
  }

  static std::vector<std::string> globs(const Filter& filter, const std::string& regex, bool names) {
    auto found = globs_of(regex, names);
    if (!found) Draft::refuse(filter.span, "no glob says what this regular expression does");
    return *found;
  }

  /// Translates a `global-name`, `global-name-prefix` or `global-name-regex` filter.
  [[nodiscard]] Clauses services(const Filter& filter) const {
    Clauses all;
    for (const std::string& argument :
         domain_ == Domain::kService ? filter.arguments : std::vector<std::string>{}) {
      const std::string literal =
          Segment::literal(argument).spelling() + (filter.name.ends_with("-prefix") ? "*" : "");
      for (const std::string& glob :
           filter.name.ends_with("-regex") ? globs(filter, argument, true) : std::vector{literal})
        all.push_back({{{glob == "any" ? "[a]ny" : glob, filter.span}, name_set(glob), false}});
    }
    return all;
  }

  /// Translates a `literal`, `subpath`, `prefix` or `regex` filter. As in globs_of(), a final newline marks a
  /// glob that does not cover what lies beneath its matches.
  Clauses paths(const Filter& filter) {
    Clauses all;
    for (const std::string& argument : filter.arguments) {
      if (argument.size() > limits::kPatternBytes)
        throw Invalid{filter.span,
                      sformat("this is longer than the limit of {} bytes", limits::kPatternBytes)};
      std::vector<std::string> spellings;
      for (const std::string& part : split(argument, '/'))
        spellings.push_back(Segment::literal(part).spelling());
      const std::string literal = join(spellings, "/") + (filter.name == "prefix"    ? "*"
                                                          : filter.name == "literal" ? "\n"
                                                                                     : "");
      for (std::string glob :
           filter.name == "regex" ? globs(filter, argument, false) : std::vector{literal}) {
        const bool exact = glob.ends_with('\n');
        if (exact) glob.pop_back();
        // On macOS, /tmp, /var and /etc are links into /private, so no real path lies beneath them.
        const bool through_link = std::ranges::any_of(
            std::array{"/tmp/", "/var/", "/etc/"},
            [&](const char* link) { return (glob + (exact ? "" : "/")).starts_with(link); });
        if (!glob.starts_with('/') || through_link) {
          draft_.warn(
              Code::kIgnoredRule, filter.span,
              "Seatbelt matches real, absolute paths, and expands neither `~` nor a variable, so this "
              "matches nothing",
              through_link ? "start it with `/private`" : "write the whole path, or use `(param ...)`");
          continue;
        }
        if (glob == "/tmp" || glob == "/var" || glob == "/etc") continue;
        const Pattern pattern = import::pattern_of(with_parameter(glob, filter.span));
        Clause& clause = all.emplace_back(Clause{path_atom(pattern, filter.span)});
        if (!exact || is_named_like_a_file(pattern)) continue;
        Segments children = pattern.tail();
        children.push_back(Segment::glob({Piece::star()}));
        clause.excepts.push_back(path_atom(Pattern(pattern.base(), children, Reach::kBeneath), filter.span));
      }
    }
    return all;
  }

  /// Replaces a parameter's placeholder directory at the start of `glob` with `$NAME`. Refuses a placeholder
  /// anywhere else, because in a policy a parameter can only start a path.
  static std::string with_parameter(const std::string& glob, const Span& span) {
    const std::string mark = import::placeholder_for("");
    const std::size_t at = glob.rfind(mark);
    if (at == std::string::npos) return glob;
    const std::string name = glob.substr(mark.size(), glob.find('/', 1) - mark.size());
    if (at != 0 || !is_parameter_name(name))
      Draft::refuse(span, "a parameter stands for less than the start of this path");
    return "$" + glob.substr(mark.size());
  }

  Draft& draft_;
  std::vector<Rule> rules_;
  std::vector<Span> imports_;
  /// The domain and direction of the operation that allowed() is translating.
  Domain domain_ = Domain::kPath;
  bool outbound_ = false;
};

}  // namespace
}  // namespace dshc::sbpl

void dshc::import::read_sbpl(Draft& draft) { sbpl::Translator(draft).run(); }
