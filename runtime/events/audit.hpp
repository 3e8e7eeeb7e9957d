// The audit log: a line of JSON for each event, appended.
#pragma once

#include "compiler/files/descriptor.hpp"
#include "compiler/semantics/effective_policy.hpp"
#include "grammar/documents/json.hpp"
#include "runtime/events/changes.hpp"
#include "runtime/proxy/server.hpp"

namespace dshc::runtime {

/// SHA-256 of the text of the policy's own files and its ceilings', with a NUL between them.
std::string policy_digest(const Policy& policy);

/// Every method throws Failure if its event cannot be written. Text from outside has its credentials removed.
class Audit {
 public:
  /// `path` is absolute. `effective` has the machine's values.
  Audit(const EffectivePolicy& effective, const std::string& path, const Environment& caller);

  /// The real one.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// These two are on disk when they return. `refusal` is empty if the escalation was approved.
  void escalation(const std::string& from, const std::string& to, const std::string& reason,
                  const std::vector<std::string>& command, const std::string& refusal) const;
  void start(const std::string& mode, const std::string& target, const std::vector<std::string>& command,
             const std::vector<std::string>& watched) const;

  void connect(const proxy::Connection& connection) const;
  void write(const FileChange& change) const;
  /// `rule` is the place of the rule that refused it, or empty if simply none allows it.
  void denial(Axis axis, const std::string& path, const std::string& rule) const;
  void exit(int status) const;

 private:
  [[nodiscard]] Json event(std::string_view name) const;
  [[nodiscard]] Json clean(const std::vector<std::string>& words) const;
  void append(const Json& event, bool durable = false) const;

  const Policy& policy_;
  std::vector<std::string> secret_values_;
  std::string path_;
  /// Tells the lines of concurrent runs apart.
  std::string run_;
  Descriptor file_;
};

}  // namespace dshc::runtime
