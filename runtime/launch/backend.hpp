// One way of confining a command on this machine, such as bwrap, Landlock or Seatbelt.
#pragma once

#include "compiler/files/view.hpp"
#include "runtime/launch/sandbox.hpp"
#include "targets/target.hpp"

namespace dshc::runtime {

/// Overlays on some of the host's directories. What the command writes there is discarded with the sandbox.
/// All paths are real.
struct ThrowawayLayer {
  /// The directories to cover, in tree order. None has a mount point beneath it.
  std::vector<std::string> trees{};
  /// The paths in those trees that bypass the overlays and lead to the host's own files: for writing, and
  /// only for reading and connecting.
  std::vector<std::string> written_through{};
  std::vector<std::string> read_through{};
};

struct LaunchOptions {
  /// The directory in which the command will start, and the variables of dshc's caller.
  ProcessContext caller;
  /// Finds a program on the caller's PATH, passing over any that the sandbox could have written. A back end
  /// must start no other program.
  std::function<std::optional<std::string>(const std::string& name)> find_program;
  /// Use no more of Landlock than this ABI offers, even if the kernel has more.
  unsigned abi = kLatestLandlockAbi;
  /// Whether the user has asked for the live view, which keeps denies in force as files change.
  bool live = false;
  Streams streams{};
  /// If set, this is told why a sandbox will be slow to start.
  std::function<void(const std::string&)> explain_delay{};
  /// If set, this is work that a back end may do while it waits for its sandbox to start. See is_inert().
  std::function<void()> meanwhile{};
  ProxyOptions proxy{};
  /// Whether TMPDIR was made for the command, so that no other program has anything in it.
  bool has_private_tmpdir = false;
  /// Whether to record the files that the kernel refuses too, which slows every `open` down.
  bool watches_files = false;
  /// If this is set as well, every access that this view does not allow is recorded, including sockets and
  /// ports.
  const FileView* baseline = nullptr;
  /// Only for a back end that has_throwaway_layer().
  std::optional<ThrowawayLayer> layer{};
  /// Real paths at which to show an empty directory, if the mounts hide what is there.
  std::vector<std::string> stand_ins{};
  /// The text to show, read-only, in place of each of these existing files. Only for a back end with
  /// namespaces.
  std::map<std::string, std::string> substitutes{};
};

/// Whether something works on this machine, with any details for the user.
struct Availability {
  bool works = false;
  std::string details{};
};

/// A sandbox that is waiting for its command, or else why there is none.
struct Prepared {
  std::unique_ptr<Sandbox> sandbox{};
  std::string problem{};
  /// Whether the back end works on this machine, and failed only on this view. The files may have changed
  /// since.
  bool is_fault_of_view = false;
};

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual TargetId id() const = 0;
  [[nodiscard]] virtual bool has_namespaces() const = 0;
  [[nodiscard]] virtual bool has_throwaway_layer() const { return false; }
  /// Whether prepare() can take a view with a broker. If the back end supports a broker but cannot have one
  /// here, the details say why.
  [[nodiscard]] virtual Availability broker(const EffectivePolicy& /*effective*/) const { return {}; }

  /// A reason why prepare() is bound to fail, such as a missing program, if one is known without trying.
  [[nodiscard]] virtual std::optional<std::string> known_problem(const LaunchOptions& options) = 0;

  /// Whether setting a sandbox up starts no other program and can change nothing on the host. The policy may
  /// then be checked in the meantime, rather than before.
  [[nodiscard]] virtual bool is_inert(const LaunchOptions& /*options*/) const { return false; }

  /// May start the part of the next prepare() that needs no view, so that it runs while the caller builds the
  /// view. To be called only if there is no known_problem(), and while the process has one thread.
  virtual void begin(const EffectivePolicy& /*effective*/, const LaunchOptions& /*options*/) {}

  /// To be called only after begin(). Sets up a sandbox that enforces the view as closely as
  /// the back end can, and adds each difference to `gaps`. The caller decides from those whether the sandbox
  /// may be used. `view` must outlive the sandbox. Throws Refusal if the back end cannot take the policy at
  /// all.
  [[nodiscard]] virtual Prepared prepare(const FileView& view, const LaunchOptions& options, Gaps& gaps) = 0;
};

using Backends = std::vector<std::unique_ptr<Backend>>;

}  // namespace dshc::runtime
