#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace re2 {
class RE2;
}

namespace dshc {

/// The regular expression of a `secret value`, in RE2's syntax. It is compiled on first use: the standard
/// library has many, and most texts hold nothing that could start a match of any.
class CredentialPattern {
 public:
  explicit CredentialPattern(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Why the expression cannot serve as a `secret value`, if it cannot.
  [[nodiscard]] std::optional<std::string> error() const;
  /// The number of RE2's instructions, which measures the cost of a search.
  [[nodiscard]] std::size_t compiled_size() const;

  /// The parts of `text` that match, as views into it. The expression must have no error().
  [[nodiscard]] std::vector<std::string_view> find_in(std::string_view text) const;

 private:
  [[nodiscard]] const re2::RE2& compiled() const;

  std::string text_;
  /// See literal_prefixes. Like `compiled_`, this is filled on first use.
  mutable std::optional<std::vector<std::string>> prefixes_;
  mutable std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace dshc
