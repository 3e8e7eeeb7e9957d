// Builds and prints JSON. This is a thin wrapper around nlohmann/json, whose header is too slow to compile to
// be included everywhere.
#pragma once

#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace dshc {

/// A JSON value. Copies share the underlying value, so set() on one copy changes them all.
class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor): implicit conversions let callers write plain values.
  Json();
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value);
  Json(std::size_t number);
  Json(std::vector<Json> elements);
  Json(const std::vector<std::string>& elements)
      : Json(std::vector<Json>(elements.begin(), elements.end())) {}
  Json(const std::optional<std::string>& text) : Json(text ? Json(*text) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  /// Makes an object. Its members are printed in the order in which they were added.
  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  Json& set(std::string_view key, Json value);

  /// Prints the value on one line, without a newline. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string line() const;
  /// Prints the value with a line for each top-level member, and a final newline. A member that itself
  /// contains lists or objects gets a line for each of its elements. If `ascii` is set, all characters
  /// outside ASCII are escaped.
  [[nodiscard]] std::string document(bool ascii = false) const;

  /// Prints the value fully indented, with a line for every value and a final newline, as is usual in
  /// settings files that people edit.
  [[nodiscard]] std::string indented() const;

 private:
  /// Returns the underlying value. It is moved out if no other Json shares it, and copied otherwise.
  [[nodiscard]] nlohmann::ordered_json take() const;
  std::shared_ptr<nlohmann::ordered_json> value_;
};

/// Prints command-line arguments as one flat JSON array of strings. Each element of `options` is an option
/// with its operands, and is printed on a line of its own.
std::string json_arguments(const std::vector<std::vector<std::string>>& options);

/// Returns `text` as a quoted JSON string. The result equals Json(text).line(), but is faster to compute for
/// ASCII text that needs no escapes.
std::string json_string(std::string_view text);

}  // namespace dshc
