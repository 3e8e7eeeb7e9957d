#include "tests/driver/fake_runtime.hpp"

#include <cerrno>

namespace test {

using namespace dshc;

namespace {

class FakeSandbox final : public runtime::Sandbox {
 public:
  FakeSandbox(FakeRuntime& owner, Started planned) : owner_(owner), planned_(std::move(planned)) {}

  runtime::OpenedNetwork open_network() override { return owner_.ports; }

  runtime::Ending run(const runtime::Command& command) override {
    planned_.command = command;
    owner_.started.push_back(planned_);
    ending_ = owner_.play(planned_);
    return {runtime::Ending::Cause::kExit, ending_.status};
  }

  [[nodiscard]] std::string output() const override { return ending_.output; }
  [[nodiscard]] std::vector<runtime::Denial> denials() const override {
    if (!owner_.can_collect_denials) throw Failure("the denials are lost");
    return owner_.denials;
  }
  [[nodiscard]] std::optional<runtime::AttemptLog> attempts() const override { return owner_.attempts; }

 private:
  FakeRuntime& owner_;
  Started planned_;
  Ending ending_;
};

class FakeBackend final : public runtime::Backend {
 public:
  FakeBackend(FakeRuntime& owner, BackendScript script) : owner_(owner), script_(std::move(script)) {}

  [[nodiscard]] TargetId id() const override { return script_.id; }
  [[nodiscard]] bool has_namespaces() const override { return id() != TargetId::kLandlock; }
  [[nodiscard]] bool has_throwaway_layer() const override { return script_.has_layer; }
  [[nodiscard]] runtime::Availability broker(const EffectivePolicy& /*effective*/) const override {
    return {script_.has_layer};
  }
  [[nodiscard]] bool is_inert(const runtime::LaunchOptions& /*options*/) const override {
    return script_.is_inert;
  }

  std::optional<std::string> known_problem(const runtime::LaunchOptions& /*options*/) override {
    return script_.problem.empty() || script_.fails_late ? std::nullopt : std::optional(script_.problem);
  }

  runtime::Prepared prepare(const FileView& view, const runtime::LaunchOptions& options,
                            Gaps& gaps) override {
    owner_.prepared.push_back(name_of(id()));
    if (script_.on_prepare) script_.on_prepare(view.effective.policy());
    for (const Code code : script_.gaps)
      gaps.add(code, nullptr, Axis::kRead, view.effective.everything(Axis::kRead), "a gap of the fake");
    if (!script_.problem.empty()) return {nullptr, script_.problem, script_.blames_view};
    return {std::make_unique<FakeSandbox>(owner_, Started{name_of(id()),
                                                          {},
                                                          options.streams,
                                                          view.effective.allowed(Axis::kWrite),
                                                          options.proxy,
                                                          options.find_program("bwrap").value_or(""),
                                                          options.substitutes,
                                                          view.effective.allowed(Axis::kRead),
                                                          options.layer})};
  }

 private:
  FakeRuntime& owner_;
  BackendScript script_;
};

class FakeDirectory final : public runtime::TemporaryDirectory {
 public:
  FakeDirectory(MemoryHost& host, std::string path) : host_(host), path_(std::move(path)) {
    host.directory(path_);
  }
  FakeDirectory(const FakeDirectory&) = delete;
  FakeDirectory& operator=(const FakeDirectory&) = delete;
  ~FakeDirectory() override { host_.remove(path_); }  // NOLINT(bugprone-exception-escape)

  [[nodiscard]] const std::string& path() const override { return path_; }

 private:
  MemoryHost& host_;
  std::string path_;
};

class FakeLog final : public runtime::LogFile {
 public:
  FakeLog(FakeRuntime& owner, MemoryHost& host, std::string path)
      : owner_(owner), host_(host), path_(std::move(path)) {}

  [[nodiscard]] Facts facts() const override { return owner_.log_facts; }
  void make_private() override { owner_.log_is_private = true; }

  void append(const std::string& line, bool /*durable*/) override {
    if (has(line, R"("event":")" + owner_.unloggable_event + "\"")) throw SystemError(ENOSPC);
    owner_.log.push_back(line);
    host_.write(path_, host_.text(path_) + line + "\n", 0600);
  }

