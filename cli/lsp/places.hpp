// Places as editors give them: URIs, lines from 0, and columns in UTF-16 units.
#pragma once

#include "grammar/documents/document.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::lsp {

/// "" unless the URI is a file's.
std::string path_of(const std::string& uri);

/// A position past the end of its line, or of the text, is that end.
std::size_t offset_of(const Source& source, const Node& position);
Json range_of(const Span& span);

/// Where the standard library is copied to, so that any editor can open it.
std::string library_directory();
/// For a span in the standard library, this makes the copy. Throws Failure.
Json location_of(const Span& span);

}  // namespace dshc::lsp
