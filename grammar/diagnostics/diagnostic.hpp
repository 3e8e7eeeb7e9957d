// Diagnostics: the errors, warnings and notes that dshc reports about a policy. They are plain data, which
// the code that renders them turns into text, JSON or other formats.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "grammar/diagnostics/code.hpp"
#include "grammar/diagnostics/source.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

enum class Severity { kNote, kWarning, kError };

/// A second place that helps to explain a diagnostic, with a message of its own.
struct Related {
  Span span;
  std::string message;
};

/// An edit that carries out a diagnostic's help: replace `span` with `text`.
struct Fix {
  Span span;
  std::string text;
};

struct Diagnostic {
  Code code;
  Span span;
  std::string message;
  std::string help;
  Severity severity = Severity::kError;
  /// A concrete example of the problem, such as a path that can be read, formatted for display.
  std::optional<std::string> witness{};
  std::vector<Related> related{};
  std::optional<Fix> fix{};
  /// Findings with the same code and the same non-empty topic describe one problem that several rules share,
  /// and are shown as a single finding.
  std::string topic{};
};

using Diagnostics = std::vector<Diagnostic>;

/// Whether any of the diagnostics is at least as severe as `severity`.
inline bool reaches(const Diagnostics& diagnostics, Severity severity) {
  return std::ranges::any_of(diagnostics, [&](const Diagnostic& d) { return d.severity >= severity; });
}

}  // namespace dshc
