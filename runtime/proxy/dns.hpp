// Reads DNS queries and writes their replies (RFC 1035), as far as a server needs to that knows only IPv4
// addresses. No socket is touched here.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace dshc::proxy::dns {

struct Question {
  /// In lower case, without a final dot. Any byte but a dot may be in a label.
  std::string name;
  /// Whether an IPv4 address is asked for, and not another kind of record.
  bool is_for_address = false;
};

enum Status : unsigned char {
  kNoError = 0,
  kMalformed = 1,
  kServerFailure = 2,
  kNoSuchName = 3,
  kNotImplemented = 4
};

struct Answer {
  Status status = kNoSuchName;
  /// The name's only record. It is sent if it is the kind that was asked for.
  std::optional<std::array<unsigned char, 4>> address{};
};

/// The reply to `query`, or nothing if that is too short for one, or is itself a reply.
std::optional<std::string> reply_to(std::string_view query,
                                    const std::function<Answer(const Question&)>& answer);

}  // namespace dshc::proxy::dns
