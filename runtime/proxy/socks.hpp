// Parses and writes SOCKS5 messages (RFC 1928). Only the CONNECT command is supported, without
// authentication.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/proxy/destination.hpp"

namespace dshc::proxy::socks {

inline constexpr char kVersion = 5;

enum Reply : char { kSucceeded = 0, kNotAllowed = 2, kUnreachable = 4, kBadCommand = 7, kBadAddress = 8 };

/// Removes the client's greeting from the front of `input`, and returns the answer to send. The answer's last
/// byte is 0 if the client offered "no authentication", and 0xFF if it must be refused. Returns nothing if
/// the greeting is still incomplete.
std::optional<std::string> take_greeting(std::string& input);

struct Request {
  /// The error to reply with, or kSucceeded if the request is a well-formed CONNECT.
  Reply fault = kBadCommand;
  Destination destination{};
};
/// Parses a request at the front of `input`, and removes it if it is valid. Returns nothing if the request
/// is still incomplete.
std::optional<Request> take_request(std::string& input);

/// The reply to a request. The bound address in it is always 0.0.0.0:0.
std::string reply(Reply code);

}  // namespace dshc::proxy::socks
