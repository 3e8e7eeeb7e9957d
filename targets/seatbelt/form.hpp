// Builds and prints the S-expressions that make up a Seatbelt profile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::seatbelt {

/// An S-expression. With children it is printed as `(head children...)`. Without children, `head` is the
/// complete text. A form with an empty head stands for a filter that matches nothing.
struct Form {
  std::string head{};
  std::vector<Form> children{};

  [[nodiscard]] bool is_nothing() const { return head.empty(); }
  /// Prints the form, normally with each child on its own line.
  [[nodiscard]] std::string text(std::size_t indent = 0) const;
};

/// Returns a Scheme expression for a string: the values of the Scheme expressions in `before`, followed by
/// the literal `text`. Long text is split into pieces that are joined with `string-append`. If `text` is
/// empty, `before` must be at most one expression.
std::string string_of(std::string_view before, std::string_view text);
inline std::string string_of(std::string_view text) { return string_of({}, text); }

/// Returns the filter `(name argument)`.
Form filter(std::string_view name, const std::string& argument);
/// The union, intersection and difference of filters. They drop duplicates and needless nesting. They never
/// produce an empty list of filters, which SBPL would treat as matching everything.
Form any_of(std::vector<Form> filters);
Form both(Form first, Form second);
Form except(Form wanted, Form unwanted);
/// Returns a rule such as `(allow file-read* FILTER)`, or an empty form if the filter matches nothing.
Form rule(std::string_view action_and_operations, Form filter);

}  // namespace dshc::seatbelt
