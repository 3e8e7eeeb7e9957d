// Findings for code hosts, which show them beside a pull request's lines.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/policy/catalogue.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

/// A log of SARIF 2.1.0.
class Sarif {
 public:
  explicit Sarif(const Host& host) : host_(host) {}

  void add(const Policy& policy, const Diagnostic& diagnostic);
  /// The whole log. `failures` say why some files could not be checked, and any of them marks the run as
  /// unsuccessful.
  [[nodiscard]] std::string document(const std::vector<std::string>& failures) const;

 private:
  const Host& host_;
  std::vector<const CodeInfo*> rules_;
  std::multimap<Severity, Json, std::greater<>> results_;
  /// How many results have each fingerprint so far.
  std::map<std::string, std::size_t> occurrences_;
};

/// A line of output that GitHub Actions turns into an annotation.
std::string render_github(const Host& host, const Policy& policy, const Diagnostic& diagnostic);
std::string render_github(const Failure& failure);

}  // namespace dshc::cli
