// Parses the wildcard syntax that path items and name items (`env` and `service`) share: `*`, `?`, `[a-z]`
// and `{a,b}`. Also encodes names as subjects.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/sets/segment.hpp"
#include "grammar/diagnostics/code.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// Thrown for a malformed item. It has no span: the caller, which knows the item's place in the policy, turns
/// it into a diagnostic.
struct BadItem : Error {
  BadItem(std::string message, std::string help, Code kind = Code::kInvalidPattern)
      : Error(std::move(message), std::move(help)), code(kind) {}

  Code code;
};

/// Expands `{a,b}` groups, which may nest, and returns every resulting text in order. Bracket expressions and
/// `${NAME}` are copied unchanged. Throws BadItem if the text is malformed or exceeds a limit.
std::vector<std::string> expand_braces(std::string_view text);

/// Returns the index of the `]` that closes the `[` at index `open`. Throws BadItem if the bracket is not
/// closed within its path component.
std::size_t bracket_end(std::string_view text, std::size_t open);

/// Escapes `c` for use in a glob: returns `[c]` if `c` is one of `specials`, and otherwise just `c`.
std::string glob_escaped(char c, std::string_view specials);

/// Parses one path component or name, which may contain `*`, `?` and bracket expressions. Braces must have
/// been expanded already. Throws BadItem.
Segment parse_glob(std::string_view text);

/// Parses an `env` or `service` item into one segment for each alternative of its braces. Throws BadItem.
std::vector<Segment> parse_name_pattern(std::string_view text);

/// name_subject() encodes the name of a variable or service as a subject, which is a path of one component:
/// `HOME` becomes `/HOME`. spell_name() removes the leading slash again.
std::string name_subject(std::string_view name);
std::string spell_name(std::string_view subject);

}  // namespace dshc
