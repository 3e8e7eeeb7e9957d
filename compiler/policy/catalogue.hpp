// What each code means: its name, severity and manual entry. docs/checks.md is generated from this.
#pragma once

#include <span>

#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// How well a target enforces a rule, from best to worst.
enum class Verdict { kExact, kStricter, kAtLaunch, kPartial, kWider };

std::string_view name_of(Verdict verdict);
std::string_view name_of(Severity severity);

/// The stage that reports a code: reading a policy, checking it, a target that refuses it outright, or a
/// target that enforces it only with a gap.
enum class Family { kReading, kCheck, kTarget, kGap };

struct CodeInfo {
  Code code;
  std::string_view name;
  Family family;
  Severity severity;
  std::string_view summary;
  std::string_view explanation;
  /// Statements that raise the code, and the same statements put right; see example(). Both are empty if
  /// only a machine's files or the bytes of the policy's file can raise the code.
  std::string_view wrong{};
  std::string_view corrected{};
  /// The axis whose items `accept CODE for ...` takes.
  Axis items = Axis::kRead;
  /// Meaningful for a gap only.
  Verdict verdict = Verdict::kExact;
  /// The targets that can raise a gap or a refusal. The examples are written for the first.
  TargetIds targets{};

  /// Whether `accept` may name the code: any gap or warning, but no error of the policy.
  [[nodiscard]] bool is_acceptable() const { return family == Family::kGap || severity != Severity::kError; }
  [[nodiscard]] bool arises_on(TargetId target) const;
};

std::span<const CodeInfo> catalogue();
const CodeInfo& info_of(Code code);
inline std::string_view name_of(Code code) { return info_of(code).name; }
std::optional<Code> find_code(std::string_view name);
std::vector<std::string> acceptable_codes();

/// A whole policy around an example's statements. Statements that start with `use` or `dsh` are a whole
/// policy already.
std::string example(std::string_view statements);

}  // namespace dshc
