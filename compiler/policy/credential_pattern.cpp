#include "compiler/policy/credential_pattern.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "compiler/policy/literal_prefixes.hpp"

namespace dshc {

const RE2& CredentialPattern::compiled() const {
  if (!compiled_) compiled_ = std::make_shared<const RE2>(text_, RE2::Quiet);
  return *compiled_;
}

std::optional<std::string> CredentialPattern::error() const {
  if (!compiled().ok()) return compiled().error();
  if (RE2::PartialMatch("", compiled())) return "it matches the empty string";
  return std::nullopt;
}

std::size_t CredentialPattern::compiled_size() const {
  return static_cast<std::size_t>(std::max(compiled().ProgramSize(), 0));
}

std::vector<std::string_view> CredentialPattern::find_in(std::string_view text) const {
  if (!prefixes_) prefixes_ = literal_prefixes(text_);
  const auto occurs = [&](const std::string& prefix) { return text.find(prefix) != std::string_view::npos; };
  if (std::ranges::none_of(*prefixes_, occurs)) return {};

  std::vector<std::string_view> found;
  const re2::StringPiece whole(text.data(), text.size());
  re2::StringPiece match;
  for (std::size_t at = 0;
       at < text.size() && compiled().Match(whole, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    if (!match.empty()) found.emplace_back(match.data(), match.size());
    at = static_cast<std::size_t>(match.data() - text.data()) + std::max<std::size_t>(match.size(), 1);
  }
  return found;
}

}  // namespace dshc
