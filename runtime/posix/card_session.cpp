#include "runtime/posix/card_session.hpp"

#include <utility>

#include "grammar/support/digest.hpp"
#include "grammar/support/text.hpp"

namespace dshc::runtime {
namespace {

using Response = CardSession::Response;

/// A page that has not started to watch by then is taken to have been closed.
constexpr std::chrono::seconds kTimeToStartWatching{10};
/// An approval is final only after this time, so that a second answer can still undo it.
constexpr std::chrono::milliseconds kTimeForSecondAnswer{500};

constexpr const char* kClosed = "the card was closed";

/// The end of the connection ends the body. The headers keep other pages from framing, reading or holding on
/// to the response, and the browser from storing it.
std::string card_response(std::string_view status, std::string_view type, std::string_view body) {
  return sformat(
      "HTTP/1.1 {}\r\n"
      "Content-Type: {}; charset=utf-8\r\n"
      "Connection: close\r\n"
      "Cache-Control: no-store\r\n"
      "Content-Security-Policy: frame-ancestors 'none'\r\n"
      "X-Frame-Options: DENY\r\n"
      "X-Content-Type-Options: nosniff\r\n"
      "Cross-Origin-Opener-Policy: same-origin\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\n"
      "Referrer-Policy: same-origin\r\n"
      "\r\n{}",
      status, type, body);
}

Response plain_response(std::string_view status, std::string_view text) {
  return {card_response(status, "text/plain", text)};
}

/// Compares hashes, so that the time taken tells nothing about the secret.
bool matches_secret(std::string_view given, std::string_view secret) {
  return digest(given) == digest(secret);
}

/// Whether the Host header names loopback. Any other name may be an attacker's, which DNS rebinding has
/// pointed at this machine. Any port is accepted, since the browser may come through a tunnel.
bool is_for_loopback(const proxy::HttpHead& request) {
  const std::string host = request.value("host");
  const std::string name = host.substr(0, host.find(':'));
  return name == "127.0.0.1" || name == "localhost";
}

/// False if a browser says that it is loading a part of another page, or loading ahead of its user.
bool is_navigation(const proxy::HttpHead& request) {
  const std::string destination = request.value("sec-fetch-dest");
  return (destination.empty() || destination == "document") && request.value("sec-purpose").empty();
}

}  // namespace

CardSession::CardSession(const Card& card, std::string page_path, std::string answer_path, Time now)
    : card_(card),
      page_path_(std::move(page_path)),
      answer_path_(std::move(answer_path)),
      deadline_(now + std::chrono::seconds(card.timeout)) {}

Response CardSession::respond(const proxy::HttpHead& request, Time now) {
  if (outcome(now)) return plain_response("410 Gone", "This card has been closed.");
  if (!is_for_loopback(request)) return plain_response("403 Forbidden", "Use the address that dshc gave.");
  if (request.method == "GET" && is_navigation(request) && matches_secret(request.target, page_path_))
    return open(now);

  if (request.method == "POST" && request.value("origin") == "http://" + request.value("host")) {
    const auto is_for = [&](const char* action) {
      return matches_secret(request.target, answer_path_ + action);
    };
    if (is_for("/approve")) return answer(true, now);
    if (is_for("/deny")) return answer(false, now);
    if (is_for("/watch")) {
      if (std::exchange(is_watched_, true)) return open(now);
      return {card_response("200 OK", "text/plain", ""), true};
    }
  }
  return plain_response("404 Not Found", "There is no card at this address.");
}

Response CardSession::open(Time now) {
  if (opened_at_) {
    refuse("the card was opened a second time");
    return plain_response("410 Gone", "This address has been used already, so the answer is no.");
  }
  opened_at_ = now;
  const auto left = std::chrono::floor<std::chrono::seconds>(deadline_ - now);
  return {
      card_response("200 OK", "text/html", card_.page(answer_path_, static_cast<unsigned>(left.count())))};
}

Response CardSession::answer(bool approves, Time now) {
  if (approved_at_) {
    refuse("the card was answered twice");
  } else if (!approves) {
    refuse("the answer on the card was Deny");
  } else if (!is_watched_) {
    refuse(kClosed);
  } else {
    approved_at_ = now;
  }
  return plain_response("202 Accepted", "");
}

void CardSession::watch_has_closed() {
  // Someone who has answered need not keep the page.
  if (!approved_at_) refuse(kClosed);
}

void CardSession::refuse(std::string reason) {
  if (!refusal_) refusal_ = std::move(reason);
}

std::optional<CardReply> CardSession::outcome(Time now) const {
  if (refusal_) return CardReply{false, *refusal_};
  if (approved_at_)
    return now < *approved_at_ + kTimeForSecondAnswer ? std::nullopt : std::optional(CardReply{true, ""});
  if (now >= deadline_) return CardReply{false, sformat("there was no answer within {} s", card_.timeout)};
  if (opened_at_ && !is_watched_ && now >= *opened_at_ + kTimeToStartWatching)
    return CardReply{false, kClosed};
  return std::nullopt;
}

}  // namespace dshc::runtime
