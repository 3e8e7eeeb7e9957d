#include "runtime/proxy/dns.hpp"

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::proxy::dns {
namespace {

constexpr std::size_t kHeaderBytes = 12;
constexpr std::size_t kMostNameBytes = 255;
constexpr std::size_t kMostLabelBytes = 63;

// The bits of a header's flags.
constexpr unsigned kIsReply = 0x8000;
constexpr unsigned kOperation = 0x7800;
constexpr unsigned kRecursionDesired = 0x0100;
constexpr unsigned kRecursionAvailable = 0x0080;

constexpr unsigned kIpv4Record = 1;
constexpr unsigned kInternetClass = 1;

unsigned number_at(std::string_view bytes, std::size_t at) {
  return static_cast<unsigned>(static_cast<unsigned char>(bytes[at]) << 8U |
                               static_cast<unsigned char>(bytes[at + 1]));
}

std::string two_bytes(std::size_t number) {
  return {static_cast<char>(number >> 8U), static_cast<char>(number)};
}

/// The question at the start of a query's body.
struct Section {
  std::string_view bytes;
  std::string name;
  unsigned type;
};

/// Nothing if it is malformed. The first name in a message is never compressed, since nothing precedes it.
std::optional<Section> read_question(std::string_view body) {
  std::vector<std::string> labels;
  std::size_t at = 0;
  while (at < body.size() && body[at] != 0) {
    const std::size_t size = static_cast<unsigned char>(body[at]);
    const std::string_view label = body.substr(at + 1, size);
    if (size > kMostLabelBytes || label.find('.') != std::string_view::npos) return std::nullopt;
    labels.emplace_back(label);
    at += size + 1;
  }
  if (at >= kMostNameBytes || at + 5 > body.size() || number_at(body, at + 3) != kInternetClass)
    return std::nullopt;
  return Section{body.substr(0, at + 5), fold_case(join(labels, ".")), number_at(body, at + 1)};
}

std::string reply_header(std::string_view query, Status status, std::size_t questions, std::size_t answers) {
  const unsigned flags =
      kIsReply | (number_at(query, 2) & (kOperation | kRecursionDesired)) | kRecursionAvailable | status;
  return std::string(query.substr(0, 2)) + two_bytes(flags) + two_bytes(questions) + two_bytes(answers) +
         two_bytes(0) + two_bytes(0);
}

std::string address_record(const std::array<unsigned char, 4>& address) {
  constexpr unsigned kPointerToQuestion = 0xC000 | kHeaderBytes;
  constexpr unsigned kSecondsToLive = 600;
  return two_bytes(kPointerToQuestion) + two_bytes(kIpv4Record) + two_bytes(kInternetClass) + two_bytes(0) +
         two_bytes(kSecondsToLive) + two_bytes(address.size()) + std::string(address.begin(), address.end());
}

}  // namespace

std::optional<std::string> reply_to(std::string_view query,
                                    const std::function<Answer(const Question&)>& answer) {
  if (query.size() < kHeaderBytes || (number_at(query, 2) & kIsReply) != 0) return std::nullopt;
  if ((number_at(query, 2) & kOperation) != 0) return reply_header(query, kNotImplemented, 0, 0);
  const auto question = number_at(query, 4) == 1 ? read_question(query.substr(kHeaderBytes)) : std::nullopt;
  if (!question) return reply_header(query, kMalformed, 0, 0);
  const Answer found = answer({question->name, question->type == kIpv4Record});
  const bool has_record = found.address && question->type == kIpv4Record;
  return reply_header(query, found.status, 1, has_record ? 1 : 0) + std::string(question->bytes) +
         (has_record ? address_record(*found.address) : "");
}

}  // namespace dshc::proxy::dns
