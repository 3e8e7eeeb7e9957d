// Following `use`: from one input to all the parsed files of a policy.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "compiler/host/host.hpp"
#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// Thrown once a limit or the number of errors makes it pointless to go on. The error is reported.
struct GaveUp : Error {
  GaveUp() : Error("the rest of the policy was not resolved") {}
};

/// How much has been read for a policy and its ceilings.
struct Tally {
  std::size_t bytes = 0;
  std::size_t words = 0;
};

struct Unit {
  std::shared_ptr<const Source> source;
  std::shared_ptr<const std::vector<syntax::Statement>> statements;
  /// See Input::identity; a standard module's is its name.
  std::string identity;
  /// The files that this one uses, directly or not.
  std::set<const Source*> uses{};
};

class Units {
 public:
  /// Loads `input`, `std/secrets` and whatever they use, and records the files in `policy`. Past a limit,
  /// which it reports, it opens no more.
  Units(const Input& input, const Host* host, Policy& policy, Tally& tally, Diagnostics& diagnostics);

  /// The top-level statements of all files, each file's standing where it is first used.
  [[nodiscard]] const std::vector<const syntax::Statement*>& statements() const { return statements_; }
  /// Whether the file of `a` uses the file of `b`, so that what it says counts instead.
  [[nodiscard]] bool overrides(const Span& a, const Span& b) const;
  /// Reads what a `use` or `ceiling` names, or reports why it cannot. A file whose identity is `known` comes
  /// without its bytes.
  using Known = std::function<bool(const std::string& identity)>;
  [[nodiscard]] std::optional<Input> open(const syntax::Word& path, const Known& known) const;

 private:
  [[nodiscard]] bool is_past_limits() const;
  /// Files are still read then, since their `secret value`s decide what the errors may quote.
  [[nodiscard]] bool has_said_enough() const;
  void report(Diagnostic error) const;
  void count(const Unit& unit, std::size_t bytes);
  const Unit& load(const Input& input);
  void use(Unit& user, const syntax::Statement& statement);

  /// Null if only modules of the standard library can be opened.
  const Host* host_;
  Policy& policy_;
  Tally& tally_;
  Diagnostics& diagnostics_;
  std::map<const Source*, Unit> units_;
  std::map<std::string, const Unit*> by_identity_;
  std::vector<const Unit*> loading_;
  std::vector<const syntax::Statement*> statements_;
};

}  // namespace dshc
