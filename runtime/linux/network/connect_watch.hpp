// Tells the proxy where a program is about to connect, so that it can listen there just in time. A policy may
// allow any number of addresses and ports, and each needs a listener of its own.
//
// Nothing rests on this for safety. The proxy decides again about whatever it accepts, and a connection that
// it was not told of finds nobody listening.
#pragma once

#include <linux/seccomp.h>
#include <netinet/in.h>

#include "runtime/linux/broker/proc.hpp"
#include "runtime/linux/filter_builder.hpp"

namespace dshc::runtime {

/// What the proxy is sent. It answers with an `int`: 0 to let the call go on, or the errno to fail it with.
union Announcement {
  sockaddr any;
  sockaddr_in ipv4;
  sockaddr_in6 ipv6;
};

class ConnectWatch {
 public:
  /// Has `filter` send the calls that handle() takes.
  static void add_calls(FilterBuilder& filter);

  /// `proxy` is the socket on which to announce. For `proc`, see InitDescriptors.
  ConnectWatch(int proxy, int proc);

  /// Answers the call and returns true, if it is a `connect`.
  [[nodiscard]] bool handle(int listener, const seccomp_notif& notification) const;

 private:
  int proxy_;
  broker::Proc proc_;
};

}  // namespace dshc::runtime
