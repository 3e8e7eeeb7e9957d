// The data model of a resolved policy, in which the files have been merged, named sets expanded, and every
// name looked up. Parameters have no values yet. BoundPolicy gives them values for one system, and
// EffectivePolicy then works out what one mode allows.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/items/path_pattern.hpp"
#include "compiler/items/web_origin.hpp"
#include "compiler/policy/credential_pattern.hpp"
#include "compiler/policy/imported.hpp"
#include "compiler/policy/literal_credentials.hpp"
#include "compiler/policy/target_id.hpp"
#include "compiler/sets/set.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// A kind of access that rules govern. docs/language.md describes each axis.
enum class Axis { kRead, kWrite, kExec, kSocket, kConnect, kListen, kEnv, kService };
inline constexpr std::array kAxes{Axis::kRead,    Axis::kWrite,  Axis::kExec, Axis::kSocket,
                                  Axis::kConnect, Axis::kListen, Axis::kEnv,  Axis::kService};
/// The axes that govern ordinary files.
inline constexpr std::array kFileAxes{Axis::kRead, Axis::kWrite, Axis::kExec};
/// The axes whose items are paths: the file axes, and `socket`.
inline constexpr std::array kPathAxes{Axis::kRead, Axis::kWrite, Axis::kExec, Axis::kSocket};

/// The kind of thing that the items of an axis name.
enum class Domain { kPath, kEndpoint, kVariable, kService };
Domain domain_of(Axis axis);

const std::vector<std::string>& axis_names();

const std::string& name_of(Axis axis);
/// Looks an axis up by its name, ignoring case.
std::optional<Axis> find_axis(std::string_view name);

/// The systems and modes in which a statement holds.
struct Scope {
  Systems systems = kAllSystems;
  /// Indexes into Policy::modes, or nullopt if the statement holds in every mode.
  std::optional<std::set<std::size_t>> modes{};

  [[nodiscard]] bool has(Os os) const { return (systems & only(os)).any(); }
  [[nodiscard]] bool has(Os os, std::size_t mode) const {
    return has(os) && (!modes || modes->contains(mode));
  }
  [[nodiscard]] Scope operator&(const Scope& other) const;
  /// Whether both hold on some system in some mode.
  [[nodiscard]] bool overlaps(const Scope& other) const;
};

/// One item of a statement, after named sets have been replaced by their members.
struct Item {
  /// kPatterns is a quoted string. kAny and kSecrets are the keywords `any` and `secrets`.
  enum class Kind { kPatterns, kAny, kSecrets };
  Kind kind = Kind::kPatterns;
  /// `span` is where the item is written, and `mention` is where the statement refers to it. They differ for
  /// a member of a named set: `span` is then in the set's declaration, and `mention` is the set's name
  /// in the statement.
  Span span;
  Span mention;
  Scope scope;
  /// For a path item, one pattern for each alternative of its braces; otherwise null. All uses of the item
  /// share the list.
  std::shared_ptr<const std::vector<PathPattern>> paths{};
  /// For an endpoint or name item, the subjects that it covers. These do not depend on any parameter, so they
  /// can be computed before the policy is bound.
  Set subjects{};
};

/// A list of items and a list of exceptions on one axis. This represents an `allow` or `deny` rule, and also
/// the other statements that take items, such as `assert`, `secret` and `expose`.
struct Rule {
  Span span;
  Scope scope;
  Axis axis = Axis::kRead;
  bool allows = false;
  std::vector<Item> items{};
  std::vector<Item> excepts{};
};

/// One part of a string that may refer to parameters, such as the value of a `setenv`. `text` is literal text
/// or, if `is_parameter` is set, the name of a parameter.
struct TextPart {
  std::string text;
  bool is_parameter = false;
  bool operator==(const TextPart&) const = default;
};
using Text = std::vector<TextPart>;

struct Parameter {
  /// The `param` statement. For a built-in parameter such as HOME, the span's `source` is null.
  Span span;
  bool from_env = false;
  /// Whether the parameter is used at the start of a path. Always true of a built-in parameter.
  bool in_path = false;
  /// Whether the parameter is used inside a Text.
  bool in_text = false;
  /// The default value, if there is one. It is parsed as a path if `in_path` is set, and as text if
  /// `in_text` is set.
  std::optional<PathPattern> default_path{};
  std::optional<Text> default_text{};

  [[nodiscard]] bool is_built_in() const { return span.source == nullptr; }
};

struct Mode {
  std::string name;
  Span span;
  bool unconfined = false;
};

/// A change of mode that a person may approve. `from` and `to` are indexes into Policy::modes.
struct Escalation {
  Span span;
  std::size_t from;
  std::size_t to;
};

struct Setenv {
  Span span;
  Scope scope;
  std::string variable;
  Text value;
};

/// A `credential` statement: a key that the proxy adds to requests, and that the command never sees.
struct Credential {
  std::string variable;
  /// The items after `for`, with the statement's span and scope, and the origin that each of them names.
  Rule endpoints;
  std::vector<WebOrigin> origins;
  /// Where the key is kept, as `secret` statements that no `expose` lifts: the variable, and the file after
  /// `from` if there is one. The file is a secret in every mode.
  Rule secret_variable;
  std::optional<Rule> secret_file{};
};

struct SecretValue {
  Span span;
  CredentialPattern pattern;
};

/// An `accept` statement.
struct Acceptance {
  Code code;
  /// The targets after `on`. A statement without `on` has none, and holds for every target.
  TargetIds targets;
  /// Whether the statement has no `for`, and so accepts the finding wherever it arises. Otherwise it accepts
  /// the finding only within the items of `rule`.
  bool unlimited = false;
  Rule rule;
  std::string reason;

