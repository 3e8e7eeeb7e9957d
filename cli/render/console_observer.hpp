// Shows on the console what the driver reports while it works.
#pragma once

#include "cli/render/output.hpp"
#include "driver/observer.hpp"

namespace dshc::cli {

/// Everything goes to standard error, except the address of the proxy, which scripts read from standard
/// output.
class ConsoleObserver final : public driver::Observer {
 public:
  explicit ConsoleObserver(const Host& host) : style_(host, Stream::kErr) {}

  void progress(std::string_view activity, std::size_t directories) override;
  void progress_ended() override;
  void findings(const Policy& policy, const Diagnostics& findings) override;
  void notice(const std::string& message) override;
  void failure(const Failure& failure) override;
  void proxy_listening(unsigned port) override;
  void connection_refused(const Mode& mode, const std::string& endpoint) override;
  bool command_errors(std::string_view bytes) override;
  void command_denied(const Policy& policy, const Mode& mode, const runtime::DenialReport& report) override;

 private:
  /// Overwrites the line of progress, if standard error is a terminal.
  void show_status(const std::string& line);

  Style style_;
  /// The length of the line of progress that is on the screen.
  std::size_t status_length_ = 0;
};

}  // namespace dshc::cli
