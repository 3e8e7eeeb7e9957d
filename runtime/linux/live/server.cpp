#include "runtime/linux/live/server.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstring>

#include "compiler/sets/solver.hpp"
#include "grammar/support/text.hpp"
#include "runtime/linux/live/operations.hpp"
#include "runtime/linux/mount_tree.hpp"
#include "runtime/linux/namespaces.hpp"
#include "runtime/platform/linux/open_file.hpp"
#include "runtime/platform/posix/system_calls.hpp"
#include "runtime/platform/process.hpp"

namespace dshc::runtime::live {
namespace {

/// The most directories that are bound past FUSE; see choose_plain_binds. Each is one more mount for the
/// sandbox to copy, which slows its start.
constexpr std::size_t kMostPlainBinds = 64;
constexpr int kLockRetryMs = 10;
/// How often to poll without blocking before going to sleep. Requests come in bursts, and waking this process
/// takes longer than answering one.
constexpr int kTriesBeforeSleep = 50;

void enter_namespaces(KeptCapabilities kept) {
  const Identity identity = own_identity();
  must(unshare(CLONE_NEWNS | (kept == KeptCapabilities::kNothing ? CLONE_NEWUSER : 0)), "make namespaces");
  if (kept == KeptCapabilities::kNothing) map_identity(identity);
  keep_mounts_private();
}

class Service {
 public:
  /// A NUL byte is written to the pipe `ready` once every tree is mounted.
  Service(const FileView& view, KeptCapabilities kept, int denials, int ready)
      : view_(view), kept_(kept), ready_(ready), log_(denials), rules_(layers::permissions_of(view), log_) {}

  [[noreturn]] void run() {
    for (const std::string& top : view_.served) add_tree(top);
    enter_namespaces(kept_);
    auto tree = trees_.begin();
    for (const std::string& top : view_.served) {
      choose_plain_binds(top);
      mount_tree(top, *tree++);
    }
    pthread_t second{};
    errno = pthread_create(
        &second, nullptr, [](void* self) -> void* { static_cast<Service*>(self)->bind_and_notify(); }, this);
    if (errno != 0) fail_to("start a thread");
    if (drop_capabilities(kept_) != 0) _exit(kLaunchFailed);
    serve();
  }

 private:
  void add_tree(const std::string& top) {
    try {
      trees_.push_back({rules_, {top, invalidations_}});
    } catch (const SystemError& error) {
      throw Failure(sformat("cannot serve `{}`: {}", top,
                            error.number == EOPNOTSUPP ? "its file system may ignore the case of names"
                                                       : std::strerror(error.number)));
    }
  }

  /// Chooses the subdirectories of `top` in which the policy gives the same rights throughout as the tree's
  /// mount does. They need no filtering, so they are bound over the FUSE mount and run at native speed.
  void choose_plain_binds(const std::string& top) {
    const Rights rights = Rights::anywhere_in(view_.effective, top);
    const Listing listing = view_.files->list(top);
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      if (entry.kind != FileKind::kDirectory || plain_.size() == kMostPlainBinds) continue;
      const std::string path = child_of(top, entry.name);
      const auto is_uniform = [&](Axis axis) {
        const Set& allowed = view_.effective.allowed(axis);
        return rights.has(axis) ? is_subset(Set::beneath(path), allowed)
                                : !overlap(Set::beneath(path), allowed);
      };
      // A link through which a protected name leads is writable by the rules, and only FileRules guards it.
      const auto is_inside = [&](const auto& link) { return is_within(link.first, path); };
      if (std::ranges::all_of(kPathAxes, is_uniform) && std::ranges::none_of(view_.relaying_links, is_inside))
        plain_.emplace_back(path, open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    }
  }

  static void mount_tree(const std::string& top, Tree& tree) {
    const int device = must(open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC), "open /dev/fuse");
    const std::string options =
        sformat("fd={},rootmode=40000,user_id={},group_id={}", device, getuid(), getgid());
    must(mount("dshc", top.c_str(), "fuse", MS_NOSUID | MS_NODEV, options.c_str()),
         sformat("mount FUSE on `{}`", top));
    const std::vector<std::string> words{"dshc"};
    std::vector<char*> pointers = pointers_to(words);
    fuse_args arguments{1, pointers.data(), 0};
    const fuse_lowlevel_ops answers = operations();
    tree.session = fuse_session_new(&arguments, &answers, sizeof answers, &tree);
    if (tree.session == nullptr ||
        fuse_session_mount(tree.session, sformat("/dev/fd/{}", device).c_str()) != 0)
      throw Failure("cannot start a FUSE session");
    tree.nodes.attach_to(tree.session);
  }

