// The broker's answers to the file operations. Each handler answers its caller, or else throws the
// SystemError with which the call is to fail.
//
// Only the broker can change its trees from inside the sandbox, and it handles one call at a time. So what a
// handler has checked is still so when it acts.
#pragma once

#include "runtime/linux/broker/calls.hpp"
#include "runtime/linux/broker/lookup.hpp"
#include "runtime/linux/broker/umask.hpp"
#include "runtime/linux/file_rules.hpp"

namespace dshc::runtime::broker {

struct Request {
  const layers::Broker& plan;
  const FileRules& rules;
  const Caller& caller;
  const Call& call;
  Umask& umask;
};

// watching.cpp: unlike the handlers, this does not answer.
void record_attempt(const Caller& caller, const Call& call, const layers::Watch& watch, DenialLog& log);

// opening.cpp
void open_for_caller(const Request& request);

// entries.cpp
/// The path of a socket file in the address of a call of bind() or connect(), or "" if it has none.
std::string socket_path(const Caller& caller, const Call& call);
void make_entry(const Request& request);
void make_symlink(const Request& request);
void bind_socket(const Request& request);
void remove_entry(const Request& request);
void rename_entry(const Request& request);
void make_hard_link(const Request& request);

// metadata.cpp: Operation::kTruncate, and all after it.
void change_file(const Request& request);

}  // namespace dshc::runtime::broker
