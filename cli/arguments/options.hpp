// The command line, parsed, and the commands that act on it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc::cli {

/// The exit status.
enum Status { kFine = 0, kNo = 1, kCannotAnswer = 2, kNotRun = 125 };

struct Options {
  /// Positional arguments.
  std::vector<std::string> operands;
  /// Each `NAME=VALUE`.
  std::vector<std::string> definitions;
  std::vector<std::string> targets;
  /// What follows `--` under `run`.
  std::vector<std::string> command;
  std::optional<std::string> launcher;
  std::optional<std::string> results;
  bool emit_script = false;
  std::optional<unsigned> timeout;
  std::optional<std::string> escalate;
  std::optional<std::string> reason;
  std::optional<std::string> approver;
  std::optional<std::string> audit;
  bool mark_denials = false;
  bool live = false;
  /// `--port` or `--proxy-port`.
  std::optional<unsigned> port;
  std::optional<std::string> mode;
  std::optional<std::string> os;
  std::optional<std::string> from;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> report;
  std::optional<std::string> root;
  std::optional<unsigned> abi;
  bool strict = false;
  bool quiet = false;
  bool here = false;
  bool with_users = false;
  /// `--check`.
  bool check_only = false;
  bool from_stdin = false;

  /// The least severity that fails a command.
  [[nodiscard]] Severity fatal() const { return strict ? Severity::kWarning : Severity::kError; }
};

/// Each returns the exit status, or throws Failure.
int compile_command(const Options& options);
int check_command(const Options& options);
int checks_command(const Options& options);
int targets_command(const Options& options);
int explain_command(const Options& options);
int show_command(const Options& options);
int diff_command(const Options& options);
int import_command(const Options& options);
int init_command(const Options& options);
int fmt_command(const Options& options);
int build_command(const Options& options);
int lsp_command(const Options& options);
int run_command(const Options& options);
int proxy_command(const Options& options);
int verify_command(const Options& options);

}  // namespace dshc::cli
