#include "cli/lsp/framing.hpp"

#include <charconv>

#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::lsp {

std::optional<std::string> take_message(std::string& input) {
  constexpr std::size_t kMostHeaderBytes = 4096;
  // Room for the largest policy, with its escapes.
  constexpr std::size_t kMostContentBytes = 4 * limits::kFileBytes;
  const std::string_view start = std::string_view(input).substr(0, kMostHeaderBytes);
  const std::size_t end = start.find("\r\n\r\n");
  if (end == std::string_view::npos && start.size() < kMostHeaderBytes) return std::nullopt;
  std::size_t length = std::string::npos;
  for (std::string header :
       split(end == std::string_view::npos ? "" : fold_case(start.substr(0, end)), '\n')) {
    std::erase_if(header, [](char c) { return c == ' ' || c == '\r'; });
    constexpr std::string_view kName = "content-length:";
    if (!header.starts_with(kName)) continue;
    const auto [last, error] =
        std::from_chars(header.data() + kName.size(), header.data() + header.size(), length);
    if (error != std::errc{} || last != header.data() + header.size()) length = std::string::npos;
  }
  if (length > kMostContentBytes) {
    throw Failure(sformat("a message has no `Content-Length` of at most {} MiB", kMostContentBytes >> 20U),
                  "`dshc lsp` is for an editor to start");
  }
  if (input.size() < end + 4 + length) return std::nullopt;
  std::string content = input.substr(end + 4, length);
  input.erase(0, end + 4 + length);
  return content;
}

std::string framed(const std::string& content) {
  return sformat("Content-Length: {}\r\n\r\n{}", content.size(), content);
}

}  // namespace dshc::lsp
