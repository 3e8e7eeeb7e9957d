// This is the only file that includes CLI11, whose header is slow to compile.
#include "cli/arguments/command_line.hpp"

#include <CLI/CLI.hpp>

#include <sstream>

#include "cli/arguments/manual.hpp"
#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "grammar/support/text.hpp"
#include "targets/target.hpp"

namespace dshc::cli {
namespace {

constexpr const char* kOverview = R"(Examples:
  dshc init
  dshc compile policy.dsh --target seatbelt -o policy.sb
  dshc check --strict
  dshc explain policy.dsh read ~/.ssh/id_rsa
  dshc diff old.dsh new.dsh
  dshc run -- make test

Exit status: 0 fine; 1 the answer is no; 2 dshc could not answer.
`dshc COMMAND --help` describes a command.)";

constexpr const char* kBackends = "linux, bwrap, landlock or seatbelt; else the strongest that works";

using Action = std::function<int(const driver::Context&, const Options&)>;

class Parser {
 public:
  /// With `only_run`, the other commands are not declared. That shortens the start of `dshc run`, which a
  /// harness may call thousands of times.
  explicit Parser(bool only_run) {
    app_.set_version_flag("--version", "dshc " DSHC_VERSION);
    app_.footer(kOverview);
    app_.get_formatter()->column_width(28);
    if (only_run) {
      add_run();
      return;
    }
    add_compile();
    add_check();
    add_questions();
    add_run();
    add_learn();
    add_proxy();
    add_verify();
    add_project();
    add_import();
    add_catalogues();
  }

