#include "compiler/import/sbpl/value.hpp"

#include <charconv>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

void require_kind(const Value& value, Value::Kind kind, std::string_view what) {
  if (value.kind == kind) return;
  if (value.kind == Value::Kind::kSymbol) throw Invalid::undefined(value.span, value.text);
  throw Invalid{value.span, value.kind == Value::Kind::kUnknown
                                ? "this depends on a parameter that has no value; give it one with `-D`"
                                : sformat("expected {}", what)};
}

/// The value of a token that is neither a string nor a list.
Value of_token(const std::string& text) {
  if (text == "#t" || text == "#f") return Value::of_boolean(text == "#t");
  if (text == "#\\space" || text == "#\\newline")
    return {Value::Kind::kCharacter, {}, text == "#\\space" ? ' ' : '\n'};
  if (text.starts_with("#\\") && text.size() == 3) return {Value::Kind::kCharacter, {}, text.back()};
  std::int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = error == std::errc{} && end == text.data() + text.size();
  return {is_number ? Value::Kind::kNumber : Value::Kind::kSymbol, {}, number, text};
}

}  // namespace

Value Value::of_list(std::vector<Value> items, const Span& span) {
  std::int64_t depth = 0;
  for (const Value& item : items) depth = std::max(depth, item.kind == Kind::kList ? item.number + 1 : 0);
  if (depth > static_cast<std::int64_t>(2 * limits::kDepth))
    throw Invalid{span, sformat("lists nest past the limit of {} levels here", 2 * limits::kDepth)};
  return {Kind::kList, span, depth, "", std::make_shared<const std::vector<Value>>(std::move(items))};
}

Value Value::of_datum(const Datum& datum) {
  const Span span = datum.span.standard() ? Span{} : datum.span;
  std::vector<Value> items;
  items.reserve(datum.items.size());
  for (const Datum& item : datum.items) items.push_back(of_datum(item));
  Value value = datum.kind == Datum::Kind::kList     ? of_list(std::move(items))
                : datum.kind == Datum::Kind::kString ? of_string(datum.text)
                                                     : of_token(datum.text);
  value.span = span;
  return value;
}

std::span<const Value> Value::items() const {
  require_kind(*this, Kind::kList, "a list");
  return *list;
}

const std::string& Value::string() const {
  require_kind(*this, Kind::kString, "a string");
  return text;
}

const std::string& Value::symbol() const {
  require_kind(*this, Kind::kSymbol, "a name");
  return text;
}

std::int64_t Value::integer() const {
  require_kind(*this, kind == Kind::kCharacter ? kind : Kind::kNumber, "a number");
  return number;
}

}  // namespace dshc::sbpl
