#include "runtime/linux/network/private_network.hpp"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "grammar/support/text.hpp"
#include "runtime/linux/channel.hpp"
#include "runtime/linux/job.hpp"
#include "runtime/linux/network/listeners.hpp"
#include "runtime/linux/network/name_server.hpp"
#include "runtime/linux/network/routes.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/posix/trust_files.hpp"
// This has to follow Asio's other headers; see runtime/proxy/asio.hpp.
#include <asio/posix/stream_descriptor.hpp>

namespace dshc::runtime {
namespace {

/// The proxy's report starts with one of these. A serialised OpenedNetwork or a message follows.
constexpr char kOpened = '+';
constexpr char kNotOpened = '-';

OpenedNetwork open_all(const EffectivePolicy& effective, proxy::Server& server, PrivateNetwork::Plan& plan) {
  OpenedNetwork opened{.is_private = true};
  opened.unavailable = open_listeners(effective, server, std::move(plan.announcements));
  try {
    route_everything_locally(Descriptor(checked(plan.settings.inner_socket(AF_NETLINK, SOCK_RAW))));
    start_name_server(server);
  } catch (const SystemError& error) {
    opened.problem = "the private network cannot be routed: " + error.message();
  }
  try {
    if (!plan.settings.mimics_host_network)
      opened.proxy = server.listen(proxy::Entrance::kProxy, {"127.0.0.1"}, 0);
  } catch (const SystemError& error) {
    throw Failure("cannot open the proxy's port in the sandbox: " + error.message());
  }
  if (const std::string authority = server.authority(); !authority.empty())
    opened.trust_variables = write_trust_files(plan.trust_directory, authority, plan.settings.options.roots);
  return opened;
}

/// Serves until `control` is closed at its other end, and then passes on what the command has sent.
void serve_until_closed(proxy::Server& server, Descriptor control) {
  asio::posix::stream_descriptor stop(server.context(), control.release());
  stop.async_wait(asio::posix::stream_descriptor::wait_read,
                  [&](std::error_code /*error*/) { server.stop(); });
  server.serve();
  server.flush();
}

}  // namespace

PrivateNetwork::PrivateNetwork(const EffectivePolicy& effective, Plan plan) : failures_(memory_file()) {
  auto [control_reader, control_writer] = make_socket_pair();
  auto [report_reader, report_writer] = make_pipe();
  process_ = must(fork(), "start the proxy");
  if (process_ != 0) {
    control_ = std::move(control_writer);
    report_ = std::move(report_reader);
    return;
  }
  control_writer = Descriptor();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "dshc-proxy");
  // A core file would put the keys on the disk.
  if (!plan.settings.options.keys.empty()) prctl(PR_SET_DUMPABLE, 0);
  try {
    std::vector<FailedConnection> failures;
    plan.settings.report_to(failures);
    proxy::Server server(effective, plan.settings);
    if (char byte = 0; read(control_reader.get(), &byte, 1) != 1) _exit(0);
    write_fully(report_writer.get(), kOpened + serialised(open_all(effective, server, plan)));
    report_writer = Descriptor();
    serve_until_closed(server, std::move(control_reader));
    write_fully(failures_.get(), serialised(failures));
  } catch (const std::exception& error) {
    if (!report_writer)
      exit_child(1,
                 sformat("the proxy failed, so the network is closed: {}", std::string_view(error.what())));
    write_fully(report_writer.get(), kNotOpened + std::string(error.what()));
  }
  _exit(0);
}

OpenedNetwork PrivateNetwork::open() {
  // If the proxy has ended already, its report says why.
  if (::send(control_.get(), "!", 1, MSG_NOSIGNAL) != 1) control_ = Descriptor();
  const std::string said = drained(report_);
  report_ = Descriptor();
  if (!said.starts_with(kOpened)) throw Failure(said.empty() ? "the proxy did not start" : said.substr(1));
  return deserialised<OpenedNetwork>(std::string_view(said).substr(1));
}

void PrivateNetwork::stop() {
  if (process_ == 0) return;
  // A proxy that has not reported yet may be waiting for sockets from an init that will never answer.
  if (report_) kill(process_, SIGKILL);
  control_ = Descriptor();
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

std::vector<FailedConnection> PrivateNetwork::failed_connections() const {
  const std::string bytes = contents_of(failures_);
  return bytes.empty() ? std::vector<FailedConnection>() : deserialised<std::vector<FailedConnection>>(bytes);
}

}  // namespace dshc::runtime
