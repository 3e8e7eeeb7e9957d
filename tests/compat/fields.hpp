// Compares JSON by its fields, so that a later release may add to a document but take nothing away.
#pragma once

#include "tests/support/scratch.hpp"

namespace test::compat {

/// The JSON documents that follow one another in `text`, as an array. Throws if it holds anything else.
json documents_in(const std::string& text);

/// A line for each field of the documents `frozen` that the documents `today` lack, or have with another
/// type. A field whose name is in `same` must also have each of its frozen values. The elements of an array
/// count together, so their number and order are free. A frozen null only asks that the field be there.
Words lost_fields(const json& frozen, const json& today, const Words& same);

}  // namespace test::compat
