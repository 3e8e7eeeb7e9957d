#include "grammar/documents/json.hpp"

#include <nlohmann/json.hpp>

namespace dshc {
namespace {

using JsonValue = nlohmann::ordered_json;

std::string compact(const JsonValue& value, bool ascii) {
  return value.dump(-1, ' ', ascii, JsonValue::error_handler_t::replace);
}

/// Implements Json::document() for a value that is nested `depth` levels deep.
std::string laid_out(const JsonValue& value, bool ascii, std::size_t depth) {
  const bool flat =
      std::all_of(value.begin(), value.end(), [](const JsonValue& inner) { return inner.is_primitive(); });
  if (value.empty() || value.is_primitive() || depth == 2 || (flat && depth > 0))
    return compact(value, ascii);
  std::string text = value.is_object() ? "{" : "[";
  for (auto member = value.begin(); member != value.end(); ++member) {
    text += member == value.begin() ? "\n" : ",\n";
    text.append(2 * depth + 2, ' ');
    if (value.is_object()) text += compact(member.key(), ascii) + ": ";
    text += laid_out(*member, ascii, depth + 1);
  }
  return text + "\n" + std::string(2 * depth, ' ') + (value.is_object() ? "}" : "]");
}

}  // namespace

Json::Json() : value_(std::make_shared<JsonValue>()) {}
Json::Json(std::string_view text) : value_(std::make_shared<JsonValue>(text)) {}
Json::Json(bool value) : value_(std::make_shared<JsonValue>(value)) {}
Json::Json(std::size_t number) : value_(std::make_shared<JsonValue>(number)) {}

Json::Json(std::vector<Json> elements) : value_(std::make_shared<JsonValue>(JsonValue::array())) {
  for (Json& element : elements) value_->push_back(Json(std::move(element)).take());
}

JsonValue Json::take() const { return value_.use_count() == 1 ? std::move(*value_) : JsonValue(*value_); }

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  // Reserve room for the members in advance, because an ordered object copies all its members when it grows.
  constexpr std::size_t kRoom = 12;
  Json result;
  *result.value_ = JsonValue::object();
  result.value_->get_ref<JsonValue::object_t&>().reserve(kRoom);
  for (const auto& [key, value] : members) (*result.value_)[std::string(key)] = value.take();
  return result;
}

Json& Json::set(std::string_view key, Json value) {
  (*value_)[std::string(key)] = Json(std::move(value)).take();
  return *this;
}

std::string json_string(std::string_view text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::all_of(text.begin(), text.end(), plain) ? '"' + std::string(text) + '"' : Json(text).line();
}

std::string json_arguments(const std::vector<std::vector<std::string>>& options) {
  std::string text;
  for (const auto& option : options) {
    for (const std::string& word : option) {
      text += text.empty() ? "\n  " : &word == option.data() ? ",\n  " : ", ";
      text += json_string(word);
    }
  }
  return "[" + text + "\n]\n";
}

std::string Json::indented() const {
  return value_->dump(2, ' ', false, JsonValue::error_handler_t::replace) + "\n";
}

std::string Json::line() const { return compact(*value_, false); }
std::string Json::document(bool ascii) const { return laid_out(*value_, ascii, 0) + "\n"; }

}  // namespace dshc
