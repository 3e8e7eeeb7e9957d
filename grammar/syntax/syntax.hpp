// The syntax tree of one file. Words are not looked up here: axes, systems, modes and sets are the
// resolver's business.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grammar/diagnostics/source.hpp"

namespace dshc::syntax {

/// A name, or a string without its quotes.
struct Word {
  std::string text;
  Span span;
};

struct Item {
  enum class Kind { kString, kSet, kAny, kNone, kSecrets };
  Kind kind;
  Word word;
};

enum class Kind {
  kVersion,
  kUse,
  kSystems,
  kCeiling,
  kParam,
  kSet,
  kAllow,
  kDeny,
  kSecret,
  kSecretValue,
  kExpose,
  kSetenv,
  kCreate,
  kMode,
  kDefaultMode,
  kEscalate,
  kApproval,
  kWhenSystem,
  kWhenMode,
  kAssertAllow,
  kAssertDeny,
  kAccept,
};

/// Each kind fills the fields that its form has.
struct Statement {
  Kind kind = Kind::kVersion;
  /// From the keyword to the last token, or to the end of the heading if a block follows.
  Span span;
  /// What is declared or referred to: a set, parameter, variable, mode, code, version or approval.
  Word name;
  /// The lone string of `use`, `ceiling`, `param`, `setenv` and `secret value`.
  std::optional<Word> value;
  /// A list of axes, systems, modes or targets; for `secret` and `expose`, `env` or `service`.
  std::vector<Word> words;
  std::vector<Item> items;
  std::vector<Item> excepts;
  /// After `because`. A mode has one exactly if it is unconfined.
  std::optional<Word> reason;
  bool from_env = false;
  std::vector<Statement> body;
};

/// A later version may have syntax that this one cannot read; its errors would only mislead.
inline bool is_from_the_future(const std::vector<Statement>& statements) {
  return !statements.empty() && statements.front().kind == Kind::kVersion &&
         statements.front().name.text != "1";
}

}  // namespace dshc::syntax
