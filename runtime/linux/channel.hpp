// What dshc and its sandbox init say to each other.
#pragma once

#include <string_view>

#include "compiler/files/descriptor.hpp"

namespace dshc::runtime {

struct Message {
  enum Kind : int {
    kReady,
    /// `value` bytes of a serialised Job follow.
    kJob,
    kSignal,
    kStopped,
    /// With a status as a shell reports it.
    kEnded,
  };
  Kind kind;
  int value = 0;
};

/// These say whether the other end was still there.
bool send(int channel, Message message, std::string_view payload = "");
bool receive(int channel, void* into, std::size_t size);

/// Asks the sandbox init on `supply` for a TCP socket of its network. Nothing, with errno set, if it has
/// none.
Descriptor request_socket(int supply, int family);
/// The sandbox init's answer to one such request. Says whether the other end was still there.
bool supply_socket(int supply);

}  // namespace dshc::runtime
