// The parts of Asio that the proxy uses, with short names for its types. Include this before any other header
// of Asio's. Asio reports a failed operation by throwing std::system_error.
#pragma once

// Asio 1.22 uses std::exchange without including this.
#include <utility>

#include <cstdlib>

#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>

namespace dshc::proxy {

using Socket = asio::ip::tcp::socket;
using Listener = asio::ip::tcp::acceptor;
using SocketAddress = asio::ip::tcp::endpoint;
/// What the system calls a socket: a descriptor, or on Windows a handle.
using NativeSocket = asio::detail::socket_type;
template <typename Result = void>
using Task = asio::awaitable<Result>;

/// Throws std::system_error, as a failed operation of Asio's does.
[[noreturn]] inline void throw_error_code(const std::error_code& error) {
  asio::detail::throw_exception(std::system_error(error));
  std::abort();
}

}  // namespace dshc::proxy
