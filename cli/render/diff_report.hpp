// The result of `diff`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "compiler/queries/diff.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

/// `format` is "text", "json" or "markdown".
std::string diff_report(const Policy& before, const Policy& after, const Difference& difference,
                        std::string_view format, const Style& style);
Json json_diff(const Policy& before, const Policy& after, const Difference& difference);

/// `text` as Markdown code, escaped so that nothing in it can end the code or a table cell.
std::string markdown_code(std::string_view text);

}  // namespace dshc::cli
