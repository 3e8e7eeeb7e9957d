// Every code that dshc can report. docs/checks.md is generated from this.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// How well a target enforces a rule, from best to worst.
enum class Verdict { kExact, kStricter, kAtLaunch, kPartial, kWider };
std::string_view name_of(Verdict verdict);
std::string_view name_of(Severity severity);

struct Code {
  enum class Family { kReading, kCheck, kTarget, kGap };

  std::string_view name;
  Family family;
  Severity severity;
  std::string_view summary;
  std::string_view explanation;
  /// Statements that raise the code, and the same put right; see example(). Empty if only a machine's
  /// files or the file's bytes can raise it.
  std::string_view wrong{};
  std::string_view corrected{};
  /// The axis whose items `accept ... for` takes.
  Axis items = Axis::kRead;
  Verdict verdict = Verdict::kExact;
  /// The targets that can raise it, separated by spaces.
  std::string_view targets{};

  [[nodiscard]] bool is_acceptable() const { return family == Family::kGap || severity != Severity::kError; }
  [[nodiscard]] bool arises_on(std::string_view target) const;
};

std::span<const Code> catalogue();
const Code* find_code(std::string_view name);
/// For codes that the program itself spells; throws if the catalogue lacks one.
const Code& code_named(std::string_view name);
std::vector<std::string> acceptable_codes();

/// A whole policy around an example's statements. One that starts with `use` or `dsh` is whole already.
std::string example(std::string_view statements);

}  // namespace dshc
