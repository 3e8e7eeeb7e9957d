// A yes-or-no question that a person answers in the browser.
#pragma once

#include <functional>
#include <string>

namespace dshc::runtime {

/// The page must POST to three paths. ANSWER_PATH/approve and ANSWER_PATH/deny give the answer. The request
/// to ANSWER_PATH/watch stays open, which tells dshc that the page has not been closed; its body is the
/// outcome: `approved`, or the reason for the refusal.
struct Card {
  /// Gives the page's HTML.
  std::function<std::string(const std::string& answer_path, unsigned seconds_left)> page;
  /// Hands the secret address to the person. It may throw.
  std::function<void(const std::string& address)> deliver;
  /// In seconds.
  unsigned timeout = 0;
};

struct CardReply {
  bool approved = false;
  /// Why it was not approved.
  std::string refusal = "there was no answer";
};

}  // namespace dshc::runtime
