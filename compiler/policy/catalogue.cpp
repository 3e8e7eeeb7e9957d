#include "compiler/policy/catalogue.hpp"

#include <algorithm>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

using Words = std::string_view;

// Each of these functions builds the entry for one family of codes. catalogue() expands every line of the
// lists in grammar/diagnostics/codes/ into a call of one of them.

CodeInfo reading(Code code, Words name, Words summary, Words explanation, Words wrong = "",
                 Words corrected = "") {
  return {code, name, Family::kReading, Severity::kError, summary, explanation, wrong, corrected};
}

CodeInfo check(Code code, Words name, Severity severity, Words summary, Words explanation, Words wrong = "",
               Words corrected = "", Axis items = Axis::kRead) {
  return {code, name, Family::kCheck, severity, summary, explanation, wrong, corrected, items};
}

CodeInfo refusal(Code code, Words name, TargetIds targets, Words summary, Words explanation, Words wrong,
                 Words corrected) {
  return {code,  name,      Family::kTarget, Severity::kError, summary,           explanation,
          wrong, corrected, Axis::kRead,     Verdict::kExact,  std::move(targets)};
}

CodeInfo gap(Code code, Words name, Verdict verdict, TargetIds targets, Words summary, Words explanation,
             Words wrong = "", Words corrected = "", Axis items = Axis::kRead) {
  const Severity severity = verdict == Verdict::kWider ? Severity::kError : Severity::kWarning;
  return {code,  name,      Family::kGap, severity, summary,           explanation,
          wrong, corrected, items,        verdict,  std::move(targets)};
}

}  // namespace

std::span<const CodeInfo> catalogue() {
  using enum Severity;
  using enum TargetId;
  // The enum Code is generated from the same lists, so a code's value is its index in this vector.
  static const std::vector<CodeInfo> codes{
#define DSHC_CODE(family, enumerator, ...) family(Code::enumerator, __VA_ARGS__),
#include "grammar/diagnostics/codes/all.inc"
#undef DSHC_CODE
  };
  return codes;
}

const CodeInfo& info_of(Code code) { return catalogue()[static_cast<std::size_t>(code)]; }

std::optional<Code> find_code(std::string_view name) {
  const auto found = std::ranges::find(catalogue(), name, &CodeInfo::name);
  return found == catalogue().end() ? std::nullopt : std::optional(found->code);
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array<Words, 5> kNames{"exact", "stricter", "at-launch", "partial", "wider"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Severity severity) {
  constexpr std::array<Words, 3> kNames{"note", "warning", "error"};
  return kNames.at(static_cast<std::size_t>(severity));
}

bool CodeInfo::arises_on(TargetId target) const { return std::ranges::count(targets, target) != 0; }

std::vector<std::string> acceptable_codes() {
  std::vector<std::string> names;
  for (const CodeInfo& info : catalogue()) {
    if (info.is_acceptable()) names.emplace_back(info.name);
  }
  return names;
}

std::string example(std::string_view statements) {
  const bool whole = statements.starts_with("use ") || statements.starts_with("dsh ");
  return sformat("{}{}\n", whole ? "" : "use \"std/base\"\nallow connect, listen none\n", statements);
}

}  // namespace dshc
