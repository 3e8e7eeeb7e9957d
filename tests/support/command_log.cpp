#include "tests/support/command_log.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <ostream>

#include "tests/support/silent_reporter.hpp"

namespace test {
namespace {

/// The latest commands of the current test case that ran with no check between them, oldest first.
struct CommandLog {
  static constexpr std::size_t kMostCommands = 3;

  std::deque<std::string> commands;
  /// A check has followed these commands, so the next command starts the log afresh.
  bool checked = false;
  /// A failure has printed these commands, so further failures only refer to them.
  bool printed = false;
};

CommandLog& command_log() {
  static CommandLog log;
  return log;
}

class CommandReporter : public SilentReporter {
 public:
  explicit CommandReporter(const doctest::ContextOptions& options) : options_(options) {}

  void test_case_start(const doctest::TestCaseData& /*data*/) override { command_log() = {}; }
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override { print(); }
  void log_assert(const doctest::AssertData& data) override {
    if (data.m_failed) print();
    command_log().checked = true;
  }
  void log_message(const doctest::MessageData& data) override {
    // MESSAGE has the severity of a warning, and is no failure.
    if ((data.m_severity & doctest::assertType::is_warn) != 0) return;
    print();
    command_log().checked = true;
  }

 private:
  void print() const {
    CommandLog& log = command_log();
    if (log.commands.empty()) return;
    if (log.printed) {
      *options_.cout << "  (after the same commands as above)\n\n";
      return;
    }
    for (const std::string& command : log.commands) *options_.cout << command << '\n';
    log.printed = true;
  }

  const doctest::ContextOptions& options_;
};

}  // namespace

void record_command(std::string description) {
  CommandLog& log = command_log();
  if (log.checked || log.printed) log = {};
  if (log.commands.size() == CommandLog::kMostCommands) log.commands.pop_front();
  log.commands.push_back(std::move(description));
}

void report_commands_on_failure() {
  // doctest runs every reporter that has the selected name, in order of priority. With the name of the
  // default reporter and a later priority, this one prints below each failure, and stays out of XML and JUnit
  // reports.
  doctest::registerReporter<CommandReporter>("console", 1, true);
}

}  // namespace test
