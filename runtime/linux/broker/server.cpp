#include "runtime/linux/broker/server.hpp"

#include "runtime/platform/linux/open_file.hpp"

namespace dshc::runtime::broker {

Server::Server(layers::Broker plan, const landlock::Ruleset& command_rules, int denials, int proc)
    : plan_(std::move(plan)),
      log_(denials),
      rules_(plan_.permissions, log_),
      proc_(proc >= 0 ? Descriptor(proc) : open_file(AT_FDCWD, "/proc", O_PATH | O_DIRECTORY)),
      command_layer_(command_rules),
      spares_(plan_.spare_directories, command_layer_, log_) {
  LandlockLayer own_layer(plan_.ruleset);
  own_layer.grant(proc_.root(), landlock::kRead);
  own_layer.enter();
}

void Server::watch(int listener, const seccomp_notif& notification) {
  if (!plan_.watch) return;
  try {
    record_attempt({proc_, listener, notification.id, static_cast<pid_t>(notification.pid), {}},
                   decoder_.decode(notification.data), *plan_.watch, log_);
  } catch (const SystemError&) {
    // The caller has been killed.
  }
}

void Server::handle(int listener, const seccomp_notif& notification) {
  const auto thread = static_cast<pid_t>(notification.pid);
  const auto fail = [&](int error) { Caller(proc_, listener, notification.id, thread, {}).answer(-error); };
  try {
    dispatch({proc_, listener, notification.id, thread, nested_layers_.of(thread)},
             decoder_.decode(notification.data));
  } catch (const SystemError& error) {
    fail(error.number);
  } catch (const std::exception&) {
    // Such as a question about a pattern that has run out of budget.
    fail(EACCES);
  }
}

void Server::dispatch(const Caller& caller, const Call& call) {
  const Request request{plan_, rules_, caller, call, umask_};
  switch (call.operation) {
    case Operation::kNone:
      return caller.answer(-ENOSYS);
    case Operation::kOpen:
    case Operation::kOpenHow:
      return open_for_caller(request);
    case Operation::kMakeDirectory:
    case Operation::kMakeNode:
      return make_entry(request);
    case Operation::kMakeSymlink:
      return make_symlink(request);
    case Operation::kBind:
      return bind_socket(request);
    case Operation::kConnect:
      return caller.leave_to_kernel();
    case Operation::kRemove:
      return remove_entry(request);
    case Operation::kRename:
      return rename_entry(request);
    case Operation::kMakeHardLink:
      return make_hard_link(request);
    case Operation::kExecute:
      // An exec goes through the broker even if there are no spares. That makes it wait until the broker has
      // closed its own descriptor of a new file, since a file that is open for writing cannot be run.
      spares_.prepare_to_run(request);
      return caller.leave_to_kernel();
    case Operation::kRestrictSelf:
      // Without a ruleset, the call only sets options for logging.
      if (call.number(0) >= 0 && are_valid_layer_flags(call.number(1)))
        nested_layers_.add(caller.thread(), caller.duplicate(call.number(0)));
      return caller.leave_to_kernel();
    default:
      return change_file(request);
  }
}

}  // namespace dshc::runtime::broker
