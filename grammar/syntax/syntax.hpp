// The syntax tree of one policy file. Names are kept as plain text: the resolver (compiler/resolve/) later
// looks up the axes, systems, modes and sets that they refer to.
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

/// One element of a list of items: a quoted string, the name of a set, or `any`, `none` or `secrets`.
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
  kCredential,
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

/// A statement of any kind. The fields that its kind has no use for are left empty.
struct Statement {
  Kind kind = Kind::kVersion;
  /// From the keyword to the last token, or to the end of the heading if a block follows.
  Span span;
  /// The single name that the statement declares or refers to: a set, parameter, variable, mode or code. For
  /// `dsh` it is the version number, and for `approval` the word that follows.
  Word name;
  /// The string operand of `use`, `ceiling`, `param`, `setenv` and `secret value`, or the file of a
  /// `credential`.
  std::optional<Word> value;
  /// A list of axes, systems, modes or targets. For `secret` and `expose`, it holds the qualifier `env` or
  /// `service`, if there is one.
  std::vector<Word> words;
  std::vector<Item> items;
  std::vector<Item> excepts;
  /// The string after `because`. A `mode` statement has a reason if and only if the mode is unconfined.
  std::optional<Word> reason;
  bool from_env = false;
  std::vector<Statement> body;
};

/// Whether the file starts with a `dsh` statement that names a version other than 1. Such a file may use
/// syntax that this parser does not know, so reporting its syntax errors would only mislead.
inline bool has_unsupported_version(const std::vector<Statement>& statements) {
  return !statements.empty() && statements.front().kind == Kind::kVersion &&
         statements.front().name.text != "1";
}

}  // namespace dshc::syntax
