#include "targets/seatbelt/form.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::seatbelt {
namespace {

/// The size at which a string literal is split. Apple's parser accepts 1,023 bytes in a literal, and stock
/// TinyScheme, which the tests use, accepts 255.
constexpr std::size_t kStringBytes = 240;
/// The most filters in one list. Very long lists make Apple's compiler fail without a message.
constexpr std::size_t kGroupSize = 64;

/// Joins `filters` under `head`, which is `require-any` or `require-all`. Nested lists with the same head are
/// flattened, duplicate simple filters are dropped, and long lists are split into groups of kGroupSize.
Form combine(const std::string& head, std::vector<Form> filters) {
  std::vector<Form*> distinct;
  distinct.reserve(filters.size());
  std::unordered_set<std::string_view> seen(filters.size());
  for (Form& each : filters) {
    for (Form& inner : each.head == head ? std::span(each.children) : std::span(&each, 1)) {
      if (!inner.is_nothing() && (!inner.children.empty() || seen.insert(inner.head).second))
        distinct.push_back(&inner);
    }
  }
  std::vector<Form> flat;
  flat.reserve(distinct.size());
  for (Form* form : distinct) flat.push_back(std::move(*form));
  while (flat.size() > kGroupSize) {
    std::vector<Form> groups;
    for (std::size_t i = 0; i < flat.size(); ++i) {
      if (i % kGroupSize == 0) groups.push_back({head});
      groups.back().children.push_back(std::move(flat[i]));
    }
    flat = std::move(groups);
  }
  if (flat.size() < 2) return flat.empty() ? Form{} : std::move(flat.front());
  return {head, std::move(flat)};
}

/// Moves as much from the front of `text` as fits in one string literal to `into`, escaping it, and appends
/// the closing quote.
void append_piece(std::string& into, std::string_view& text) {
  const bool whole = text.size() < kStringBytes && text.find('"') == std::string_view::npos &&
                     text.find('\\') == std::string_view::npos;
  std::size_t at = whole ? text.size() : 0;
  into += text.substr(0, at);
  for (const std::size_t start = into.size(); at < text.size() && into.size() - start < kStringBytes;) {
    const char32_t c = decode(text, at);
    if (c == '"' || c == '\\') into += '\\';
    append(into, c);
  }
  into += '"';
  text.remove_prefix(at);
}

void write(const Form& form, std::size_t indent, std::string& text) {
  if (form.children.empty()) {
    text += form.head;
    return;
  }
  text.append(1, '(').append(form.head);
  const bool one_line =
      form.children.size() == 1 && (form.children[0].children.empty() || form.head == "require-not");
  for (const Form& child : form.children) {
    if (!one_line) text += '\n';
    text.append(one_line ? 1 : indent + 2, ' ');
    write(child, one_line ? indent : indent + 2, text);
  }
  text += ")";
}

}  // namespace

std::string Form::text(std::size_t indent) const {
  std::string result;
  write(*this, indent, result);
  return result;
}

std::string string_of(std::string_view before, std::string_view text) {
  if (text.empty()) return std::string(before.empty() ? "\"\"" : before);
  constexpr std::string_view kAppend = "(string-append";
  std::string sum;
  sum.reserve(kAppend.size() + before.size() + text.size() + 8);
  sum.append(kAppend).append(before.empty() ? "" : " ").append(before);
  std::size_t pieces = before.empty() ? 0 : 1;
  for (; !text.empty(); ++pieces) append_piece(sum.append(" \""), text);
  return pieces == 1 ? sum.substr(kAppend.size() + 1) : std::move(sum += ')');
}

Form filter(std::string_view name, const std::string& argument) {
  Form form;
  form.head.reserve(name.size() + argument.size() + 3);
  form.head.append("(").append(name).append(" ").append(argument).append(")");
  return form;
}

Form any_of(std::vector<Form> filters) { return combine("require-any", std::move(filters)); }

Form both(Form first, Form second) {
  if (first.is_nothing() || second.is_nothing()) return {};
  std::vector<Form> filters(2);
  filters[0] = std::move(first);
  filters[1] = std::move(second);
  return combine("require-all", std::move(filters));
}

Form except(Form wanted, Form unwanted) {
  if (unwanted.is_nothing()) return wanted;
  Form negation{"require-not"};
  negation.children.push_back(std::move(unwanted));
  return both(std::move(wanted), std::move(negation));
}

Form rule(std::string_view action_and_operations, Form filter) {
  if (filter.is_nothing()) return {};
  Form result{std::string(action_and_operations)};
  // SBPL treats several filters on one rule as alternatives, so an outer `require-any` is not needed.
  if (filter.head == "require-any") {
    result.children = std::move(filter.children);
  } else {
    result.children.push_back(std::move(filter));
  }
  return result;
}

}  // namespace dshc::seatbelt
