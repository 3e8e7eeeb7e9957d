// The S-expressions of a profile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::seatbelt {

/// `(head children...)`, or without children just `head`, which is then complete text. Forms with no head
/// stand for a filter that matches nothing.
struct Form {
  std::string head{};
  std::vector<Form> children{};

  [[nodiscard]] bool is_nothing() const { return head.empty(); }
  /// One child a line.
  [[nodiscard]] std::string text(std::size_t indent = 0) const;
};

/// A Scheme expression for the string that the expressions in `before`, and then `text`, make. Without
/// `text`, `before` is one expression.
std::string string_of(std::string_view before, std::string_view text);
inline std::string string_of(std::string_view text) { return string_of({}, text); }

/// `(name argument)`.
Form filter(std::string_view name, const std::string& argument);
/// These drop repeats and needless nesting, and never leave an empty list: SBPL would take it for "always".
Form any_of(std::vector<Form> filters);
Form both(Form first, Form second);
Form except(Form wanted, Form unwanted);
/// Nothing if the filter is nothing.
Form rule(std::string_view action_and_operations, Form filter);

}  // namespace dshc::seatbelt
