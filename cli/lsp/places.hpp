// Converting places to and from the form of the language server protocol: URIs, lines from 0, and columns in
// UTF-16 units.
#pragma once

#include "driver/context.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::lsp {

/// The byte offset of a position. One past the end of its line, or of the text, gives that end.
std::size_t offset_of(const Source& source, const Node& position);
Json range_of(const Span& span);

/// A URI and a range. A span in the standard library points into a copy of its module, which is written now
/// if need be. Throws Failure.
Json location_of(const driver::Context& context, const Span& span);

}  // namespace dshc::lsp
