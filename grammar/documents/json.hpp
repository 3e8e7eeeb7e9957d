// Writing JSON. A thin front for nlohmann/json, whose header is too slow to compile everywhere.
#pragma once

#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace dshc {

/// A handle: copies share one value.
class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor): values convert, so that a document reads like one.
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

  /// Members keep their order.
  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  Json& set(std::string_view key, Json value);

  /// On one line. Bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string line() const;
  /// A line for each member and for each element of its lists, and a final newline.
  [[nodiscard]] std::string document(bool ascii = false) const;

  /// A line for every value, as people keep their settings, and a final newline.
  [[nodiscard]] std::string indented() const;

 private:
  /// The value, moved out if no other handle shares it.
  [[nodiscard]] nlohmann::ordered_json take() const;
  std::shared_ptr<nlohmann::ordered_json> value_;
};

/// A flat array of strings, with a line for each option and its operands.
std::string json_arguments(const std::vector<std::vector<std::string>>& options);

/// Json(text).line(), but quick for plain ASCII.
std::string json_string(std::string_view text);

}  // namespace dshc
