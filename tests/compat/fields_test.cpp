// The comparison that the compatibility cases rely on: it must notice each loss, and no addition.
#include "tests/compat/fields.hpp"

#include <doctest/doctest.h>

namespace test::compat {
namespace {

Words lost_between(const std::string& frozen, const std::string& today) {
  return lost_fields(documents_in(frozen), documents_in(today), {"format"});
}

TEST_CASE("a document may gain fields and elements, and change its wording") {
  CHECK(lost_between(
            R"({"format": "a/1", "list": [{"text": "old", "witness": null}]})",
            R"({"list": [{"new": 1}, {"text": "new", "witness": "w"}], "format": "a/1", "more": 1})") ==
        Words{});
}

TEST_CASE("a document may not lose a field, or change a type or its format") {
  CHECK(lost_between(R"({"list": [{"line": 1}]})", R"({"list": [{}]})") ==
        Words{".list[].line was integer, and is missing"});
  CHECK(lost_between(R"({"witness": null})", "{}") == Words{".witness was null, and is missing"});
  CHECK(lost_between(R"({"line": 1})", R"({"line": "1"})") == Words{".line was integer, and is string"});
  CHECK(lost_between(R"({"line": 1})", R"({"line": null})") == Words{".line was integer, and is null"});
  CHECK(lost_between(R"({"format": "a/1"})", R"({"format": "a/2"})") ==
        Words{R"(.format was "a/1", and is "a/2")"});
  CHECK(lost_between("[]", "") == Words{"the document was array, and is missing"});
}

TEST_CASE("one kind of audit event does not stand in for another") {
  CHECK(lost_between(R"({"event": "write", "path": "a"})",
                     R"({"event": "write"} {"event": "denial", "path": "a"})") ==
        Words{R"("write".path was string, and is missing)"});
}

TEST_CASE("a manifest's conditions may nest otherwise, but keep their fields") {
  const std::string frozen = R"({"conditions": {"read": {"any": [{"not": {"root": "HOME"}}]}}})";
  CHECK(lost_between(frozen, R"({"conditions": {"read": {"not": {"any": [{"root": "HOME"}]}}}})") == Words{});
  CHECK(lost_between(frozen, R"({"conditions": {"read": {"not": {"any": [{"base": "HOME"}]}}}})") ==
        Words{".conditions.*.root was string, and is missing"});
}

}  // namespace
}  // namespace test::compat
