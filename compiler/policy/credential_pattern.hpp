// A wrapper around RE2 for the regular expressions by which a policy recognises credentials.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace re2 {
class RE2;
}

namespace dshc {

/// The regular expression of a `secret value` statement, in RE2's syntax. It is compiled only when needed,
/// because the standard library has many such expressions, and most texts contain nothing that could start a
/// match of any of them.
class CredentialPattern {
 public:
  explicit CredentialPattern(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Returns the reason why the expression is unusable, which is that RE2 rejects it or that it matches the
  /// empty string. Returns nullopt for a usable expression.
  [[nodiscard]] std::optional<std::string> error() const;
  /// The number of instructions in the compiled RE2 program, which is a measure of the cost of a search.
  [[nodiscard]] std::size_t compiled_size() const;

  /// Returns the matches in `text`, as views into it. Call this only if error() returns nullopt.
  [[nodiscard]] std::vector<std::string_view> find_in(std::string_view text) const;

 private:
  [[nodiscard]] const re2::RE2& compiled() const;

  std::string text_;
  /// The cached result of literal_prefixes(). find_in() skips a text that contains none of these prefixes.
  /// Like `compiled_`, this is filled on first use.
  mutable std::optional<std::vector<std::string>> prefixes_;
  mutable std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace dshc
