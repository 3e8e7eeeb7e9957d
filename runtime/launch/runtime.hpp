// What `run` and `verify` need from the operating system beyond a Host's files: processes, sandboxes and the
// terminal.
//
// These are mechanisms. The driver decides whether, and in which order, to use them, and its tests replace
// this interface with a fake.
#pragma once

#include "compiler/host/progress.hpp"
#include "runtime/events/audit.hpp"
#include "runtime/launch/backend.hpp"
#include "runtime/launch/card.hpp"
#include "runtime/launch/decoys.hpp"

namespace dshc::runtime {

/// A private directory that is removed, with its contents, when this object is destroyed or dshc is killed.
class TemporaryDirectory {
 public:
  virtual ~TemporaryDirectory() = default;
  /// Real and absolute.
  [[nodiscard]] virtual const std::string& path() const = 0;
};

/// What a person typed at the terminal, or else why there is no answer.
struct TerminalReply {
  std::optional<std::string> line{};
  std::string problem{};
};

/// A descriptor that dshc's caller has opened for it to write to.
class CallersStream {
 public:
  virtual ~CallersStream() = default;
  /// The real path of the file, if it has one.
  [[nodiscard]] virtual std::optional<std::string> path() const = 0;
  /// Throws SystemError.
  virtual void write(std::string_view bytes) = 0;
};

/// Methods throw Failure unless they say otherwise.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The system whose sandboxes this starts.
  [[nodiscard]] virtual Os os() const = 0;

  /// The back ends for one launch, the strongest first.
  [[nodiscard]] virtual Backends backends() = 0;
  /// Tries the back end of a target, which must be for this system.
  [[nodiscard]] virtual Availability availability(TargetId target) = 0;

  /// A Sandbox that confines nothing. It still ends the processes that its command leaves behind.
  [[nodiscard]] virtual std::unique_ptr<Sandbox> unconfined(const Streams& streams) = 0;

  /// The number of one of dshc's standard streams that is open on a directory, if there is such a stream.
  [[nodiscard]] virtual std::optional<int> directory_stream() const = 0;

  /// Whether standard input and output are a terminal.
  [[nodiscard]] virtual bool is_at_terminal() const = 0;

  /// Made in `parent`, or in the system's usual place if `parent` cannot be used.
  [[nodiscard]] virtual std::unique_ptr<TemporaryDirectory> temporary_directory(
      const std::string& parent) = 0;

  /// Shows `prompt` on the controlling terminal, and waits `timeout` seconds for a line typed after it.
  [[nodiscard]] virtual TerminalReply ask_at_terminal(const std::string& prompt, unsigned timeout) = 0;
  /// Shows `text` on the controlling terminal. Returns false if there is none.
  [[nodiscard]] virtual bool tell_terminal(const std::string& text) = 0;
  /// Serves `card` on loopback, at a secret address, and waits for the answer.
  [[nodiscard]] virtual CardReply ask_on_card(const Card& card) = 0;

  /// Opens or creates an audit log at a real path, following no link. Throws SystemError.
  [[nodiscard]] virtual std::unique_ptr<LogFile> open_log(const std::string& path) = 0;
  /// Takes over `descriptor`. Throws if the command could write to it other than by the path of its file,
  /// which the driver can protect.
  [[nodiscard]] virtual std::unique_ptr<CallersStream> callers_stream(int descriptor) = 0;
  /// Records the state of the trees at `roots`, following no link.
  [[nodiscard]] virtual std::unique_ptr<Snapshot> snapshot(std::vector<std::string> roots,
                                                           ProgressObserver& observer) = 0;

  [[nodiscard]] virtual std::unique_ptr<Decoys> decoys() = 0;

  /// Sixteen hexadecimal digits that no other process can predict.
  [[nodiscard]] virtual std::string random_id() = 0;
};

}  // namespace dshc::runtime
