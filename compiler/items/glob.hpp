// The wildcards that paths and names share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/sets/segment.hpp"
#include "grammar/diagnostics/code.hpp"
#include "grammar/support/error.hpp"

namespace dshc {

/// Thrown for an item that cannot be read. The caller knows where the item stands.
struct BadItem : Error {
  BadItem(std::string message, std::string help, Code kind = Code::kInvalidPattern)
      : Error(std::move(message), std::move(help)), code(kind) {}

  Code code;
};

/// Every alternative of `{a,b}`, in order. Brackets and `${NAME}` are left as they are.
std::vector<std::string> expand_braces(std::string_view text);

/// Where the bracket that opens at `open` closes.
std::size_t bracket_end(std::string_view text, std::size_t open);

/// `c` as a glob that matches it, if it is among `specials`; else as it is.
std::string glob_escaped(char c, std::string_view specials);

/// One component with `*`, `?` and brackets.
Segment parse_glob(std::string_view text);

/// The alternatives of an `env` or `service` item, each one component.
std::vector<Segment> parse_name_pattern(std::string_view text);

/// A name as the set algebra spells it, and back.
std::string name_subject(std::string_view name);
std::string spell_name(std::string_view subject);

}  // namespace dshc
