// dshc's side of a sandbox init.
#pragma once

#include <functional>

#include "runtime/linux/channel.hpp"
#include "runtime/linux/job.hpp"
#include "runtime/platform/linux/signals.hpp"

namespace dshc::runtime {

/// This program's file, for starting it again inside bwrap.
class OwnProgram {
 public:
  OwnProgram();
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }

 private:
  std::string path_;
  Descriptor file_;
};

/// What a command gets in place of dshc's own standard streams.
struct Streams {
  /// Descriptors, if not negative.
  int input = -1;
  int output = -1;
  /// If set, standard error is a pipe, and this is given what comes through it. It returns false to close it.
  std::function<bool(std::string_view)> errors{};
};

struct Bwrap {
  std::string path;
  /// Where dshc is found inside.
  std::string init;
  /// Those that bwrap starts in.
  std::vector<int> namespaces{};
};

class Sandbox {
 public:
  /// Starts a sandbox init directly, or else a `bwrap`, which waits for configure().
  Sandbox(const std::optional<Bwrap>& bwrap, const OwnProgram& program, Streams streams);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  /// Ends what is still running, and waits for it.
  ~Sandbox();

  /// Lets bwrap go on. Until then signals act on dshc as usual.
  void configure(const bwrap::Options& options);
  /// Waits for the sandbox init. If bwrap fails instead, returns what it said.
  std::optional<std::string> start_error();
  /// Returns the command's status. Signals, stops and the terminal pass through as if dshc were not there.
  /// After `timeout` seconds, if not 0, the command is killed.
  /// `on_end` is called once no process of the command is left, while the sandbox is still being taken down.
  int run(Job job, unsigned timeout = 0, const std::function<void()>& on_end = {});

  /// A TCP socket in the sandbox's network; see request_socket.
  [[nodiscard]] Descriptor inner_socket(int family) const { return request_socket(supply_.get(), family); }

 private:
  /// Says whether there was anything.
  bool pass_on_errors();

  std::unique_ptr<const Signals> signals_ = std::make_unique<const Signals>();
  Streams streams_;
  Descriptor errors_;
  Descriptor channel_;
  Descriptor supply_;
  Descriptor options_;
  Descriptor bwrap_errors_;
  pid_t child_ = 0;
  bool ready_ = false;
};

}  // namespace dshc::runtime
