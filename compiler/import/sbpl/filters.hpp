// Seatbelt's filters: their names, and what Apple's compiler requires of them.
#pragma once

#include "compiler/import/sbpl/operations.hpp"
#include "compiler/import/sbpl/reader.hpp"

namespace dshc::sbpl {

/// A condition of a rule, such as `(subpath "/usr")` or `(require-not ...)`.
struct Filter {
  /// The filter's name, with aliases resolved: for example, `path` becomes `literal`.
  std::string name;
  Span span;
  /// The arguments that are strings, symbols or numbers, with string expressions evaluated.
  std::vector<std::string> arguments{};
  /// The nested filters of a `require-*` filter, or those that follow the argument `unix-socket`.
  std::vector<Filter> filters{};
};

/// The name of a filter that depends on a parameter without a value.
inline constexpr const char* kUnknownFilter = "?";

/// The filter's text, with every value that it was made from.
std::string description_of(const Filter& filter);

/// Resolves an alias, such as `path` for `literal`.
std::string canonical_filter_name(const std::string& name);
bool is_known_filter(const std::string& name);
/// Whether the two surely match the same, wherever they were written.
bool is_same_filter(const Filter& a, const Filter& b);

/// Throws Invalid for an address or a regular expression that Apple's compiler rejects.
void check_arguments(const Filter& filter);
/// Throws Invalid unless `filter`, and each filter in it, is known and can be used with all the operations.
void require_fit(const Filter& filter, const std::vector<const Operation*>& operations);

}  // namespace dshc::sbpl
