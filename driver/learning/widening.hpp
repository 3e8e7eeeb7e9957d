// The policy that is enforced while a command is watched: the user's, with allows for all that is not banned.
#pragma once

#include <deque>

#include "driver/learning/bans.hpp"
#include "runtime/launch/backend.hpp"

namespace dshc::driver {

/// A layer over every directory in which the user could write and the view's policy does not allow it.
runtime::ThrowawayLayer plan_layer(const FileView& view);

class WidenedPolicy {
 public:
  explicit WidenedPolicy(EffectivePolicy textual) : effective_(std::move(textual)) {}
  WidenedPolicy(const WidenedPolicy&) = delete;
  WidenedPolicy& operator=(const WidenedPolicy&) = delete;

  /// Lets every file be read and run, and every file of the layer be written. Only for a launch that has the
  /// layer.
  void open_files(const Bans& bans, const runtime::ThrowawayLayer& layer);
  /// Allows all TCP connections. Only for a launch whose proxy asks for consent.
  void open_network();

  [[nodiscard]] const EffectivePolicy& effective() const { return effective_; }

 private:
  void allow(Axis axis, const Set& patterns, const Set& exceptions);

  /// The rules that the added terms belong to.
  std::deque<Rule> rules_;
  EffectivePolicy effective_;
};

}  // namespace dshc::driver
