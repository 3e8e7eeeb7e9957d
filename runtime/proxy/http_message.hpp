// Reads and writes HTTP/1 messages. Whatever is passed on is written anew from what was parsed, so that the
// next program cannot find the end of a message anywhere else. No socket is touched here.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "runtime/proxy/destination.hpp"

namespace dshc::proxy {

inline constexpr std::size_t kMostHeadBytes = 65536;

struct HttpHead {
  struct Header {
    std::string name;
    std::string value;
  };

  /// A request has these two, and a response the next two.
  std::string method;
  std::string target;
  unsigned status = 0;
  std::string reason;
  /// The digit after "HTTP/1.".
  int minor_version = 1;
  std::vector<Header> headers;

  /// These take a header's name in lower case. value() joins the values of all such headers with ", ".
  [[nodiscard]] std::string value(std::string_view name) const;
  void remove(std::string_view name);

  /// Whether a request asks to go on in another protocol.
  [[nodiscard]] bool asks_for_upgrade() const;
  [[nodiscard]] std::string text() const;
};

/// An incremental parser for one message. Its methods remove what they have read from the front of `input`,
/// and throw BadRequest if the message is malformed.
class HttpMessage {
 public:
  /// A response to HEAD has no body, whatever its headers say.
  enum Kind { kRequest, kResponse, kResponseToHead };

  explicit HttpMessage(Kind kind);
  HttpMessage(const HttpMessage&) = delete;
  HttpMessage& operator=(const HttpMessage&) = delete;
  ~HttpMessage();

  /// Says whether the head is complete. Only then may the other methods be called.
  bool take_head(std::string& input);
  [[nodiscard]] const HttpHead& head() const { return head_; }

  /// Returns the next part of the body, without the framing of chunks. Trailers are dropped.
  std::string take_body(std::string& input);
  [[nodiscard]] bool is_complete() const;
  /// Whether only the end of the connection ends the body.
  [[nodiscard]] bool ends_with_connection() const;
  /// A part of the body as the head says to send it, and the body's end if is_complete().
  [[nodiscard]] std::string framed(std::string part) const;

 private:
  /// The HTTP library's parser, which only http_message.cpp knows.
  class Parser;
  template <bool IsRequest>
  class BeastParser;

  HttpHead head_;
  std::string body_;
  std::size_t head_bytes_ = 0;
  std::unique_ptr<Parser> parser_;
};

}  // namespace dshc::proxy
