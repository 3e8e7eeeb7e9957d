// What `run --status-fd` tells a harness: a line of JSON for each event. docs/schemas/status.json describes
// the lines.
#pragma once

#include "driver/context.hpp"
#include "grammar/documents/json.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {

/// The exit status of `run` when the time limit has ended the command, as that of timeout(1).
inline constexpr int kOutOfTime = 124;

int exit_status_of(const runtime::Ending& ending);

class StatusStream {
 public:
  /// To be called before dshc opens any file, which could take the number. Throws Failure.
  StatusStream(const Context& context, int descriptor);

  /// The file that the command must be kept from writing, if the lines go to one.
  [[nodiscard]] std::optional<std::string> path() const { return stream_->path(); }

  /// Throws Failure if the line cannot be written, so that no command starts unknown to the harness. The
  /// other methods ignore that.
  void started(const Mode& mode, std::optional<TargetId> target);
  void refused(const std::string& message, const std::string& help) const;

  void findings(const Policy& policy, const Diagnostics& findings) const;
  /// For a difference from the policy that belongs to no place in it.
  void gap(Code code, const std::string& message) const;
  /// `cause` is the term that keeps `subject` from being allowed, or null if no rule allows it.
  void denial(const Policy& policy, Axis axis, const std::string& subject, const Term* cause) const;
  void ended(const runtime::Ending& ending, bool has_watched_files) const;

 private:
  void try_to_send(const Json& event) const;

  std::unique_ptr<runtime::CallersStream> stream_;
  bool has_started_ = false;
};

}  // namespace dshc::driver
