// The commands. Each turns its options into a request, calls the driver, and renders the result. It returns
// the exit status, or throws Failure.
#pragma once

#include "cli/arguments/options.hpp"
#include "cli/exit_status.hpp"

namespace dshc::cli {

int build_command(const driver::Context& context, const Options& options);
int check_command(const driver::Context& context, const Options& options);
int checks_command(const driver::Context& context, const Options& options);
int compile_command(const driver::Context& context, const Options& options);
int diff_command(const driver::Context& context, const Options& options);
int explain_command(const driver::Context& context, const Options& options);
int fmt_command(const driver::Context& context, const Options& options);
int import_command(const driver::Context& context, const Options& options);
int init_command(const driver::Context& context, const Options& options);
int learn_command(const driver::Context& context, const Options& options);
int lsp_command(const driver::Context& context, const Options& options);
int proxy_command(const driver::Context& context, const Options& options);
int run_command(const driver::Context& context, const Options& options);
int show_command(const driver::Context& context, const Options& options);
int targets_command(const driver::Context& context, const Options& options);
int verify_command(const driver::Context& context, const Options& options);

}  // namespace dshc::cli
