// The framing of the language server protocol: each message has a header that gives its length.
#pragma once

#include <optional>
#include <string>

namespace dshc::lsp {

/// Removes one message from the front of `input` and returns its content, or returns nothing if the message
/// has not all arrived. Throws Failure if the headers are malformed or the content is too long, since the
/// start of the next message cannot be found then.
std::optional<std::string> take_message(std::string& input);

/// `content` with the header that the protocol needs.
std::string framed(const std::string& content);

}  // namespace dshc::lsp
