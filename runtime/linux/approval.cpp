#include "runtime/linux/approval.hpp"

#include <fcntl.h>
#include <termios.h>

#include <sstream>

#include "compiler/files/view.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/launch/trusted.hpp"
#include "runtime/linux/sandbox.hpp"
#include "runtime/platform/linux/system_calls.hpp"

namespace dshc::runtime {
namespace {

std::string trimmed(const std::string& text) {
  constexpr const char* kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

/// The first absolute path among the parts of `text` that the sandbox could have changed, or "".
std::string reachable_path_in(const FileSystem& files, const Set& writable, std::string text) {
  std::ranges::replace(text, ':', ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.starts_with('/') && !out_of_reach(files, writable, word)) return word;
  }
  return "";
}

}  // namespace

std::string ask_at_terminal(const std::string& prompt, unsigned timeout) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal) return "there is no terminal to ask at, and no `--approver`";
  if (tcgetpgrp(terminal.get()) != getpgrp())
    return "dshc is in the background of its terminal, and cannot ask";
  // An interruption is an answer too, and is recorded as one.
  const Signals signals;
  // What was typed before the question is no answer to it. An earlier command may have left text hidden.
  tcflush(terminal.get(), TCIFLUSH);
  if (!write_fully(terminal.get(), "\x1b[0m" + prompt)) return "the terminal cannot be written to";
  alarm(timeout);
  std::string answer;
  std::string refusal;
  while (refusal.empty() && !answer.ends_with('\n') && !answer.ends_with('\r')) {
    char typed = 0;
    if (signals.wait(terminal.get(), -1)[0] && read(terminal.get(), &typed, 1) != 1)
      refusal = "there was no answer";
    answer.append(typed != 0 ? 1 : 0, typed);
    for (int number = 0; (number = signals.take()) != 0;) {
      if (number == SIGALRM) refusal = sformat("there was no answer within {} s", timeout);
      if (number != SIGALRM && number != SIGWINCH && number != SIGCHLD)
        refusal = "the question was interrupted";
    }
  }
  alarm(0);
  if (refusal.empty()) return fold_case(trimmed(answer)) == "yes" ? "" : "the answer was not `yes`";
  write_fully(terminal.get(), "\n");
  return refusal;
}

std::string ask_approver(const EffectivePolicy& effective, const ProcessContext& process,
                         const std::string& program, const std::string& request, unsigned timeout) {
  const FileSystem files;
  const Set writable = possibly_writable(effective, files);
  // Whatever the approver starts by name is out of reach too.
  std::vector<std::string> directories = split(search_path(process.environment), ':');
  std::erase_if(directories,
                [&](const std::string& directory) { return !out_of_reach(files, writable, directory); });
  const std::string trusted_path = directories.empty() ? "/usr/bin:/bin" : join(directories, ":");

  const bool by_name = program.find('/') == std::string::npos;
  const auto path =
      by_name ? find_trusted(files, writable, program, trusted_path)
              : out_of_reach(files, writable,
                             program.starts_with('/') ? program : process.directory + "/" + program);
  if (!path && by_name) return sformat("no approver `{}` on PATH is out of the sandbox's reach", program);
  if (!path) return sformat("the sandbox can write the approver `{}`", program);
  const std::string first_line = files.first_line(*path);
  if (const std::string runner =
          first_line.starts_with("#!") ? reachable_path_in(files, writable, first_line.substr(2)) : "";
      !runner.empty())
    return sformat("the sandbox can write `{}`, which runs the approver", runner);
  if (files.status(*path).links > 1 && access(path->c_str(), W_OK) == 0)
    return sformat("the approver `{}` has another name, by which the sandbox might write it", program);

  const Descriptor input = memory_file();
  const Descriptor output = memory_file();
  if (!write_fully(input.get(), request) || lseek(input.get(), 0, SEEK_SET) != 0)
    return "the request cannot be passed to the approver";
  Job job{{*path}, {"PATH=" + trusted_path}, "/", trusted_path};
  for (const auto& [name, value] : process.environment) {
    // PYTHONPATH, BASH_ENV and their like would load what the sandbox wrote.
    if (name != "PATH" && !name.starts_with("LD_") && reachable_path_in(files, writable, value).empty())
      job.environment.push_back(sformat("{}={}", name, value));
  }
  const OwnProgram own;
  Sandbox plain({}, own, {input.get(), output.get()});
  if (const auto error = plain.start_error()) return *error;
  const int status = plain.run(std::move(job), timeout);
  if (status == 128 + SIGKILL)
    return sformat("the approver was killed, or gave no answer within {} s", timeout);
  if (status != 0) return sformat("the approver ended with status {}", status);
  return split(trimmed(contents_of(output)), '\n').back() == "approve" ? ""
                                                                       : "the approver did not say `approve`";
}

}  // namespace dshc::runtime
