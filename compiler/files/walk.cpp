// The walk keeps a queue of directories, each with the positions in the patterns (cursors) that have reached
// it. Visiting a directory advances those cursors over its entries, and queues the subdirectories that
// need a visit.
//
// Nearly all the time goes into system calls, so a long walk is shared among threads. One mutex guards all
// shared state, and a thread releases it only to wait, or to read a directory and match its entries.
#include "compiler/files/walk.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "compiler/files/matcher.hpp"
#include "compiler/host/progress.hpp"

namespace dshc {
namespace {

/// The number of directories to walk before starting more threads. Small trees finish sooner without them.
constexpr std::size_t kDirectoriesBeforeThreads = 64;
constexpr unsigned kMostThreads = 8;

class Walk {
 public:
  Walk(const FileSystem& files, const Patterns& patterns, const WalkOptions& options)
      : files_(files), patterns_(patterns), options_(options) {}

  WalkResult run() {
    for (std::size_t number = 0; number < patterns_.size(); ++number) descend_base(number);
    work();
    for (std::thread& helper : helpers_) helper.join();
    if (failure_) std::rethrow_exception(failure_);
    return std::move(found_);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// Looks up the literal prefix of a pattern one component at a time, stopping at a link or a missing path.
  /// If the pattern has wildcards and its prefix is a directory, queues that directory.
  void descend_base(std::size_t number) {
    const Pattern& pattern = *patterns_[number];
    std::string path = "/";
    FileKind kind = FileKind::kDirectory;
    for (const std::string_view name : components_of(pattern.base())) {
      const std::string child = child_of(path, name);
      kind = kind == FileKind::kDirectory ? files_.status(child).kind : FileKind::kMissing;
      if (kind == FileKind::kUnknown) found_.unreadable.insert(path);
      if (kind == FileKind::kMissing && pattern.is_literal()) found_.missing.insert(pattern.base());
      if (kind == FileKind::kUnknown || kind == FileKind::kMissing) return;
      path = child;
      if (kind == FileKind::kLink) break;
    }
    if (kind == FileKind::kLink) found_.links[path].push_back(number);
    if (pattern.is_literal() && path == pattern.base_path()) note_match(path, {number});
    if (!pattern.is_literal() && kind == FileKind::kDirectory)
      pending_[path].push_back({number, pattern.tail().data()});
  }

  /// The first queued directory that is not beneath one being read. Reading a directory may add cursors to
  /// those beneath it, so they wait, and each is then visited once with all its cursors. The queue is in tree
  /// order, which puts a directory before its descendants.
  auto next_free() {
    return std::ranges::find_if(pending_, [&](const auto& each) {
      return std::ranges::none_of(reading_,
                                  [&](std::string_view above) { return is_within(each.first, above); });
    });
  }

  /// The loop that every thread runs: visits queued directories until none is left or a visit has thrown.
  void work() {
    std::optional<Matcher> matcher;
    Lock lock(mutex_);
    while (!failure_ && !(pending_.empty() && reading_.empty())) {
      const auto next = next_free();
      if (next == pending_.end()) {
        changed_.wait(lock);
        continue;
      }
      auto task = pending_.extract(next);
      reading_.push_back(task.key());
      try {
        if (progress_.count_directory() == kDirectoriesBeforeThreads) start_helpers();
        visit(task.key(), task.mapped(), matcher, lock);
      } catch (...) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
      }
      std::erase(reading_, task.key());
      changed_.notify_all();
    }
  }

  /// Takes the lock, spinning for a while before blocking. The lock is typically held for about a
  /// microsecond, which is much less than it costs to put a thread to sleep and wake it.
  static void relock(Lock& lock) {
    constexpr int kTries = 2000;
    for (int tries = 0; tries < kTries; ++tries) {
      if (lock.try_lock()) return;
    }
    lock.lock();
  }

  void start_helpers() {
    try {
      for (unsigned threads = std::min(std::thread::hardware_concurrency(), kMostThreads); threads > 1;
           --threads)
        helpers_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // A thread could not be started, for example under a limit on processes. Carry on with fewer threads.
    }
  }

