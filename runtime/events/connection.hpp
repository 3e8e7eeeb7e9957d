// What the proxy reports about connections, and the callbacks through which it records them and asks for
// consent.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace dshc::runtime {

/// One decision of the proxy about a connection.
struct Connection {
  /// `HOST:PORT`, as the client wrote it.
  std::string endpoint;
  bool allowed = false;
  /// Whether the connection leads from the host into the sandbox.
  bool incoming = false;
  /// The endpoint's addresses that the policy allows. The proxy dials only these.
  std::vector<std::string> addresses{};
};

/// A connection that has failed where its client could not be told why.
struct FailedConnection {
  /// `HOST:PORT`, or `HOST:*` for a name that was not resolved.
  std::string endpoint;
  /// Whether the policy has refused it.
  bool is_refused = false;
  /// For a refusal, this is empty unless the rules alone do not show the cause.
  std::string reason{};

  bool operator==(const FailedConnection&) const = default;
};

/// Is told of each decision before anything is dialled, and says whether it has recorded the decision. If it
/// has not, the connection is refused. Under `run` it is called in the proxy's process, a fork of dshc.
using ConnectionRecorder = std::function<bool(const Connection&)>;

/// Stops the command's processes if it is given true, and lets them go on if it is given false.
using Pause = std::function<void(bool)>;
/// Is asked about each connection that the policy could allow, before its name is looked up, and returns
/// false to refuse it. It runs in the same process as a ConnectionRecorder, and the proxy waits for it.
using ConsentCheck = std::function<bool(const Connection&, const Pause&)>;

}  // namespace dshc::runtime
