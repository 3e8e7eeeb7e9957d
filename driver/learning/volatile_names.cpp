#include "driver/learning/volatile_names.hpp"

#include <re2/re2.h>

#include <cctype>

#include "driver/policies/items.hpp"

namespace dshc::driver {
namespace {

/// `begin` and `end` delimit a run of letters and digits.
bool is_volatile_word(std::string_view name, std::size_t begin, std::size_t end, NameAge age) {
  static const RE2 hash_or_long_number("[0-9]{5,}|[0-9a-f]{8,}|[0-9A-F]{8,}");
  static const RE2 number("[0-9]+");
  static const RE2 number_and_dot(R"([0-9]\.$)");
  static const RE2 dot_and_number(R"(^\.[0-9]{1,4}\b)");
  static const RE2 language(".{0,5}|([A-Z]?[a-z]{2,})+[0-9]{0,2}|[A-Z]+");
  const re2::StringPiece word(name.data() + begin, end - begin);
  if (RE2::FullMatch(word, hash_or_long_number)) return true;
  if (age == NameAge::kOld) return false;
  if (!RE2::FullMatch(word, number)) return !RE2::FullMatch(word, language);
  // Numbers with a dot between them are a version.
  return !RE2::PartialMatch(re2::StringPiece(name.data(), begin), number_and_dot) &&
         !RE2::PartialMatch(re2::StringPiece(name.data() + end, name.size() - end), dot_and_number);
}

}  // namespace

std::optional<Segment> generalised_name(std::string_view name, NameAge age) {
  std::optional<std::size_t> first;
  std::size_t last = 0;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = end + 1) {
    for (end = begin; end < name.size() && std::isalnum(static_cast<unsigned char>(name[end])) != 0;) ++end;
    if (end == begin || !is_volatile_word(name, begin, end, age)) continue;
    first = first.value_or(begin);
    last = end;
  }
  if (!first) return std::nullopt;
  std::vector<Piece> pieces = pieces_for(name.substr(0, *first));
  pieces.push_back(Piece::star());
  std::ranges::move(pieces_for(name.substr(last)), std::back_inserter(pieces));
  return Segment::glob(std::move(pieces));
}

}  // namespace dshc::driver
