// The man page, in roff.
#include "cli/arguments/manual.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

/// Escapes text. The zero-width `\&` at the start keeps a leading dot or quote from being read as a request.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '\\'   ? "\\e"
               : c == '-'  ? "\\-"
               : c == '\'' ? "\\(aq"
               : c == '~'  ? "\\(ti"
                           : std::string(1, c);
  return escaped;
}

}  // namespace

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string text = R"(.TH DSHC 1 "" "dshc )" DSHC_VERSION R"(" "User Commands"
.SH NAME
dshc \- check, compile and run sandbox policies
.SH SYNOPSIS
.B dshc
.I COMMAND
.RI [ OPTION ]...
.RI [ ARGUMENT ]...
.SH DESCRIPTION
dshc proves that a policy leaves no axis undecided and no secret readable, and lowers it to a sandbox's own format.
An artifact never allows more than its policy without dshc saying so.
.SH COMMANDS
)";
  for (const CommandHelp& command : commands) {
    text += sformat(".SS dshc {}{}\n{}.\n", command.name, command.operands, roff(command.summary));
    for (const OptionHelp& option : command.options)
      text += sformat(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(join(option.names, ", ")), option.value,
                      roff(option.summary));
    text += ".PP\n.EX\n";
    for (const std::string& line : command.examples) text += roff(line) + "\n";
    text += ".EE\n";
  }
  return text + R"(.SH EXIT STATUS
0 if all is well; 1 if the answer is no; 2 if dshc could not answer.
.B run
ends with its command's status, or with 125 if the command has not run.
.SH SEE ALSO
The language and the targets are described in share/doc/dshc, under the prefix where dshc is installed.
)";
}

}  // namespace dshc::cli
