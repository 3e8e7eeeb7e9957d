// A Runtime that starts nothing. It records what the driver asks for, and answers as the test has arranged.
#pragma once

#include "runtime/launch/network.hpp"
#include "runtime/launch/runtime.hpp"
#include "tests/driver/memory_host.hpp"
#include "tests/support/process.hpp"

namespace test {

/// How one back end behaves.
struct BackendScript {
  dshc::TargetId id;
  /// If not empty, the back end does not work. With `fails_late` that shows only when it is tried.
  std::string problem{};
  bool fails_late = false;
  /// The gaps that it has on reading anything.
  std::vector<dshc::Code> gaps{};
  /// If set, this is called when the back end sets a sandbox up, and may throw.
  std::function<void(const dshc::Policy&)> on_prepare{};
  /// See runtime::Prepared::is_fault_of_view and runtime::Backend::is_inert.
  bool blames_view = false;
  bool is_inert = false;
  /// Whether it has a broker and a throwaway layer.
  bool has_layer = false;
};

/// A command that the driver has started.
struct Started {
  /// The back end's name, or "unconfined".
  std::string sandbox;
  dshc::runtime::Command command;
  dshc::runtime::Streams streams;
  /// The paths that the sandbox was told to let the command write; empty if it is unconfined.
  dshc::Set writable;
  dshc::runtime::ProxyOptions proxy;
  /// The bwrap that the driver found for the back end, or "".
  std::string bwrap{};
  std::map<std::string, std::string> substitutes{};
  dshc::Set readable{};
  std::optional<dshc::runtime::ThrowawayLayer> layer{};
};

/// What a command does.
struct Ending {
  int status = 0;
  std::string output{};
};

class FakeRuntime final : public dshc::runtime::Runtime, public dshc::runtime::Network {
 public:
  explicit FakeRuntime(MemoryHost& host) : host_(host) {}

  // What a test arranges.
  std::vector<BackendScript> scripts{
      {dshc::TargetId::kLinux}, {dshc::TargetId::kBwrap}, {dshc::TargetId::kLandlock}};
  /// Plays each command that is started. By default a command succeeds and prints nothing.
  std::function<Ending(const Started&)> play = [](const Started&) { return Ending{}; };
  dshc::runtime::TerminalReply reply{std::nullopt, "there is no terminal"};
  std::optional<int> stream_on_directory;
  dshc::runtime::OpenedNetwork ports;
  std::vector<dshc::runtime::Denial> denials;
  bool can_collect_denials = true;
  std::optional<dshc::runtime::AttemptLog> attempts;
  dshc::runtime::LogFile::Facts log_facts{
      .is_regular = true, .is_own = true, .names = 1, .is_apart_from_streams = true};
  bool has_terminal = false;
  dshc::runtime::CardReply card_reply;
  bool has_upstream = false;
  bool is_own_upstream = false;
  bool can_make_decoys = true;
  /// Called while `dshc proxy` serves.
  std::function<void()> serve = [] {};
  /// Appending to the audit log fails for the event of this name.
  std::string unloggable_event;
  std::function<std::vector<dshc::runtime::FileChange>()> changes = [] {
    return std::vector<dshc::runtime::FileChange>{};
  };

  // What the driver has done.
  std::vector<Started> started;
  /// The names of the back ends that were asked to set a sandbox up.
  Words prepared;
  Words prompts;
  Words log;
  bool log_is_private = false;
  std::vector<dshc::runtime::ProxyOptions> proxies;

  /// Each command that was started, as "SANDBOX: PROGRAM".
  [[nodiscard]] Words commands() const;

  [[nodiscard]] dshc::Os os() const override { return dshc::Os::kLinux; }
  dshc::runtime::Backends backends() override;
  dshc::runtime::Availability availability(dshc::TargetId /*target*/) override { return {}; }
  std::unique_ptr<dshc::runtime::Sandbox> unconfined(const dshc::runtime::Streams& streams) override;
  [[nodiscard]] std::optional<int> directory_stream() const override { return stream_on_directory; }
  [[nodiscard]] bool is_at_terminal() const override { return has_terminal; }
  std::unique_ptr<dshc::runtime::CallersStream> callers_stream(int /*descriptor*/) override {
    throw dshc::Failure("a machine in memory has no descriptors");
  }
  std::unique_ptr<dshc::runtime::TemporaryDirectory> temporary_directory(const std::string& parent) override;
  dshc::runtime::TerminalReply ask_at_terminal(const std::string& prompt, unsigned timeout) override;
  bool tell_terminal(const std::string& text) override {
    if (has_terminal) prompts.push_back(text);
    return has_terminal;
  }
  dshc::runtime::CardReply ask_on_card(const dshc::runtime::Card& card) override {
    card.deliver("http://127.0.0.1:1/secret");
    prompts.push_back(card.page("/answer", card.timeout));
    return card_reply;
  }
  std::unique_ptr<dshc::runtime::LogFile> open_log(const std::string& path) override;
  std::unique_ptr<dshc::runtime::Snapshot> snapshot(Words roots, dshc::ProgressObserver& observer) override;
  std::unique_ptr<dshc::runtime::StandaloneProxy> open_proxy(const dshc::EffectivePolicy& effective,
                                                             const dshc::Environment& caller,
                                                             const dshc::runtime::ProxyOptions& options,
                                                             unsigned port,
                                                             std::optional<unsigned> timeout) override;
  std::unique_ptr<dshc::runtime::Decoys> decoys() override;
  std::string random_id() override { return "0123456789abcdef"; }

 private:
  MemoryHost& host_;
};

}  // namespace test
