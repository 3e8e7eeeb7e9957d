// The credentials that are written in a policy's own files, indexed so that they can be hidden wherever dshc
// quotes those files.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "grammar/diagnostics/source.hpp"

namespace dshc {

class LiteralCredentials {
 public:
  /// A longer credential is looked for in pieces of this many bytes. So whether a byte of a text is hidden
  /// depends only on the bytes that are at most this far from it.
  static constexpr std::size_t kPieceBytes = 64;

  void add(Span value);

  /// Where the credentials are. Those that overlap are joined, since several patterns can match one value.
  [[nodiscard]] const std::set<Span>& spans() const { return spans_; }
  /// Whether `span` overlaps or adjoins a credential.
  [[nodiscard]] bool touch(const Span& span) const;
  /// Returns `text` with asterisks over each credential in it. The comparison ignores ASCII case.
  [[nodiscard]] std::string hidden_in(std::string text) const;

 private:
  /// The length of the longest of `pieces_` with which `text` starts, or 0.
  [[nodiscard]] std::size_t longest_piece_at(std::string_view text) const;

  std::set<Span> spans_;
  /// The credentials, or their pieces, in lower case.
  std::set<std::string, std::less<>> pieces_;
};

}  // namespace dshc
