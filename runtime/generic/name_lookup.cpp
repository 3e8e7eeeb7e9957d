// Looks names up with the system's resolver. Each look-up has a thread, because Asio's asynchronous resolver
// takes them one at a time, and so lets one slow name hold up all others.
#include "runtime/proxy/name_lookup.hpp"

#include <future>
#include <thread>

#include "runtime/proxy/wire.hpp"

namespace dshc::proxy {
namespace {

std::vector<std::string> resolve_blocking(const std::string& name) {
  asio::io_context context;
  asio::ip::tcp::resolver resolver(context);
  std::error_code ignored;
  std::vector<std::string> addresses;
  for (const auto& entry : resolver.resolve(name, "", ignored))
    addresses.push_back(entry.endpoint().address().to_string());
  return addresses;
}

}  // namespace

Task<std::vector<std::string>> look_up_name(std::string name, const Settings& settings) {
  std::packaged_task<std::vector<std::string>(const std::string&)> task(resolve_blocking);
  auto answer = task.get_future();
  // The resolver cannot be interrupted, so after the timeout the thread is left to end by itself.
  std::thread(std::move(task), name).detach();

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(settings.timeout);
  while (answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    if (std::chrono::steady_clock::now() > deadline) co_return std::vector<std::string>();
    co_await pause_for(std::chrono::milliseconds(1));
  }
  co_return answer.get();
}

}  // namespace dshc::proxy
