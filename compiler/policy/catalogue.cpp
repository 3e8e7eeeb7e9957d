#include "compiler/policy/catalogue.hpp"

#include <algorithm>

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

using Family = Code::Family;
using Words = std::string_view;

constexpr Code reading(Words name, Words summary, Words explanation, Words wrong = "", Words corrected = "") {
  return {name, Family::kReading, Severity::kError, summary, explanation, wrong, corrected};
}

constexpr Code check(Words name, Severity severity, Words summary, Words explanation, Words wrong = "",
                     Words corrected = "", Axis items = Axis::kRead) {
  return {name, Family::kCheck, severity, summary, explanation, wrong, corrected, items};
}

constexpr Code refusal(Words name, Words targets, Words summary, Words explanation, Words wrong,
                       Words corrected) {
  return {name,  Family::kTarget, Severity::kError, summary,         explanation,
          wrong, corrected,       Axis::kRead,      Verdict::kExact, targets};
}

constexpr Code gap(Words name, Verdict verdict, Words targets, Words summary, Words explanation,
                   Words wrong = "", Words corrected = "", Axis items = Axis::kRead) {
  const Severity severity = verdict == Verdict::kWider ? Severity::kError : Severity::kWarning;
  return {name, Family::kGap, severity, summary, explanation, wrong, corrected, items, verdict, targets};
}

constexpr Severity kError = Severity::kError;
constexpr Severity kWarning = Severity::kWarning;

// clang-format off
constexpr std::array kCodes{
#include "grammar/diagnostics/codes/reading.inc"
#include "grammar/diagnostics/codes/checks.inc"
#include "grammar/diagnostics/codes/gaps.inc"
};
// clang-format on

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array<Words, 5> kNames{"exact", "stricter", "at-launch", "partial", "wider"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Severity severity) {
  constexpr std::array<Words, 3> kNames{"note", "warning", "error"};
  return kNames.at(static_cast<std::size_t>(severity));
}

bool Code::arises_on(std::string_view target) const {
  return std::ranges::count(split(targets, ' '), target) != 0;
}

std::span<const Code> catalogue() { return kCodes; }

const Code* find_code(std::string_view name) {
  const auto found = std::ranges::find(kCodes, name, &Code::name);
  return found == kCodes.end() ? nullptr : &*found;
}

const Code& code_named(std::string_view name) {
  const Code* code = find_code(name);
  if (code == nullptr) throw std::logic_error(sformat("`{}` is not in the catalogue", name));
  return *code;
}

std::vector<std::string> acceptable_codes() {
  std::vector<std::string> names;
  for (const Code& code : kCodes) {
    if (code.is_acceptable()) names.emplace_back(code.name);
  }
  return names;
}

std::string example(std::string_view statements) {
  const bool whole = statements.starts_with("use ") || statements.starts_with("dsh ");
  return sformat("{}{}\n", whole ? "" : "use \"std/base\"\nallow connect, listen none\n", statements);
}

}  // namespace dshc