 private:
  FakeRuntime& owner_;
  MemoryHost& host_;
  std::string path_;
};

class FakeSnapshot final : public runtime::Snapshot {
 public:
  explicit FakeSnapshot(const FakeRuntime& owner) : owner_(owner) {}
  [[nodiscard]] std::vector<runtime::FileChange> changes() const override { return owner_.changes(); }

 private:
  const FakeRuntime& owner_;
};

class FakeProxy final : public runtime::StandaloneProxy {
 public:
  explicit FakeProxy(const FakeRuntime& owner) : owner_(owner) {}

  [[nodiscard]] unsigned port() const override { return 3128; }
  [[nodiscard]] bool has_upstream() const override { return owner_.has_upstream; }
  [[nodiscard]] bool is_own_upstream() const override { return owner_.is_own_upstream; }
  void serve() override { owner_.serve(); }

 private:
  const FakeRuntime& owner_;
};

/// Files only: it has no sockets or ports.
class FakeDecoys final : public runtime::Decoys {
 public:
  FakeDecoys(MemoryHost& host, bool works) : host_(host), works_(works) {}

  [[nodiscard]] const std::string& root() const override { return root_; }
  void make_directory(const std::string& path) override { host_.directory(path); }
  void make_file(const std::string& path) override {
    if (!works_) throw runtime::DecoyError("the disk is full");
    host_.write(path, "decoy\n", 0700);
  }
  bool make_socket(const std::string& /*path*/) override { return false; }
  std::optional<unsigned> hold_port(unsigned /*port*/, bool /*udp*/) override { return std::nullopt; }
  void remove_file(const std::string& path) override { host_.remove(path); }
  void save_by_rename(const std::string& path) override { make_file(path); }
  bool take_datagram(const std::string& /*port*/) override { return false; }
  Words probe_command(const std::optional<std::string>& /*copy*/) override { return {"probe"}; }

 private:
  MemoryHost& host_;
  bool works_;
  std::string root_ = "/tmp/decoys";
};

}  // namespace

Words FakeRuntime::commands() const {
  Words all;
  for (const Started& each : started) all.push_back(each.sandbox + ": " + each.command.arguments.front());
  return all;
}

runtime::Backends FakeRuntime::backends() {
  runtime::Backends all;
  for (const BackendScript& script : scripts) all.push_back(std::make_unique<FakeBackend>(*this, script));
  return all;
}

std::unique_ptr<runtime::Sandbox> FakeRuntime::unconfined(const runtime::Streams& streams) {
  return std::make_unique<FakeSandbox>(*this, Started{"unconfined", {}, streams, {}, {}});
}

std::unique_ptr<runtime::TemporaryDirectory> FakeRuntime::temporary_directory(const std::string& parent) {
  std::string path = (parent.empty() ? "/tmp" : parent) + "/private";
  while (host_.exists(path)) path += "+";
  return std::make_unique<FakeDirectory>(host_, path);
}

runtime::TerminalReply FakeRuntime::ask_at_terminal(const std::string& prompt, unsigned /*timeout*/) {
  prompts.push_back(prompt);
  return reply;
}

std::unique_ptr<runtime::LogFile> FakeRuntime::open_log(const std::string& path) {
  host_.write(path, "", 0600);
  return std::make_unique<FakeLog>(*this, host_, path);
}

std::unique_ptr<runtime::Snapshot> FakeRuntime::snapshot(Words /*roots*/, ProgressObserver& /*observer*/) {
  return std::make_unique<FakeSnapshot>(*this);
}

std::unique_ptr<runtime::StandaloneProxy> FakeRuntime::open_proxy(const EffectivePolicy& /*effective*/,
                                                                  const Environment& /*caller*/,
                                                                  const runtime::ProxyOptions& options,
                                                                  unsigned /*port*/,
                                                                  std::optional<unsigned> /*timeout*/) {
  proxies.push_back(options);
  return std::make_unique<FakeProxy>(*this);
}

std::unique_ptr<runtime::Decoys> FakeRuntime::decoys() {
  return std::make_unique<FakeDecoys>(host_, can_make_decoys);
}

}  // namespace test
