// The command line as it was typed. Each command reads the fields for its own options, and makes a request to
// the driver of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/context.hpp"
#include "driver/launch/launch.hpp"

namespace dshc::cli {

struct Options {
  /// Positional arguments.
  std::vector<std::string> operands;
  /// Each `NAME=VALUE`.
  std::vector<std::string> definitions;
  std::vector<std::string> targets;
  std::vector<std::string> excluded;
  /// What follows `--` under `run` and `learn`.
  std::vector<std::string> command;
  std::optional<std::string> launcher;
  std::optional<std::string> results;
  bool emit_script = false;
  std::optional<unsigned> timeout;
  std::optional<std::string> escalate;
  std::optional<std::string> reason;
  std::optional<std::string> approver;
  bool card = false;
  std::optional<unsigned> card_fd;
  std::optional<std::string> audit;
  std::optional<unsigned> status_fd;
  std::optional<unsigned> time_limit;
  std::optional<std::string> agent;
  bool mark_denials = false;
  bool live = false;
  bool write = false;
  bool yes = false;
  bool no_modules = false;
  /// `--port` or `--proxy-port`.
  std::optional<unsigned> port;
  std::optional<std::string> mode;
  std::optional<std::string> os;
  std::optional<std::string> from;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> report;
  std::optional<std::string> root;
  bool portable = false;
  std::optional<std::string> base;
  std::optional<unsigned> abi;
  bool strict = false;
  bool quiet = false;
  bool here = false;
  bool with_users = false;
  bool agents = false;
  /// `--check`.
  bool check_only = false;
  bool from_stdin = false;
};

/// Spells the options of `command` that name files as a Host on `os` takes them.
void respell_paths(Os os, const std::string& command, Options& options);

// These turn the options that several commands share into parts of a request. They throw Failure.

/// `-D`, `--mode`, `--os`, `--strict` and `-q`.
driver::Choices choices_of(const Options& options);

/// `--target`, `--abi` and `--live`, for a command that starts a program.
driver::SandboxChoice sandbox_choice_of(const driver::Context& context, const Options& options);

/// The first positional argument, for a command whose only one is optional.
std::optional<std::string> optional_operand(const Options& options);

/// The first positional argument, or else the default policy.
std::string policy_operand(const driver::Context& context, const Options& options);

}  // namespace dshc::cli
