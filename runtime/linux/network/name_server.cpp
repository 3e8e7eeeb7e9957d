#include "runtime/linux/network/name_server.hpp"

#include <asio/ip/udp.hpp>

#include "runtime/platform/posix/descriptor.hpp"
#include "runtime/proxy/dns.hpp"

namespace dshc::runtime {
namespace {

namespace dns = proxy::dns;
using asio::ip::udp;
using proxy::Task;

constexpr std::uint16_t kDnsPort = 53;

class NameServer {
 public:
  explicit NameServer(proxy::Shared& shared) : shared_(shared) {}

  std::optional<std::string> reply_to(std::string_view query) {
    return dns::reply_to(query, [this](const dns::Question& question) {
      try {
        return answer(question);
      } catch (const proxy::BadRequest&) {
        return dns::Answer{dns::kNoSuchName};
      } catch (const std::exception&) {
        return dns::Answer{dns::kServerFailure};
      }
    });
  }

  [[nodiscard]] unsigned timeout() const { return shared_.settings.timeout; }

 private:
  dns::Answer answer(const dns::Question& question) {
    const std::string& name = question.name;
    if (name == "localhost") return {dns::kNoError, asio::ip::address_v4::loopback().to_bytes()};
    if (!shared_.stand_ins.has(name) && !shared_.dialler.could_admit_host(name)) {
      if (question.is_for_address) refuse(name);
      return {dns::kNoSuchName};
    }
    if (!question.is_for_address) return {dns::kNoError};
    const auto address = shared_.stand_ins.address_for(name);
    return address ? dns::Answer{dns::kNoError, address->to_bytes()} : dns::Answer{dns::kServerFailure};
  }

  /// Programs try again and again, so a name is recorded once.
  void refuse(const std::string& name) {
    constexpr std::size_t kMostRemembered = 4096;
    if (refused_.size() == kMostRemembered) refused_.clear();
    if (refused_.insert(name).second) shared_.dialler.record_refusal(name + ":*");
  }

  proxy::Shared& shared_;
  std::set<std::string> refused_;
};

/// Answers a datagram if one is waiting. A client takes a reply only from the address that it has asked,
/// which IP_PKTINFO reports on receiving and chooses on sending.
void answer_datagram(NameServer& name_server, int socket) {
  std::array<char, 1500> query{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> addresses{};
  sockaddr_in client{};
  iovec data{query.data(), query.size()};
  msghdr message{&client, sizeof client, &data, 1, addresses.data(), addresses.size(), 0};
  const ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);
  auto reply = size > 0 ? name_server.reply_to({query.data(), static_cast<std::size_t>(size)}) : std::nullopt;
  if (!reply) return;
  data = {reply->data(), reply->size()};
  sendmsg(socket, &message, MSG_DONTWAIT);
}

Task<> answer_datagrams(std::shared_ptr<NameServer> name_server, udp::socket socket) {
  for (;;) {
    co_await socket.async_wait(udp::socket::wait_read, asio::use_awaitable);
    answer_datagram(*name_server, socket.native_handle());
  }
}

/// Over TCP, each message follows its length in two bytes.
Task<> answer_stream(std::shared_ptr<NameServer> name_server, proxy::Socket client) {
  for (;;) {
    const proxy::Deadline deadline(client, name_server->timeout());
    std::array<unsigned char, 2> length{};
    co_await asio::async_read(client, asio::buffer(length), asio::use_awaitable);
    std::string query(std::size_t{length[0]} << 8U | length[1], '\0');
    co_await asio::async_read(client, asio::buffer(query), asio::use_awaitable);
    std::optional<std::string> reply = name_server->reply_to(query);
    if (!reply) co_return;
    reply->insert(0, {static_cast<char>(reply->size() >> 8U), static_cast<char>(reply->size())});
    co_await proxy::write_all(client, *reply);
  }
}

Task<> accept_streams(std::shared_ptr<NameServer> name_server, proxy::Listener listener) {
  for (;;) {
    std::error_code error;
    proxy::Socket client = co_await listener.async_accept(asio::redirect_error(asio::use_awaitable, error));
    if (!error)
      asio::co_spawn(listener.get_executor(), answer_stream(name_server, std::move(client)), asio::detached);
    if (error) co_await proxy::pause_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

void start_name_server(proxy::Server& server) {
  const auto name_server = std::make_shared<NameServer>(server.shared());
  const asio::ip::address loopback = asio::ip::address_v4::loopback();
  udp::socket socket(server.context(), udp::v4(),
                     checked(server.shared().settings.inner_socket(AF_INET, SOCK_DGRAM)));
  std::error_code error;
  socket.bind({udp::v4(), kDnsPort}, error);
  if (error) throw SystemError(error);
  const int yes = 1;
  checked(setsockopt(socket.native_handle(), IPPROTO_IP, IP_PKTINFO, &yes, sizeof yes));
  asio::co_spawn(server.context(), answer_datagrams(name_server, std::move(socket)), asio::detached);

  proxy::Listener listener = server.open_listener(proxy::Entrance::kToHost, {loopback, kDnsPort}, error);
  if (!error)
    asio::co_spawn(server.context(), accept_streams(name_server, std::move(listener)), asio::detached);
}

}  // namespace dshc::runtime
