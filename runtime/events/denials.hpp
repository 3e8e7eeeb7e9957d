// Working out, for `run --mark-denials`, whether a command failed because the sandbox denied it a file.
//
// Linux does not say what it refused. The broker, the live view and Seatbelt do, but otherwise the evidence
// is the command's own error messages, so these are searched for paths, and the policy is asked about each.
#pragma once

#include "compiler/host/file_system.hpp"
#include "compiler/semantics/effective_policy.hpp"

namespace dshc::runtime {

/// An access that the broker, the live view or Seatbelt refused.
struct Denial {
  Axis axis;
  /// For the axis `service`, the service's name.
  std::string path;
};

struct ExplainedDenial {
  enum class Cause {
    /// The policy could not be asked about the path, which the command may have turned into a loop of links.
    kUnknown,
    kNoRuleAllows,
    kDeniedByRule,
    kExceptedFromRule,
    /// The policy's rules allow the path as it is now. The sandbox refused it because it is one of dshc's
    /// own files, or because of a link that it led through.
    kProtected,
  };

  Axis axis;
  /// With any credentials removed.
  std::string path;
  Cause cause = Cause::kUnknown;
  /// The item responsible, for kDeniedByRule and kExceptedFromRule.
  Span rule{};
  /// The modes that would allow the access.
  std::vector<std::string> modes{};

  bool operator==(const ExplainedDenial&) const = default;
};

struct DenialReport {
  /// A few at most. There may be none, if an error message points to the sandbox but names no path.
  std::vector<ExplainedDenial> denials;
  /// Whether the command's standard error ended with a newline, so that a marker can follow it at once.
  bool at_line_start = false;
};

class DenialFinder {
 public:
  /// Takes the next piece of the command's standard error. Only the end of the stream is kept.
  void observe(std::string_view errors);

  /// For a command that failed in `directory`: nothing unless the sandbox seems to be the cause. `refused` is
  /// what the sandbox recorded. If the policy cannot be asked about some path, `problems` gains the reason,
  /// and the other paths are still explained.
  [[nodiscard]] std::optional<DenialReport> report(const EffectivePolicy& effective, const FileSystem& files,
                                                   const std::string& directory,
                                                   const std::vector<Denial>& refused,
                                                   std::vector<std::string>& problems) const;

 private:
  std::string errors_;
};

}  // namespace dshc::runtime
