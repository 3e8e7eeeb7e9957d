// Reads and parses all the files of a policy, by following its `use` statements.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "compiler/resolve/load.hpp"
#include "grammar/syntax/syntax.hpp"

namespace dshc {

/// Thrown to stop resolving a policy that has passed a limit or has too many errors. The diagnostic that says
/// why has already been reported.
struct ResolutionAborted : Error {
  ResolutionAborted() : Error("the rest of the policy was not resolved") {}
};

/// How much has been read for a policy and its ceilings together, for comparison with the limits.
struct InputSize {
  std::size_t bytes = 0;
  /// The number of statements, items and names.
  std::size_t words = 0;
};

/// One parsed file of a policy, or one module of the standard library.
struct Unit {
  std::shared_ptr<const Source> source;
  std::shared_ptr<const std::vector<syntax::Statement>> statements;
  /// See Input::identity. The identity of a standard module is its name.
  std::string identity;
  /// The files that this one uses, directly or not.
  std::set<const Source*> uses{};
};

/// All the parsed files of one policy. Its ceilings are separate policies, each with its own Units.
class Units {
 public:
  /// Loads `input`, `std/secrets` and every file that they use, and records the files in `policy`. Once
  /// `input_size` passes a limit, this reports an error and opens no more files.
  Units(const Input& input, const Host* host, const ModulePath& module_path, Policy& policy,
        InputSize& input_size, Diagnostics& diagnostics);

  /// The top-level statements of all the files. A used file's statements follow the first `use`
  /// that names it.
  [[nodiscard]] const std::vector<const syntax::Statement*>& statements() const { return statements_; }
  /// Whether the file of `a` uses the file of `b`, directly or not, and so overrides that file's settings.
  [[nodiscard]] bool overrides(const Span& a, const Span& b) const;
  /// Says whether the caller has already loaded the file with this identity.
  using Known = std::function<bool(const std::string& identity)>;
  /// Reads the file or module that a `use` or `ceiling` names, or reports why it cannot and returns nullopt.
  /// A file that is already `known` is not read again, and is returned without its bytes.
  [[nodiscard]] std::optional<Input> open(const syntax::Word& path, const Known& known) const;

 private:
  [[nodiscard]] bool is_past_limits() const;
  /// Whether further errors are dropped, because there are too many or the policy is too large. After too
  /// many errors, files are still read, because their `secret value` patterns decide what to redact
  /// in the errors.
  [[nodiscard]] bool suppresses_errors() const;
  void report(Diagnostic error) const;
  void count(const Unit& unit, std::size_t bytes);
  /// The files that `path` could mean, each once: beside the file `from`, and in the module path.
  [[nodiscard]] std::vector<std::string> candidates(const Unit& from, const std::string& path) const;
  /// `is_installed` is as for Policy::installed.
  const Unit& load(const Input& input, bool is_installed = false);
  void use(Unit& user, const syntax::Statement& statement);

  /// Null if only modules of the standard library can be opened.
  const Host* host_;
  const ModulePath& module_path_;
  Policy& policy_;
  InputSize& input_size_;
  Diagnostics& diagnostics_;
  std::map<const Source*, Unit> units_;
  std::map<std::string, const Unit*> by_identity_;
  /// The files whose `use` statements are being followed, outermost first, for detecting cycles.
  std::vector<const Unit*> loading_;
  std::vector<const syntax::Statement*> statements_;
};

}  // namespace dshc
