#include "tests/driver/memory_host.hpp"

#include <algorithm>
#include <cerrno>
#include <deque>

#include "compiler/host/host_paths.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"

namespace test {

using namespace dshc;

namespace {

class PendingWrite final : public StagedFile {
 public:
  explicit PendingWrite(std::function<void()> write) : write_(std::move(write)) {}
  void commit() override { write_(); }

 private:
  std::function<void()> write_;
};

}  // namespace

MemoryHost::MemoryHost() : context{"/home/u/ws", {{"HOME", "/home/u"}, {"PATH", "/usr/bin"}}} {
  files_["/"] = std::make_shared<File>(File{FileKind::kDirectory});
  for (const char* each : {"/home/u/ws/.git", "/tmp", "/usr/bin", "/etc"}) directory(each);
  device("/dev/null");
}

void MemoryHost::put(const std::string& path, std::shared_ptr<File> file) {
  const std::string absolute = normalized(Os::kLinux, path_from(Os::kLinux, context.directory, path));
  if (!files_.contains(directory_of(Os::kLinux, absolute))) directory(directory_of(Os::kLinux, absolute));
  files_[absolute] = std::move(file);
}

void MemoryHost::write(const std::string& path, std::string text, unsigned mode) {
  put(path, std::make_shared<File>(File{FileKind::kFile, std::move(text), mode}));
}

void MemoryHost::link(const std::string& path, std::string target) {
  put(path, std::make_shared<File>(File{FileKind::kLink, std::move(target)}));
}

void MemoryHost::directory(const std::string& path) {
  put(path, std::make_shared<File>(File{FileKind::kDirectory}));
}

void MemoryHost::device(const std::string& path) {
  put(path, std::make_shared<File>(File{FileKind::kDevice}));
}

void MemoryHost::hard_link(const std::string& path, const std::string& existing) {
  put(path, files_.at(real_path(existing)));
}

std::string MemoryHost::text(const std::string& path) const {
  return status(path, LastLink::kFollow).is_regular ? file_at(path, LastLink::kFollow).bytes : "(missing)";
}

bool MemoryHost::exists(const std::string& path) const { return status(path, LastLink::kKeep).exists(); }

std::string MemoryHost::locate(const std::string& path, LastLink last) const {
  constexpr int kMostLinks = 40;
  if (path.empty()) throw SystemError(ENOENT);
  std::deque<std::string> pending;
  const auto prepend = [&](const std::string& text) {
    const auto names = components_of(text);
    pending.insert(pending.begin(), names.begin(), names.end());
  };
  prepend(path_from(Os::kLinux, context.directory, path));
  std::string reached = "/";
  for (int links = 0; !pending.empty();) {
    if (!files_.contains(reached)) throw SystemError(ENOENT);
    if (files_.at(reached)->kind != FileKind::kDirectory) throw SystemError(ENOTDIR);
    const std::string next =
        pending.front() == ".." ? std::string(parent_of(reached)) : child_of(reached, pending.front());
    pending.pop_front();
    const auto found = files_.find(next);
    if (found == files_.end() || found->second->kind != FileKind::kLink ||
        (pending.empty() && last == LastLink::kKeep)) {
      reached = next;
      continue;
    }
    if (++links > kMostLinks) throw SystemError(ELOOP);
    if (found->second->bytes.starts_with('/')) reached = "/";
    prepend(found->second->bytes);
  }
  return reached;
}

const MemoryHost::File& MemoryHost::file_at(const std::string& path, LastLink last) const {
  const auto found = files_.find(locate(path, last));
  if (found == files_.end()) throw SystemError(ENOENT);
  return *found->second;
}

FileStatus MemoryHost::status(const std::string& path, LastLink last) const {
  try {
    const File& file = file_at(path, last);
    const auto names =
        std::ranges::count_if(files_, [&](const auto& each) { return each.second.get() == &file; });
    return {file.kind,
            file.mode,
            static_cast<std::uint64_t>(names),
            {0, reinterpret_cast<std::uintptr_t>(&file)},
            file.kind == FileKind::kFile};
  } catch (const SystemError& error) {
    return {error.number == ELOOP ? FileKind::kUnknown : FileKind::kMissing};
  }
}

bool MemoryHost::permits(const std::string& path, Permission permission) const {
  return (status(path, LastLink::kFollow).mode & (0400U >> static_cast<unsigned>(permission))) != 0;
}

std::string MemoryHost::real_path(const std::string& path) const {
  std::string real = locate(path, LastLink::kFollow);
  if (!files_.contains(real)) throw SystemError(ENOENT);
  return real;
}

std::string MemoryHost::link_text(const std::string& path) const {
  const File& file = file_at(path, LastLink::kKeep);
  if (file.kind != FileKind::kLink) throw SystemError(EINVAL);
  return file.bytes;
}

std::vector<DirectoryEntry> MemoryHost::list(const std::string& path, const EntryFilter& wanted) const {
  const std::string real = real_path(path);
  if (files_.at(real)->kind != FileKind::kDirectory) throw SystemError(ENOTDIR);
  if (unlistable.contains(real)) throw SystemError(EACCES);
  std::vector<DirectoryEntry> entries;
  for (const auto& [each, file] : files_) {
    const std::string_view name = name_of(std::string_view(each));
    if (each != "/" && parent_of(each) == real && (!wanted || wanted(name, file->kind)))
      entries.push_back({std::string(name), file->kind});
  }
  return entries;
}

Input MemoryHost::read(const std::string& path, ReadRule rule) const {
  if (path == "-" && rule == ReadRule::kAnyStream) return {"<stdin>", standard_input};
  if (!status(path, LastLink::kFollow).is_regular) throw Failure("cannot read `" + path + "`");
  return {path, text(path).substr(0, limits::kFileBytes + 1), real_path(path)};
}

std::string MemoryHost::peek(const std::string& path, std::size_t most) const {
  return status(path, LastLink::kKeep).is_regular ? text(path).substr(0, most) : "";
}

std::unique_ptr<StagedFile> MemoryHost::stage(const std::string& path, std::string bytes) {
  if (path == "-") return std::make_unique<PendingWrite>([this, bytes] { standard_output += bytes; });
  const std::string real = eventual_path(*this, path);
  if (unwritable.contains(real) || !exists(directory_of(Os::kLinux, real)))
    throw Failure("cannot write `" + path + "`");
  return std::make_unique<PendingWrite>([this, real, bytes] { write(real, bytes); });
}

void MemoryHost::create(const std::string& path, std::string_view bytes, unsigned mode) {
  const std::string real = locate(path, LastLink::kKeep);
  before_creating(real);
  if (files_.contains(real)) throw SystemError(EEXIST);
  if (unwritable.contains(real)) throw SystemError(EACCES);
  write(real, std::string(bytes), mode);
}

void MemoryHost::make_directory(const std::string& path) {
  create(path, "", 0755);
  files_.at(locate(path, LastLink::kKeep))->kind = FileKind::kDirectory;
}

void MemoryHost::remove(const std::string& path) {
  const FileStatus found = status(path, LastLink::kKeep);
  if (found.exists() && (found.kind != FileKind::kDirectory || list(path, {}).empty()))
    files_.erase(locate(path, LastLink::kKeep));
}

}  // namespace test
