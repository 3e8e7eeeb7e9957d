// The audit log of `run --audit`: a line of JSON for each event. docs/schemas/audit.json describes the lines.
#pragma once

#include "compiler/host/host.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "grammar/documents/json.hpp"
#include "runtime/events/changes.hpp"
#include "runtime/events/connection.hpp"

namespace dshc::runtime {

/// SHA-256 of the text of the policy's own files and its ceilings', with a NUL byte between them.
std::string policy_digest(const Policy& policy);

/// The failure to report when the log at `path` cannot be opened or written.
Failure unwritable_log(const std::string& path, std::string_view cause);

/// A file to which several processes can append whole lines.
class LogFile {
 public:
  virtual ~LogFile() = default;

  /// What is known of the file. It is found out from the open file, so that the file cannot be swapped
  /// between checking it and writing to it.
  struct Facts {
    bool is_regular = false;
    /// Whether the user who runs dshc owns it.
    bool is_own = false;
    /// The number of its hard links.
    std::uint64_t names = 0;
    /// Whether it is none of dshc's standard streams.
    bool is_apart_from_streams = false;
    /// Its first byte, or "" if it is empty or not a regular file.
    std::string first_byte{};
  };

  /// These two throw SystemError.
  [[nodiscard]] virtual Facts facts() const = 0;
  /// Takes every permission away from other users.
  virtual void make_private() = 0;

  /// `line` has no newline. A `durable` one is on disk when this returns. Throws SystemError.
  virtual void append(const std::string& line, bool durable) = 0;
};

/// Each method appends one event, and throws Failure if it cannot. Credentials are removed from all text that
/// comes from outside dshc.
class Audit {
 public:
  /// `path` is the real path of `file`. `run_id` tells this run's lines from those of concurrent runs. The
  /// values of the secret variables in `caller` count as credentials too.
  Audit(const EffectivePolicy& effective, const Environment& caller, std::string path,
        std::unique_ptr<LogFile> file, std::string run_id);

  [[nodiscard]] const std::string& path() const { return path_; }

  struct EscalationEvent {
    std::string from;
    std::string to;
    std::string reason;
    std::vector<std::string> command;
    bool approved = false;
    /// Why the escalation was not approved.
    std::string refusal{};
  };

  /// These two events are on disk when the call returns, so that no command runs without a record.
  void escalation(const EscalationEvent& asked) const;
  /// `target` is absent in an unconfined mode. `watched` are the trees in which writes are looked for.
  void start(const std::string& mode, std::optional<TargetId> target, const std::vector<std::string>& command,
             const std::vector<std::string>& watched) const;

  void connect(const Connection& connection) const;
  void write(const FileChange& change) const;
  /// `rule` is the place of the rule that refused the access, or "" if the cause is that no rule allows it.
  void denial(Axis axis, const std::string& path, const std::string& rule) const;
  void exit(int status) const;

 private:
  [[nodiscard]] Json event(std::string_view name) const;
  [[nodiscard]] std::string clean(const std::string& text) const;
  [[nodiscard]] Json clean(const std::vector<std::string>& words) const;
  void append(const Json& event, bool durable = false) const;

  const Policy& policy_;
  std::vector<std::string> secret_values_;
  std::string path_;
  std::unique_ptr<LogFile> file_;
  std::string run_id_;
};

}  // namespace dshc::runtime
