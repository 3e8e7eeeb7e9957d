// Takes keys out of a reply as it streams, since a server may echo what it was sent.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dshc::proxy {

/// Every replacement has the length of what it replaces, so the lengths in a reply's framing stay right.
class Scrubber {
 public:
  /// Replaces `key` with `placeholder`: as it is, in either case, escaped for a URL or for JSON, and anywhere
  /// in Base64 text. Its long runs of letters and digits are replaced alone too, whatever is between them.
  void add_key(const std::string& key, const std::string& placeholder);
  /// Replaces exactly `secret`, in preference to the above. Only the last few of these are remembered.
  void add_exact(const std::string& secret, std::string stand_in);

  /// For a text that is complete.
  [[nodiscard]] std::string scrubbed(std::string text) const;
  /// For a stream: returns what can be passed on now. An end that may be the start of a secret is kept for
  /// the next call, unless `is_last`.
  std::string pass(std::string_view bytes, bool is_last);

 private:
  struct Replacement {
    std::string secret;
    std::string stand_in;
  };

  static std::string with_all(const std::vector<Replacement>& replacements, std::string text);

  std::vector<Replacement> replacements_;
  /// The keys' long runs of letters and digits. pass() holds no bytes back for the start of one.
  std::vector<Replacement> runs_;
  /// How many entries at the front of `replacements_` come from add_exact().
  std::size_t exact_ = 0;
  std::string kept_;
};

}  // namespace dshc::proxy
