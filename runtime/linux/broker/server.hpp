// The broker, which answers each call that the command's seccomp filter sends it.
// targets/linux/broker.hpp says what the broker is for.
#pragma once

#include "runtime/linux/broker/spares.hpp"

namespace dshc::runtime::broker {

class Server {
 public:
  /// Builds the command's Landlock layer from `command_rules`, and restricts the calling thread to the
  /// broker's own. For `denials` and `proc`, see InitDescriptors. Throws Failure.
  Server(layers::Broker plan, const landlock::Ruleset& command_rules, int denials, int proc);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] const LandlockLayer& command_layer() const { return command_layer_; }

  /// Records a call if the plan has a Watch, and leaves it unanswered.
  void watch(int listener, const seccomp_notif& notification);
  /// Answers a call, and throws nothing.
  void handle(int listener, const seccomp_notif& notification);

 private:
  void dispatch(const Caller& caller, const Call& call);

  CallDecoder decoder_;
  layers::Broker plan_;
  DenialLog log_;
  FileRules rules_;
  Proc proc_;
  LandlockLayer command_layer_;
  Spares spares_;
  NestedLayers nested_layers_;
  Umask umask_;
};

}  // namespace dshc::runtime::broker
