// Adds, removes and renames the entries of directories for a caller.
//
// A name that exists gives EEXIST, and one that does not ENOENT, before the policy is asked. `mkdir -p` and
// `rm -f` rely on that, and neither is a write that a deny has stopped.
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <cstring>

#include "compiler/sets/path.hpp"
#include "runtime/linux/broker/handlers.hpp"

namespace dshc::runtime::broker {
namespace {

bool exists(const Entry& entry) { return type_in(entry.parent.get(), entry.path) != 0; }

bool is_brokered(const Request& request, const std::optional<Entry>& entry) {
  return entry && request.plan.writes.contains(entry->path);
}

/// The entry that the call's arguments `first` and `first + 1` name.
std::optional<Entry> entry_at(const Request& request, std::size_t first) {
  return find_entry(request.caller, request.call.number(first), request.call.arguments.at(first + 1));
}

/// Whether the rename would move a real file into a throwaway layer, with which it would be discarded.
bool would_lose_file(const Request& request, const Entry& from, const Entry& to) {
  const auto& watch = request.plan.watch;
  return watch && watch->lasting.contains(from.path) && !watch->usual.contains(to.path) &&
         request.rules.allows(Axis::kWrite, to.path) && exists(from);
}

}  // namespace

std::string socket_path(const Caller& caller, const Call& call) {
  sockaddr_un address{};
  const auto size = static_cast<std::size_t>(call.number(2));
  if (size > sizeof address || !caller.read(call.arguments[1], &address, size) ||
      address.sun_family != AF_UNIX)
    return "";
  const auto* path = static_cast<const char*>(address.sun_path);
  return {path, strnlen(path, sizeof address.sun_path)};
}

void make_entry(const Request& request) {
  const Caller& caller = request.caller;
  const auto mode = static_cast<mode_t>(request.call.arguments[2]);
  const bool is_directory = request.call.operation == Operation::kMakeDirectory;
  const auto entry = entry_at(request, 0);
  if (!is_brokered(request, entry) || (!is_directory && (S_ISCHR(mode) || S_ISBLK(mode))))
    return caller.leave_to_kernel();
  if (exists(*entry)) return caller.answer(-EEXIST);
  request.rules.require_change(entry->path);
  request.umask.adopt(caller);
  caller.answer(caller.perform([&] {
    return is_directory ? mkdirat(entry->parent.get(), entry->name.c_str(), mode)
                        : mknodat(entry->parent.get(), entry->name.c_str(), mode, 0);
  }));
}

void make_symlink(const Request& request) {
  const Caller& caller = request.caller;
  const auto entry = entry_at(request, 0);
  const auto text = caller.text(request.call.arguments[2]);
  if (!is_brokered(request, entry) || !text) return caller.leave_to_kernel();
  if (exists(*entry)) return caller.answer(-EEXIST);
  request.rules.require_link(entry->path);
  caller.answer(
      caller.perform([&] { return symlinkat(text->c_str(), entry->parent.get(), entry->name.c_str()); }));
}

void bind_socket(const Request& request) {
  const Caller& caller = request.caller;
  const std::string text = socket_path(caller, request.call);
  const auto entry = find_entry(caller, {AT_FDCWD, text});
  if (!is_brokered(request, entry)) return caller.leave_to_kernel();
  if (exists(*entry)) return caller.answer(-EADDRINUSE);
  request.rules.require_change(entry->path);
  const Descriptor socket = caller.duplicate(request.call.number(0));
  checked(socket.get());

  // bind() takes no directory descriptor, and getsockname() returns the path as it was given. So the caller's
  // own path is used, unless it goes through a link: that could lie outside the broker's trees, and have been
  // changed since the check. Then only the name is given, from its directory.
  const Descriptor current = caller.file(AT_FDCWD);
  const std::string current_path = caller.proc().path_of(current).value_or("");
  const bool is_direct =
      text == entry->path || (request.plan.writes.contains(current_path) &&
                              components_of(child_of(current_path, text)) == components_of(entry->path));
  sockaddr_un address{AF_UNIX, {}};
  (is_direct ? text : entry->name).copy(static_cast<char*>(address.sun_path), sizeof address.sun_path);
  request.umask.adopt(caller);
  caller.answer(caller.perform([&] {
    if (fchdir(is_direct && !text.starts_with('/') ? current.get() : entry->parent.get()) != 0) return -1;
    return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  }));
}

void remove_entry(const Request& request) {
  const Caller& caller = request.caller;
  const auto entry = entry_at(request, 0);
  if (!is_brokered(request, entry)) return caller.leave_to_kernel();
  if (!exists(*entry)) return caller.answer(-ENOENT);
  request.rules.require_removal(entry->parent.get(), entry->path);
  caller.answer(caller.perform(
      [&] { return unlinkat(entry->parent.get(), entry->name.c_str(), request.call.number(2)); }));
}

void rename_entry(const Request& request) {
  const Caller& caller = request.caller;
  const auto from = entry_at(request, 0);
  const auto to = entry_at(request, 2);
  const auto flags = static_cast<unsigned>(request.call.number(4));
  if (from && to && would_lose_file(request, *from, *to))
    return caller.answer(flags == RENAME_NOREPLACE && exists(*to) ? -EEXIST : -EROFS);
  if (!from || !to || (!is_brokered(request, from) && !is_brokered(request, to)))
    return caller.leave_to_kernel();
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return caller.answer(-EINVAL);
  if (!exists(*from)) return caller.answer(-ENOENT);
  // Outside the broker's trees the command could change a directory between the check and the move. So fail
  // as between file systems, after which `mv` copies.
  if (!is_brokered(request, from) || !is_brokered(request, to)) return caller.answer(-EXDEV);
  if (flags == RENAME_NOREPLACE && exists(*to)) return caller.answer(-EEXIST);
  request.rules.require_move(from->parent.get(), from->path, to->path);
  request.rules.require_removal(to->parent.get(), to->path);
  if (flags == RENAME_EXCHANGE) request.rules.require_move(to->parent.get(), to->path, from->path);
  caller.answer(caller.perform([&] {
    return renameat2(from->parent.get(), from->name.c_str(), to->parent.get(), to->name.c_str(), flags);
  }));
}

void make_hard_link(const Request& request) {
  const auto& [plan, rules, caller, call, umask] = request;
  if ((call.number(4) & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) != 0) return caller.answer(-EINVAL);
  const int flags = (call.number(4) & AT_EMPTY_PATH) |
                    ((call.number(4) & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW);
  const auto file = find_file(caller, call.number(0), call.arguments[1], flags);
  const auto entry = entry_at(request, 2);
  if (!file || !entry || !file->path.starts_with('/') ||
      (!plan.writes.contains(file->path) && !is_brokered(request, entry)))
    return caller.leave_to_kernel();
  if (exists(*entry)) return caller.answer(-EEXIST);
  // Fail as between two file systems, after which programs copy the file.
  const auto is_outside_writable_trees = [&](const std::string& path) {
    return !request.plan.writes.contains(path) && !request.rules.allows(Axis::kWrite, path);
  };
  if (is_outside_writable_trees(file->path) || is_outside_writable_trees(entry->path))
    return caller.answer(-EXDEV);
  for (const std::string& path : possible_paths(file->path))
    rules.require_alias(path, entry->path, file->status.st_mode & S_IFMT);
  caller.answer(caller.perform([&] {
    return linkat(request.caller.proc().own_files(), Proc::link_to(file->descriptor).c_str(),
                  entry->parent.get(), entry->name.c_str(), AT_SYMLINK_FOLLOW);
  }));
}

}  // namespace dshc::runtime::broker