  [[nodiscard]] bool holds_on(TargetId target) const {
    return targets.empty() || std::ranges::count(targets, target) != 0;
  }
};

struct Policy;
/// A `ceiling` statement or a ceiling in dshc.yaml, and the policy that it names.
struct Ceiling {
  Span span;
  std::shared_ptr<const Policy> policy;
};

struct Policy {
  /// The user's source files, with the policy's main file first. Every span in the policy points into one of
  /// these files or into the standard library.
  std::vector<std::shared_ptr<const Source>> files;
  /// The absolute paths of those `files` that are on disk. A file is listed by its real path, and also by the
  /// path that it was named by if that differs.
  std::vector<std::string> paths;
  /// The real path of the policy's own file, if it is on disk.
  std::string identity;
  /// For each used file, the `use` that first brought it in.
  std::map<const Source*, Span> used_at;
  /// Those `files` that were found in the module path, or that such a file uses. Their directory may differ
  /// from machine to machine.
  std::set<const Source*> installed;
  /// The dshc.yaml files that give the policy a ceiling or a module path. They are in `paths` too.
  std::vector<std::shared_ptr<const Source>> project_files;

  Systems systems = kAllSystems;
  Span systems_span;
  std::map<std::string, Parameter> parameters;
  /// Never empty.
  std::vector<Mode> modes;
  std::size_t default_mode = 0;
  Span default_mode_span;
  std::vector<Escalation> escalations;
  /// The place of an `approval never` statement, or nullopt if no file has one.
  std::optional<Span> approval_never;
  /// The ceilings that any of the policy's files names, and the ceilings of those ceilings.
  std::vector<Ceiling> ceilings;

  /// The `allow` and `deny` rules. A statement that names several axes gives one rule for each axis, and
  /// those rules have the same span.
  std::vector<Rule> rules;
  std::vector<Rule> assertions;
  /// The `secret` and `expose` statements. Their axis is `read` for paths, and otherwise `env` or `service`.
  std::vector<Rule> secrets;
  std::vector<Rule> exposes;
  std::vector<Rule> creates;
  /// The `setenv` statements, except those that another file overrides.
  std::vector<Setenv> setenvs;
  std::vector<Credential> credentials;
  std::vector<Acceptance> acceptances;
  std::vector<SecretValue> secret_values;
  /// The text after `because` of each `expose` statement and unconfined mode, by the statement's span.
  std::map<Span, std::string> reasons;

  /// The standard library's sets `personal` and `host-code`, for the checks that warn when the first can be
  /// read or the second written.
  Rule personal;
  Rule host_code;
  /// A built-in rule that denies writing the `.git` pointer file. It applies only in a linked Git worktree.
  Rule worktree_pointer;
  /// `dshc run` adds terms that deny writing the policy's own files (`paths`). Every term must belong to a
  /// rule, and those terms belong to this built-in rule.
  Rule own_files;
  /// Built-in `secret` rules for all `.env` files, including those in `node_modules` and `site-packages`,
  /// which the standard secrets leave out. They apply only if relies_on_secret_dependencies() is true.
  std::vector<Rule> secrets_of_dependencies;

  /// The named sets that nothing refers to, each with the span of its declaration.
  std::map<std::string, Span> unused_sets;
  /// The places in the policy's files where a `secret value` pattern matches.
  LiteralCredentials literal_credentials;
  std::optional<Imported> imported;

  [[nodiscard]] const Source& source() const { return *files.front(); }
  /// An empty span at the start of the policy's main file, for findings about the policy as a whole.
  [[nodiscard]] Span start() const { return {&source(), 0, 0}; }
  /// Imported::lower_bound if this policy was imported and has one, and otherwise this policy.
  [[nodiscard]] const Policy& lower_bound() const {
    return imported && imported->lower_bound ? *imported->lower_bound : *this;
  }
  /// The policy to ask about `axis`. See Imported::writing.
  [[nodiscard]] const Policy& for_axis(Axis axis) const {
    return axis == Axis::kWrite && imported && imported->writing ? *imported->writing : *this;
  }
  [[nodiscard]] bool holds_on(Os os) const { return (systems & only(os)).any(); }
  /// Returns the chain of `use` statements through which the file of `span` was included, starting with the
  /// statement that names that file.
  [[nodiscard]] std::vector<Span> use_chain(const Span& span) const;
  /// Whether an `assert deny`, or a ceiling's deny, may cover `.env` files in `node_modules` or
  /// `site-packages`. The standard secrets leave those out, so it could not be proved without
  /// `secrets_of_dependencies`.
  [[nodiscard]] bool relies_on_secret_dependencies() const;
  /// The caller's variables whose values `text` includes through `from env` parameters, directly or by way of
  /// other parameters' defaults.
  [[nodiscard]] std::vector<std::string> variables_in(const Text& text) const;
  /// This policy, and then each of its ceilings.
  [[nodiscard]] std::vector<const Policy*> with_ceilings() const;
  [[nodiscard]] std::vector<std::string> mode_names() const;
  [[nodiscard]] std::optional<std::size_t> find_mode(std::string_view name) const;
  /// Returns the index of the mode called `name`, or of the default mode if there is no such mode.
  [[nodiscard]] std::size_t mode_or_default(std::string_view name) const {
    return find_mode(name).value_or(default_mode);
  }
};

}  // namespace dshc
