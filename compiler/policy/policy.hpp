// A resolved policy: its files joined, sets expanded and every word looked up. Parameters have no values
// yet; BoundPolicy and EffectivePolicy give it those.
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
#include "compiler/policy/credential_pattern.hpp"
#include "compiler/policy/target_id.hpp"
#include "compiler/sets/set.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

enum class Axis { kRead, kWrite, kExec, kSocket, kConnect, kListen, kEnv, kService };
inline constexpr std::array kAxes{Axis::kRead,    Axis::kWrite,  Axis::kExec, Axis::kSocket,
                                  Axis::kConnect, Axis::kListen, Axis::kEnv,  Axis::kService};
inline constexpr std::array kFileAxes{Axis::kRead, Axis::kWrite, Axis::kExec};
inline constexpr std::array kPathAxes{Axis::kRead, Axis::kWrite, Axis::kExec, Axis::kSocket};

/// What the items of an axis are.
enum class Domain { kPath, kEndpoint, kVariable, kService };
Domain domain_of(Axis axis);

const std::vector<std::string>& axis_names();

const std::string& name_of(Axis axis);
/// Ignores case.
std::optional<Axis> find_axis(std::string_view name);

/// The systems and modes in which a statement holds.
struct Scope {
  Systems systems = kAllSystems;
  /// Indexes into Policy::modes; absent for every mode.
  std::optional<std::set<std::size_t>> modes{};

  [[nodiscard]] bool has(Os os) const { return (systems & only(os)).any(); }
  [[nodiscard]] bool has(Os os, std::size_t mode) const {
    return has(os) && (!modes || modes->contains(mode));
  }
  [[nodiscard]] Scope operator&(const Scope& other) const;
};

struct Item {
  enum class Kind { kPatterns, kAny, kSecrets };
  Kind kind = Kind::kPatterns;
  /// Where the item is written, and where the statement mentions it: these differ for a set's member.
  Span span;
  Span mention;
  Scope scope;
  /// A path item's alternatives, shared by all its uses.
  std::shared_ptr<const std::vector<PathPattern>> paths{};
  /// An endpoint's or a name's patterns, which no parameter affects.
  Set subjects{};
};

/// Items less exceptions on one axis: the body of a rule, and of the other statements that take items.
struct Rule {
  Span span;
  Scope scope;
  Axis axis = Axis::kRead;
  bool allows = false;
  std::vector<Item> items{};
  std::vector<Item> excepts{};
};

/// Text with parameters in it.
struct TextPart {
  std::string text;
  bool is_parameter = false;
  bool operator==(const TextPart&) const = default;
};
using Text = std::vector<TextPart>;

struct Parameter {
  /// No source if built in.
  Span span;
  bool from_env = false;
  bool in_path = false;
  bool in_text = false;
  /// The default, read in each way that the parameter is used.
  std::optional<PathPattern> default_path{};
  std::optional<Text> default_text{};
};

struct Mode {
  std::string name;
  Span span;
  bool unconfined = false;
};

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
struct Ceiling {
  Span span;
  std::shared_ptr<const Policy> policy;
};

/// Help in another tool's own terms: where its user denies reading a path, writing a path, and passing a
/// variable. An empty one means that the tool has no say in the matter.
struct Remedies {
  std::string_view read;
  std::string_view write;
  std::string_view variable;
};

/// What is known about a policy that was translated from another tool's file.
struct Imported {
  /// Its traps, and what was not carried over.
  Diagnostics findings;
  /// The home directory that it spells out.
  std::optional<std::string> home;
  Remedies remedies;
};

struct Policy {
  /// The user's files, the policy's own first. Every span points into one, or into the standard library.
  std::vector<std::shared_ptr<const Source>> files;
  /// Where those that are on disk are, as named and as real paths.
  std::vector<std::string> paths;
  /// The real path of the policy's own file, if it is on disk.
  std::string identity;
  /// For each used file, the `use` that first brought it in.
  std::map<const Source*, Span> used_at;

  Systems systems = kAllSystems;
  Span systems_span;
  std::map<std::string, Parameter> parameters;
  /// Never empty.
  std::vector<Mode> modes;
  std::size_t default_mode = 0;
  Span default_mode_span;
  std::vector<Escalation> escalations;
  /// Where `approval never` stands, if anywhere.
  std::optional<Span> approval_never;
  /// Those of every used file, and theirs in turn.
  std::vector<Ceiling> ceilings;

  /// A statement that names several axes is a rule for each, with one span.
  std::vector<Rule> rules;
  std::vector<Rule> assertions;
  /// On the axes `read` (for paths), `env` and `service`.
  std::vector<Rule> secrets;
  std::vector<Rule> exposes;
  std::vector<Rule> creates;
  /// Overridden ones are left out.
  std::vector<Setenv> setenvs;
  std::vector<Acceptance> acceptances;
  std::vector<SecretValue> secret_values;

  /// The standard library's sets, which checks refer to.
  Rule personal;
  Rule host_code;
  /// Holds in a linked worktree only: its `.git` pointer file cannot be written.
  Rule worktree_pointer;
  /// Stands for the deny on `paths` that `run` adds.
  Rule own_files;

  std::map<std::string, Span> unused_sets;
  /// Credential-shaped values in the text of the files.
  std::vector<Span> credentials;
  std::optional<Imported> imported;

  [[nodiscard]] const Source& source() const { return *files.front(); }
  /// The first character of the policy's own file, for findings about the whole.
  [[nodiscard]] Span start() const { return {&source(), 0, 0}; }
  [[nodiscard]] bool holds_on(Os os) const { return (systems & only(os)).any(); }
  /// The `use` statements that brought a span's file in, innermost first.
  [[nodiscard]] std::vector<Span> use_chain(const Span& span) const;
  /// This policy, and then each of its ceilings.
  [[nodiscard]] std::vector<const Policy*> with_ceilings() const;
  [[nodiscard]] std::vector<std::string> mode_names() const;
  [[nodiscard]] std::optional<std::size_t> find_mode(std::string_view name) const;
  /// The mode of that name, else the default one.
  [[nodiscard]] std::size_t mode_or_default(std::string_view name) const {
    return find_mode(name).value_or(default_mode);
  }
};

}  // namespace dshc
