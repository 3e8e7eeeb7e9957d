// What dshc has to say about a policy, as data. Renderers live in cli/.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "grammar/diagnostics/source.hpp"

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
  std::string code;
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

/// dshc cannot answer, through no fault of the policy: a bad option, an unreadable file. Exit status 2.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string help = "")
      : std::runtime_error(message), help_(std::move(help)) {}
  [[nodiscard]] const std::string& help() const { return help_; }

 private:
  std::string help_;
};

}  // namespace dshc
