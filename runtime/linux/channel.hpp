// The two sockets between dshc and a sandbox's init. The channel carries messages. On the supply socket the
// init hands out sockets of the sandbox's network namespace.
#pragma once

#include <optional>
#include <string>

#include "runtime/platform/posix/descriptor.hpp"

namespace dshc::runtime {

struct Message {
  enum Kind : int {
    /// To an init that makes its own mounts: `value` bytes of serialised Mounts follow.
    kMounts,
    /// To the init: `value` bytes of a serialised Confinement follow.
    kConfinement,
    /// From the init: the sandbox stands, and the command's process waits for its job.
    kReady,
    /// From the init, instead: `value` bytes follow that say why not.
    kFailed,
    /// To the init: `value` bytes of a serialised Job follow.
    kJob,
    /// To the init: dshc has received the signal `value`.
    kSignal,
    /// To process 1 of a sandbox: stop all other processes if `value` is 1, and let them go on if it is 0.
    kPause,
    /// From the init: the command has been stopped by the signal `value`.
    kStopped,
    /// From the init: the command has ended, and `value` is its status as waitpid gives it.
    kEnded,
    /// Like kEnded, if the program could not be executed. The command's process also sends this to the init.
    kNotExecuted,
  };
  Kind kind;
  int value = 0;
};

/// Both return false if the other end has been closed. receive() waits for exactly `size` bytes.
bool send(int channel, Message message);
bool receive(int channel, void* into, std::size_t size);
/// The same for a message whose `value` is the size of the bytes that follow it.
bool send_payload(int channel, Message::Kind kind, std::string_view payload);
std::optional<std::string> receive_payload(int channel, const Message& message);
/// Receives the next message, and returns the bytes that follow it.
std::optional<std::string> receive_payload(int channel);

/// Two connected stream sockets. Throws Failure.
std::pair<Descriptor, Descriptor> make_socket_pair();

/// Sends a copy of `descriptor` or, if that is negative, errno.
void send_descriptor(int socket, int descriptor);
/// Receives what send_descriptor() has sent. On failure the result is empty, and errno says why.
Descriptor receive_descriptor(int socket);

/// Asks the init for a new socket in the sandbox's network. On failure the result is empty, and errno
/// says why.
Descriptor request_socket(int supply, int family, int type);
/// For the init: answers one request_socket(). Returns false if the other end has been closed.
bool supply_socket(int supply);

}  // namespace dshc::runtime
