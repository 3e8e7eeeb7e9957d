// What dshc has to say about a policy, as data. Renderers live in cli/.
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

struct Related {
  Span span;
  std::string message;
};

/// Replacing `span` with `text` does what the help says.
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
  std::optional<std::string> witness{};
  std::vector<Related> related{};
  std::optional<Fix> fix{};
};

using Diagnostics = std::vector<Diagnostic>;

inline bool reaches(const Diagnostics& diagnostics, Severity severity) {
  return std::ranges::any_of(diagnostics, [&](const Diagnostic& d) { return d.severity >= severity; });
}

}  // namespace dshc
