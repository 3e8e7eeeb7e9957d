// Decides which of a watched command's connections are opened, and keeps a note of each.
#pragma once

#include "compiler/queries/connection_filter.hpp"
#include "driver/context.hpp"
#include "driver/learning/bans.hpp"
#include "runtime/launch/runtime.hpp"

namespace dshc::driver {

struct SeenConnection {
  enum class Outcome : char {
    kOpened = 'o',
    kRefused = 'r',
    /// The person at the terminal has said no.
    kDeclined = 'd',
  };
  Outcome outcome;
  /// `HOST:PORT`, with `localhost` for any loopback address; or `NAME:*` for a look-up.
  std::string endpoint;
  /// Whether the policy would have to change to allow it.
  bool is_beyond_policy;
};

/// More notes than this are not kept, and more questions not asked.
inline constexpr std::size_t kMostConnectionNotes = 1000;

/// The proxy may call its check and its recorder in a fork of dshc, so the notes are kept in a file.
class Consents {
 public:
  /// `directory` is one of dshc's own. With `assumes_yes` nobody is asked.
  Consents(const Context& context, const EffectivePolicy& effective, const Bans& bans,
           const std::string& directory, bool assumes_yes);

  /// The check for the proxy to call before it opens a connection. With `reads_widely`, the command can read
  /// more than its policy allows, so even the policy's own hosts need the user's consent.
  [[nodiscard]] runtime::ConsentCheck check(bool reads_widely);
  [[nodiscard]] runtime::ConnectionRecorder recorder();

  /// The file of the notes, which the command must not write.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// After the run. Throws Failure.
  [[nodiscard]] std::vector<SeenConnection> seen() const;

 private:
  enum class Answer { kYes, kNo, kNone };

  [[nodiscard]] bool lets_pass(const runtime::Connection& connection, const runtime::Pause& pause,
                               bool reads_widely);
  [[nodiscard]] Answer ask(const std::string& question, const runtime::Pause& pause, bool reads_widely);
  [[nodiscard]] bool record(const runtime::Connection& connection);
  void note(SeenConnection::Outcome outcome, const std::string& endpoint, bool is_beyond_policy);

  const Context& context_;
  const EffectivePolicy& effective_;
  ConnectionFilter filter_;
  const Bans& bans_;
  bool assumes_yes_;
  std::string path_;
  std::unique_ptr<runtime::LogFile> file_;
  std::set<std::string> notes_;
  /// By question.
  std::map<std::string, Answer> answers_;
  bool can_ask_ = true;
};

}  // namespace dshc::driver