  int run(const driver::Context& context, std::vector<std::string> arguments) {
    // A hidden command, with which the build makes the man page.
    if (arguments == std::vector<std::string>{"__man"}) {
      print(man_page(described()));
      return kFine;
    }
    if (!arguments.empty() && !arguments[0].starts_with('-') && !actions_.contains(arguments[0])) {
      std::vector<std::string> names;
      for (const auto& action : actions_) names.push_back(action.first);
      throw Failure(sformat("unknown command `{}`", arguments[0]), suggestion(arguments[0], names));
    }
    // What follows `--` is the command to run. It is kept from CLI11, which would try to interpret it.
    if (const auto dashes = std::ranges::find(arguments, "--");
        starts_a_program(arguments) && dashes != arguments.end()) {
      options_.command.assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    try {
      // CLI11 takes the arguments last first.
      app_.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
      std::ostringstream text;
      app_.exit(request, text);
      print(text.str());
      return kFine;
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      throw Failure(error.what(),
                    sformat("see `dshc {}--help`", chosen.empty() ? "" : chosen.front()->get_name() + " "));
    }
    if (app_.get_subcommands().empty()) {
      print(app_.help(), Stream::kErr);
      return kCannotAnswer;
    }
    const std::string& name = app_.get_subcommands().front()->get_name();
    respell_paths(context.host.os(), name, options_);
    return actions_.at(name)(context, options_);
  }

 private:
  CLI::App& command(const char* name, const char* summary, Action action, const std::string& examples) {
    actions_[name] = std::move(action);
    app_.require_subcommand(0, 1);
    return *app_.add_subcommand(name, summary)->footer("Examples:\n  " + examples);
  }

  static void value(CLI::App& app, const char* name, std::optional<std::string>& into, const char* type,
                    const char* help) {
    app.add_option_function<std::string>(
           name, [&into](const std::string& text) { into = text; }, help)
        ->type_name(type);
  }

  static CLI::Option* repeated(CLI::App& app, const char* name, std::vector<std::string>& into,
                               const char* type, const char* help) {
    return app.add_option(name, into, help)->type_name(type)->allow_extra_args(false);
  }

  void operands(CLI::App& app, const char* names, const char* help, int least, int most) {
    app.add_option(names, options_.operands, help)->type_name("")->required(least > 0)->expected(1, most);
  }

  /// Adds the options of driver::Choices, and `--format` unless `formats`, its help, is null.
  void common(CLI::App& app, const char* formats) {
    repeated(app, "-D", options_.definitions, "NAME=VALUE", "Give a parameter a value");
    value(app, "--mode", options_.mode, "NAME", "The mode to use");
    value(app, "--os", options_.os, "SYSTEM", "linux, macos or windows");
    if (formats != nullptr) value(app, "--format", options_.format, "F", formats);
    strict_and_quiet(app);
  }

  void strict_and_quiet(CLI::App& app) {
    app.add_flag("--strict", options_.strict, "Fail on warnings that the policy has not accepted");
    app.add_flag("-q,--quiet", options_.quiet,
                 "Say less, but still say if a sandbox made here allows more than its policy");
  }

  static void number(CLI::App& app, const char* name, std::optional<unsigned>& into, unsigned least,
                     unsigned most, const char* help) {
    app.add_option_function<unsigned>(
           name, [&into](unsigned given) { into = given; }, help)
        ->type_name("N")
        ->check(CLI::Range(least, most));
  }

  void abi(CLI::App& app) {
    number(app, "--abi", options_.abi, 1, kLatestLandlockAbi, "The Landlock ABI to lower for");
  }

  void report_file(CLI::App& app) {
    value(app, "-o,--output", options_.output, "FILE", "Write the report here, not to standard output");
  }

  void add_compile() {
    CLI::App& app =
        command("compile", "Check a policy and lower it to a sandbox's own format", compile_command,
                "dshc compile policy.dsh --target seatbelt -o policy.sb\n"
                "  dshc compile policy.dsh --target bwrap --mode workspace-write --report report.json\n"
                "  dshc compile policy.dsh --target landlock --root image/rootfs -D WORKSPACE=/src");
    operands(app, "POLICY", "A policy file, or - for standard input", 1, 1);
    repeated(app, "-t,--target", options_.targets, "TARGET", "One of those that `dshc targets` lists")
        ->required();
    value(app, "-o,--output", options_.output, "FILE", "Write the artifact here, not to standard output");
    value(app, "--report", options_.report, "FILE", "Write each rule's verdict as JSON, also on failure");
    value(app, "--root", options_.root, "DIR", "Read DIR as the file system (landlock, bwrap)");
    app.add_flag("--portable", options_.portable, "Make it for any machine, from the policy alone");
    number(app, "--proxy-port", options_.port, 1, 65535, "Leave host rules to `dshc proxy` on this port");
    abi(app);
    common(app, "One of the target's formats; see `dshc targets`");
  }

  void add_check() {
    CLI::App& app = command("check", "Prove that policies are complete and expose no secret", check_command,
                            "dshc check\n  dshc check sandbox/ --strict --target bwrap --format json");
    operands(app, "PATH", "Policy files, directories of *.dsh files, or -; else the project's policy.dsh", 0,
             -1);
    repeated(app, "-t,--target", options_.targets, "TARGET", "Add this target's gaps");
    app.add_flag("--here", options_.here, "Check again with this machine's parameters and files");
    app.add_flag("--with-users", options_.with_users,
                 "Also check the repository's policies that use these files");
    app.add_flag("--agents", options_.agents,
                 "In directories, also find agents' settings and Seatbelt profiles");
    repeated(app, "--exclude", options_.excluded, "PATH", "In directories, leave out this file or folder");
    abi(app);
    common(app, "text, json, sarif or github");
  }

  void add_questions() {
    CLI::App& explain =
        command("explain", "Say whether one access is allowed, and by which rule", explain_command,
                "dshc explain policy.dsh write .git/config\n"
                "  dshc explain policy.dsh connect example.com:443\n"
                "  echo 'read ~/.aws/credentials' | dshc explain policy.dsh --stdin");
    operands(explain, "POLICY", "A policy, followed by AXIS and SUBJECT unless --stdin is given", 1, 3);
    explain.add_flag("--stdin", options_.from_stdin, "Answer each `AXIS SUBJECT` line with a line of JSON");
    common(explain, "text or json");

    CLI::App& show = command(
        "show", "Show what a policy allows, on one screen", show_command,
        "dshc show policy.dsh --mode workspace-write --os macos\n  dshc show --format html -o policy.html");
    operands(show, "POLICY", "A policy file, or - for standard input; else the project's policy.dsh", 0, 1);
    report_file(show);
    common(show, "text, full or html; the second shortens no list");

    CLI::App& diff = command("diff", "Compare what two policies allow", diff_command,
                             "dshc diff old.dsh new.dsh\n  dshc diff --base origin/main\n"
                             "  git show main:policy.dsh | dshc diff - policy.dsh --format markdown");
    diff.add_option("POLICIES", options_.operands,
                    "The old policy and the new one; with --base, those to judge, or else all")
        ->type_name("");
    value(diff, "--base", options_.base, "REVISION",
          "Fail if a sandbox allows more than at this git revision");
    diff.add_flag("--agents", options_.agents,
                  "With --base, also judge agents' settings and Seatbelt profiles");
    report_file(diff);
    common(diff, "text, json, markdown or html");
  }

  void add_import() {
    CLI::App& app =
        command("import", "Print a policy that allows what another tool's settings do", import_command,
                "dshc import .claude/settings.json >policy.dsh\n  dshc import profile.txt --from sbpl");
    operands(app, "FILE", "The tool's file, or - for standard input", 1, 1);
    app.add_flag("--strict", options_.strict,
                 "Fail if the file has a trap, or something is not carried over");
    for (const char* name : {"import", "check", "explain", "show", "diff", "verify"})
      value(*app_.get_subcommand(name), "--from", options_.from, "TOOL",
            "claude, codex, codex-rules, cursor, dsh, gemini, gemini-policy, opencode, sbpl or srt");
  }

  void add_catalogues() {
    CLI::App& checks = command("checks", "List the codes of findings and gaps, or explain one",
                               checks_command, "dshc checks\n  dshc checks secret-readable");
    checks.add_option("CODE", options_.operands, "The code to explain")->expected(0, 1);
    value(checks, "--format", options_.format, "F", "text or markdown");
    command("targets", "Show what each target can enforce, and whether it works here", targets_command,
            "dshc targets");
  }

  void add_project() {
    CLI::App& init = command("init", "Write a policy.dsh for this project and this machine", init_command,
                             "dshc init\n  dshc init --agent claude-code\n  dshc init ci-build");
    value(init, "--agent", options_.agent, "NAME",
          "Also for claude-code, codex, copilot, gemini or opencode");
    init.add_option("PRESET", options_.operands, "A preset to start from")->expected(0, 1);

    CLI::App& fmt = command("fmt", "Lay policies out in the canonical way", fmt_command,
                            "dshc fmt policy.dsh\n  dshc fmt --check sandbox/");
    operands(fmt, "PATH", "Policy files, directories of *.dsh files, or -", 1, -1);
    fmt.add_flag("--check", options_.check_only, "Write nothing, and fail if a file would change");
    fmt.add_flag("-q,--quiet", options_.quiet, "Say less; the exit status is the same");

    CLI::App& build = command("build", "Compile every output that dshc.yaml lists", build_command,
                              "dshc build --check\n  # dshc.yaml\n  policies:\n    - source: policy.dsh\n    "
                              "  outputs:\n        - {target: seatbelt, path: profiles/policy.sb}");
    build.add_option("FILE", options_.operands, "The project file; else the nearest dshc.yaml")
        ->expected(0, 1);
    build.add_flag("--check", options_.check_only,
                   "Write nothing, and fail if an output is missing or stale");
    strict_and_quiet(build);

    // Editors pass `--stdio` to every language server, so it is accepted and ignored.
    command("lsp", "Serve an editor over standard input and output", lsp_command, "dshc lsp")
        .add_flag("--stdio")
        ->description("The only transport");
    const auto complete = [this](const driver::Context& /*context*/, const Options& options) {
      print(completions(options.operands.front(), described()));
      return kFine;
    };
    operands(command("completions", "Print a shell's completion script", complete,
                     "dshc completions bash >~/.local/share/bash-completion/completions/dshc"),
             "SHELL", "bash, zsh or fish", 1, 1);
  }

  void sandbox_options(CLI::App& app, const char* targets, const char* formats) {
    app.add_flag("--live", options_.live,
                 "Keep denies in force for files that appear or change after launch");
    repeated(app, "-t,--target", options_.targets, "TARGET", targets);
    abi(app);
    common(app, formats);
  }

  void add_run() {
    CLI::App& run = command("run", "Run a command under a policy (Linux, macOS)", run_command,
                            "dshc run -- make test\n  dshc run policy.dsh --mode workspace-write "
                            "--target landlock -- sh");
    operands(run, "POLICY", "A policy, else the project's policy.dsh; then `--` and the command", 0, 1);
    value(run, "--escalate", options_.escalate, "MODE", "Ask a person for this mode, for this one call");
    value(run, "--reason", options_.reason, "TEXT", "Why the escalation is needed");
    value(run, "--approver", options_.approver, "PROGRAM", "Ask this program, not the terminal");
    run.add_flag("--card", options_.card, "Ask in the browser, at an address that the terminal is given");
    number(run, "--card-fd", options_.card_fd, 3, 1'000'000,
           "Ask in the browser, and write the address to this pipe");
    number(run, "--timeout", options_.timeout, 1, 86400, "Seconds to wait for approval");
    value(run, "--audit", options_.audit, "FILE", "Append what happens to this log");
    number(run, "--time-limit", options_.time_limit, 1, 1'000'000'000,
           "Seconds after which to kill the command and all that it started");
    number(run, "--status-fd", options_.status_fd, 3, 1'000'000,
           "Report the start, denials and the end on this descriptor, as JSON lines");
    run.add_flag("--mark-denials", options_.mark_denials, "Say so when the command fails on a denial");
    sandbox_options(run, kBackends, nullptr);
  }

  void add_learn() {
    CLI::App& learn =
        command("learn", "Run a command confined, and print the rules that it lacks", learn_command,
                "dshc learn -- make test\n  dshc learn policy.dsh --write -- npm install");
    operands(learn, "POLICY", "A policy, else the project's policy.dsh; then `--` and the command", 0, 1);
    learn.add_flag("--write", options_.write, "Add the rules to the policy, if the command succeeds");
    learn.add_flag("--yes", options_.yes, "Open each host that is not ruled out, without asking");
    learn.add_flag("--no-modules", options_.no_modules,
                   "Propose paths, and no module of the standard library");
    repeated(learn, "-t,--target", options_.targets, "TARGET", kBackends);
    abi(learn);
    common(learn, "text or json");
  }

  void add_proxy() {
    CLI::App& proxy = command("proxy", "Filter HTTP and SOCKS5 connections by a policy", proxy_command,
                              "dshc proxy policy.dsh --port 3128");
    operands(proxy, "POLICY", "A policy file, or - for standard input", 1, 1);
    number(proxy, "--port", options_.port, 0, 65535, "The loopback port; else any that is free");
    number(proxy, "--timeout", options_.timeout, 1, 3600,
           "Seconds for a request's head, a look-up or dialling");
    common(proxy, nullptr);
  }

  void add_verify() {
    CLI::App& verify =
        command("verify", "Try a sandbox against a policy, on decoy files", verify_command,
                "dshc verify policy.dsh\n  dshc verify policy.dsh --launcher 'my-sandbox --' --format json\n"
                "  dshc verify policy.dsh --target seatbelt --emit-script >test.sh");
    operands(verify, "POLICY",
             "A policy, else the project's policy.dsh; with --launcher, also another tool's settings", 0, 1);
    value(verify, "--launcher", options_.launcher, "COMMAND",
          "Try this sandbox; the probe's arguments are appended");
    verify.add_flag("--emit-script", options_.emit_script,
                    "Print a self-test for target seatbelt or windows");
    value(verify, "--results", options_.results, "FILE", "Judge what that self-test printed");
    number(verify, "--timeout", options_.timeout, 1, 3600, "Seconds that the probe may take");
    sandbox_options(verify,
                    "linux, bwrap, landlock, seatbelt or windows; the last two are tried by a self-test",
                    "text or json");
  }

  /// The commands as CLI11 knows them, for the man page and the completions.
  [[nodiscard]] std::vector<CommandHelp> described() const {
    std::vector<CommandHelp> commands;
    for (const CLI::App* app : app_.get_subcommands({})) {
      CommandHelp& help = commands.emplace_back(
          CommandHelp{app->get_name(), app->get_description(), "", {}, split(app->get_footer(), '\n')});
      help.examples.erase(help.examples.begin());
      for (const CLI::Option* option : app->get_options()) {
        if (option->get_positional()) {
          help.operands += " " + option->get_name(true);
          continue;
        }
        const std::string type = option->get_type_name();
        help.options.push_back({split(option->get_name(false, true), ','),
                                option->get_items_expected_max() == 0 ? "" : type.substr(0, type.find(':')),
                                option->get_description()});
      }
    }
    return commands;
  }

  CLI::App app_{"dshc compiles one sandbox policy to Seatbelt, Landlock, bwrap and Windows ACLs.", "dshc"};
  Options options_;
  std::map<std::string, Action> actions_;
};

}  // namespace

bool is_run(const std::vector<std::string>& arguments) { return !arguments.empty() && arguments[0] == "run"; }

bool starts_a_program(const std::vector<std::string>& arguments) {
  return is_run(arguments) || (!arguments.empty() && arguments[0] == "learn");
}

int run_command_line(const driver::Context& context, std::vector<std::string> arguments) {
  Parser parser(is_run(arguments));
  return parser.run(context, std::move(arguments));
}

}  // namespace dshc::cli