  /// The second thread. It makes the plain binds, which look their targets up through FUSE and so need the
  /// first thread to be serving. If a bind fails, FUSE goes on serving that directory. Afterwards the thread
  /// delivers cache invalidations to the kernel.
  [[noreturn]] void bind_and_notify() const {
    for (const auto& [path, source] : plain_) {
      const Descriptor target(open(path.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
      mount(proc_fd_path(source.get()).c_str(), proc_fd_path(target.get()).c_str(), nullptr, MS_BIND | MS_REC,
            nullptr);
    }
    if (drop_capabilities(kept_) != 0) _exit(kLaunchFailed);
    const char nul = '\0';
    write_fully(ready_, {&nul, 1});
    invalidations_.run_sender();
    _exit(kLaunchFailed);
  }

  [[noreturn]] void serve() {
    fuse_buf request{};
    std::vector<pollfd> sources;
    for (;;) {
      bool waiting = false;
      sources.clear();
      for (Tree& tree : trees_) {
        waiting |= tree.locks.retry();
        sources.insert(sources.end(),
                       {{tree.nodes.changes(), POLLIN, 0}, {fuse_session_fd(tree.session), POLLIN, 0}});
      }
      sources.push_back({invalidations_.flush(), POLLOUT, 0});
      int ready = 0;
      for (int tries = 0; ready == 0 && tries < kTriesBeforeSleep; ++tries) {
        ready = poll(sources.data(), sources.size(), 0);
        if (ready == 0) sched_yield();
      }
      if (ready == 0) poll(sources.data(), sources.size(), waiting ? kLockRetryMs : -1);
      auto source = sources.begin();
      for (Tree& tree : trees_) {
        if (source++->revents != 0) tree.nodes.take_changes();
        if (source++->revents != 0 && fuse_session_receive_buf(tree.session, &request) > 0) {
          accept_tmpfile(request);
          fuse_session_process_buf(tree.session, &request);
        }
        // A session ends when the tree's directory is removed on the host, which unmounts it.
        if (fuse_session_exited(tree.session) != 0) _exit(0);
      }
    }
  }

  const FileView& view_;
  KeptCapabilities kept_;
  int ready_;
  DenialLog log_;
  FileRules rules_;
  InvalidationQueue invalidations_;
  std::list<Tree> trees_;
  std::vector<std::pair<std::string, Descriptor>> plain_;
};

[[noreturn]] void run_server(const FileView& view, KeptCapabilities kept, int denials, int ready,
                             pid_t parent) {
  block_all_signals();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  prctl(PR_SET_NAME, "dshc-live");
  close_others({denials, ready});
  // The kernel has already applied the command's umask to the modes in its requests, so the server must add
  // none. Every file that the command has open is open in the server too, so the server needs the highest
  // limit.
  umask(0);
  platform::raise_file_limit();
  try {
    Service(view, kept, denials, ready).run();
  } catch (const std::exception& error) {
    write_fully(ready, error.what());
  }
  _exit(kLaunchFailed);
}

}  // namespace

Server::Server(const FileView& view, KeptCapabilities kept) : denials_(memory_file()) {
  auto [reader, writer] = make_pipe();
  const pid_t parent = getpid();
  process_ = must(fork(), "start the live view");
  if (process_ == 0) run_server(view, kept, denials_.get(), writer.get(), parent);
  writer = Descriptor();
  std::array<char, PIPE_BUF + 1> said{};
  if (read(reader.get(), said.data(), PIPE_BUF) == 1 && said[0] == '\0') {
    for (const char* name :
         kept == KeptCapabilities::kNothing ? std::vector{"user", "mnt"} : std::vector{"mnt"})
      namespaces_.emplace_back(open(sformat("/proc/{}/ns/{}", process_, name).c_str(), O_RDONLY | O_CLOEXEC));
    if (std::ranges::all_of(namespaces_, [](const Descriptor& each) { return each.get() >= 0; })) return;
  }
  end_child(process_);
  throw Failure(
      sformat("`--live` does not work here: {}",
              std::string(said[0] == '\0' ? "its server did not start" : said.data())),
      "it needs Linux 5.8, user namespaces, and a /dev/fuse that you may open; or leave out `--live`");
}

Server::~Server() { end_child(process_); }

std::vector<int> Server::namespaces() const {
  std::vector<int> all;
  all.reserve(namespaces_.size());
  for (const Descriptor& each : namespaces_) all.push_back(each.get());
  return all;
}

std::vector<Denial> Server::denials() const { return read_denials(denials_); }

}  // namespace dshc::runtime::live
