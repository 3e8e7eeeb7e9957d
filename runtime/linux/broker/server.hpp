// The broker's loop: it takes the calls that the command's seccomp filter sends, and answers each.
// targets/linux/broker.hpp says what the broker is for.
#pragma once

#include <memory>

#include "runtime/linux/broker/spares.hpp"

namespace dshc::runtime::broker {

class Server {
 public:
  /// Builds the command's Landlock layer from `command_rules`, and restricts the calling thread to the
  /// broker's own. For `denials` and `proc`, see start_command(). Throws Failure.
  Server(layers::Broker plan, const landlock::Ruleset& command_rules, int denials, int proc);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] const LandlockLayer& command_layer() const { return command_layer_; }

  /// Returns when no process is left that could send a call.
  void serve(int listener);

 private:
  void handle(const Caller& caller, const Call& call);

  layers::Broker plan_;
  DenialLog log_;
  FileRules rules_;
  Proc proc_;
  LandlockLayer command_layer_;
  Spares spares_;
  NestedLayers nested_layers_;
  Umask umask_;
};

/// Serves in a new thread, until the process ends. If that thread stops, every call that it would answer
/// fails.
void serve_in_background(std::unique_ptr<Server> server, Descriptor listener);

}  // namespace dshc::runtime::broker
