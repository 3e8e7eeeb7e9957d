// The catalogue of diagnostic codes, which gives each code's name, severity and entry in the manual.
// docs/checks.md is generated from the catalogue.
#pragma once

#include <span>

#include "compiler/policy/policy.hpp"
#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// How well a target enforces a rule, from best to worst: as written; by also denying something that is
/// allowed; correctly only for the files as they were at launch; with a hole that no policy can close; or
/// only by dropping or loosening the rule.
enum class Verdict { kExact, kStricter, kAtLaunch, kPartial, kWider };

std::string_view name_of(Verdict verdict);
std::string_view name_of(Severity severity);

/// The stage that reports a code: reading a policy, checking it, a target that refuses it outright, or a
/// target that enforces it only with a gap.
enum class Family { kReading, kCheck, kTarget, kGap };

/// The catalogue's entry for one code.
struct CodeInfo {
  Code code;
  std::string_view name;
  Family family;
  Severity severity;
  std::string_view summary;
  std::string_view explanation;
  /// An example for the manual: statements that raise the code, and a corrected version of them. example()
  /// completes either into a policy. Both are empty if only a machine's files or the bytes of the policy's
  /// file can raise the code.
  std::string_view wrong{};
  std::string_view corrected{};
  /// Says what kind of items follow `for` in `accept CODE for ...`: they are parsed as items of this axis.
  Axis items = Axis::kRead;
  /// Meaningful for a gap only.
  Verdict verdict = Verdict::kExact;
  /// For the families kGap and kTarget, the targets that can raise the code. The example is written for the
  /// first of them.
  TargetIds targets{};

  /// Whether `accept` may name the code: any gap or warning, but no error of the policy.
  [[nodiscard]] bool is_acceptable() const { return family == Family::kGap || severity != Severity::kError; }
  [[nodiscard]] bool arises_on(TargetId target) const;
};

/// Every entry, in the order of Code's enumerators.
std::span<const CodeInfo> catalogue();
const CodeInfo& info_of(Code code);
inline std::string_view name_of(Code code) { return info_of(code).name; }
std::optional<Code> find_code(std::string_view name);
/// The names of the codes that an `accept` statement may name.
std::vector<std::string> acceptable_codes();

/// Completes the statements of an example into a policy, by putting a standard preamble before them.
/// Statements that start with `use` or `dsh` are a whole policy already, and get no preamble.
std::string example(std::string_view statements);

}  // namespace dshc
