// Findings for code hosts, which show them beside a pull request's lines.
#pragma once

#include "compiler/policy/catalogue.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

/// A log of SARIF 2.1.0.
class Sarif {
 public:
  /// `os` is the system whose paths name the files.
  explicit Sarif(Os os) : os_(os) {}

  void add(const Policy& policy, const Diagnostic& diagnostic);
  /// The whole log. `failures` say why some files could not be checked, and any of them marks the run as
  /// unsuccessful.
  [[nodiscard]] std::string document(const std::vector<std::string>& failures) const;

 private:
  Os os_;
  std::vector<const CodeInfo*> rules_;
  std::vector<Json> results_;
};

/// A line of output that GitHub Actions turns into an annotation.
std::string render_github(Os os, const Policy& policy, const Diagnostic& diagnostic);
std::string render_github(const Failure& failure);

}  // namespace dshc::cli