  /// Reads one directory and records its matches. `lock` is held on entry and on return, but not while
  /// reading. `latest` is this thread's previous matcher, which is reused if it has the same cursors.
  void visit(const std::string& directory, const Cursors& cursors, std::optional<Matcher>& latest,
             Lock& lock) {
    const bool descends = !is_within(directory, "/proc") && !is_within(directory, "/sys") &&
                          (!options_.worth_entering || options_.worth_entering(directory));
    Listing listing = files_.cached_listing(directory);

    lock.unlock();
    const Matcher& matcher =
        latest && latest->is_for(cursors, descends) ? *latest : latest.emplace(patterns_, cursors, descends);
    const EntryFilter wanted = [&](std::string_view name, FileKind kind) {
      return matcher.wants(name, kind);
    };
    if (matcher.has_no_cursors()) return relock(lock);
    if (!listing) listing = files_.read(directory, options_.remember ? nullptr : wanted);
    std::vector<EntryMatch> matches;
    for (std::size_t i = 0; listing && i < listing->size(); ++i) {
      const DirectoryEntry& entry = (*listing)[i];
      if (wanted(entry.name, entry.kind)) matches.push_back(matcher.follow(directory, entry));
    }
    relock(lock);

    if (!listing) found_.unreadable.insert(directory);
    if (listing && options_.remember) files_.cache_listing(directory, listing);
    for (EntryMatch& match : matches) note(std::move(match));
  }

  /// Records what one entry matched, and queues the entry if patterns continue inside it.
  void note(EntryMatch match) {
    if (!match.matched.empty()) {
      // A directory may be listable but not searchable, and then its entries cannot be examined.
      const FileKind kind = files_.status(match.path).kind;
      if (kind == FileKind::kUnknown) found_.unreadable.emplace(parent_of(match.path));
      if (kind == FileKind::kUnknown || kind == FileKind::kMissing) return;
      note_match(match.path, match.matched);
    }
    if (match.kind == FileKind::kLink)
      return note_link(match.path, std::move(match.matched), match.unfinished);
    if (match.unfinished.empty()) return;
    const auto [waiting, fresh] = pending_.try_emplace(std::move(match.path));
    if (!fresh)
      match.unfinished.insert(match.unfinished.end(), waiting->second.begin(), waiting->second.end());
    waiting->second = std::move(match.unfinished);
  }

  /// Records that the patterns `numbers` match `path`, and applies WalkOptions::look_inside.
  void note_match(const std::string& path, std::vector<std::size_t> numbers) {
    found_.matches.insert(path);
    std::erase_if(numbers, [&](std::size_t number) { return !options_.look_inside.contains(number); });
    const Listing listing =
        !numbers.empty() && files_.status(path).kind == FileKind::kDirectory ? files_.list(path) : nullptr;
    if (!listing) return;
    for (const DirectoryEntry& entry : *listing) {
      const std::string link = child_of(path, entry.name);
      const auto target = entry.kind == FileKind::kLink ? files_.resolve(link) : std::nullopt;
      if (target && !target->links.empty() && files_.status(target->path).kind == FileKind::kFile)
        note_link(link, numbers, {});
    }
  }

  /// Records a link with the patterns `numbers`. The patterns of the `unfinished` cursors are added only if
  /// the link leads to a directory, since they need further components to match.
  void note_link(const std::string& path, std::vector<std::size_t> numbers, const Cursors& unfinished) {
    if (files_.status(path).kind == FileKind::kUnknown) found_.unreadable.emplace(parent_of(path));
    const auto target = files_.status(path).kind == FileKind::kLink ? files_.resolve(path) : std::nullopt;
    if (target && files_.status(target->path).kind == FileKind::kDirectory) {
      for (const Cursor cursor : unfinished) numbers.push_back(cursor.pattern);
    }
    if (numbers.empty()) return;
    std::vector<std::size_t>& all = found_.links[path];
    all.insert(all.end(), numbers.begin(), numbers.end());
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
  }

  const FileSystem& files_;
  const Patterns& patterns_;
  const WalkOptions& options_;
  /// The directories waiting for a visit, with the cursors that have reached each.
  std::map<std::string, Cursors, TreeOrder> pending_;
  WalkResult found_;
  Progress progress_{files_.observer(), "searching for the files that patterns match"};

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The directories that threads are visiting now.
  std::vector<std::string_view> reading_;
  std::vector<std::thread> helpers_;
  std::exception_ptr failure_;
};

}  // namespace

Set beneath_any(const PathSet& trees) {
  std::vector<Set> sets;
  sets.reserve(trees.size());
  for (const std::string& tree : trees) sets.push_back(Set::beneath(tree));
  return Set::of(sets);
}

WalkResult walk_patterns(const FileSystem& files, const Patterns& patterns, const WalkOptions& options) {
  return Walk(files, patterns, options).run();
}

}  // namespace dshc
