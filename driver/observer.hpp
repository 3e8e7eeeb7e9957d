// What the driver has to tell the user while it works, as opposed to the result that it returns at the end.
#pragma once

#include "compiler/host/progress.hpp"
#include "runtime/events/denials.hpp"

namespace dshc::driver {

class Observer : public ProgressObserver {
 public:
  /// Diagnostics about `policy`, in no particular order. Their spans are valid only during the call. They may
  /// still quote a credential; see without_credentials.
  virtual void findings(const Policy& policy, const Diagnostics& findings) = 0;
  /// A remark or a warning that belongs to no place in a policy.
  virtual void notice(const std::string& message) = 0;
  /// A failure that the driver reports instead of throwing it, because it has more to do afterwards.
  virtual void failure(const Failure& failure) = 0;

  /// `dshc proxy` is about to serve on this loopback port.
  virtual void proxy_listening(unsigned port) = 0;
  /// The proxy has refused a connection. Under `run`, this is called in the proxy's process, a fork of dshc.
  virtual void connection_refused(const Mode& mode, const std::string& endpoint) = 0;

  /// With `--mark-denials`, each piece of the command's standard error. Returns false if no more is wanted.
  virtual bool command_errors(std::string_view bytes) = 0;
  /// With `--mark-denials`, the command has failed, and the sandbox seems to be the cause.
  virtual void command_denied(const Policy& policy, const Mode& mode,
                              const runtime::DenialReport& report) = 0;
};

}  // namespace dshc::driver
