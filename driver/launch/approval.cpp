#include "driver/launch/approval.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "runtime/launch/runtime.hpp"
#include "runtime/launch/trusted.hpp"

namespace dshc::driver {
namespace {

std::string trimmed(const std::string& text) {
  constexpr const char* kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

/// Works out how to start an approver so that nothing which a confined command has written takes part.
class ApproverCommand {
 public:
  ApproverCommand(const Context& context, const EffectivePolicy& effective)
      : host_(context.host), files_(context.files()), writable_(possibly_writable(effective, files_)) {}

  /// Throws Failure, whose message is the reason to refuse, if the program cannot be trusted.
  [[nodiscard]] runtime::Command of(const std::string& program, unsigned timeout) const {
    const std::string search_path = trusted_search_path();
    const std::string path = trusted_program(program, search_path);
    Environment environment{{"PATH", search_path}};
    // Leave out each variable that names a writable place: PYTHONPATH, BASH_ENV and their like would make the
    // approver load what the sandbox wrote. The loader's variables can do that with a relative path too.
    for (const auto& [name, value] : host_.process().environment) {
      const bool is_for_loader = name.starts_with("LD_") || name.starts_with("DYLD_");
      if (!is_for_loader && !writable_path_in(value)) environment.emplace(name, value);
    }
    // It starts in the root, since interpreters load modules from the current directory.
    return {{path}, environment, "/", search_path, timeout};
  }

 private:
  /// The caller's PATH without the directories that the sandbox can write, for the approver and for whatever
  /// it starts by name.
  [[nodiscard]] std::string trusted_search_path() const {
    std::vector<std::string> directories = split(runtime::search_path(host_.process().environment), ':');
    std::erase_if(directories, [&](const std::string& directory) {
      return !runtime::out_of_reach(files_, writable_, directory);
    });
    return directories.empty() ? "/usr/bin:/bin" : join(directories, ":");
  }

  [[nodiscard]] std::string trusted_program(const std::string& program,
                                            const std::string& search_path) const {
    const bool by_name = program.find('/') == std::string::npos;
    const auto path = by_name ? runtime::find_trusted(files_, writable_, program, search_path)
                              : runtime::out_of_reach(files_, writable_, absolute_path(host_, program));
    if (!path && by_name)
      throw Failure(sformat("no approver `{}` on PATH is out of the sandbox's reach", program));
    if (!path) throw Failure(sformat("the sandbox can write the approver `{}`", program));

    const std::string first_line = files_.first_line(*path);
    if (const auto interpreter =
            first_line.starts_with("#!") ? writable_path_in(first_line.substr(2)) : std::nullopt)
      throw Failure(sformat("the sandbox can write `{}`, which runs the approver", *interpreter));
    // The other names of a file with hard links cannot be found, and one might be in a writable tree.
    if (files_.status(*path).links > 1 && host_.permits(*path, Permission::kWrite))
      throw Failure(
          sformat("the approver `{}` has another name, by which the sandbox might write it", program));
    return *path;
  }

  /// The first absolute path in `text` that the sandbox could have changed. A path starts after a separator,
  /// or is attached to an option, as in `-I/a/b`. A separator may also be a part of a name, so each is tried
  /// as the path's end.
  [[nodiscard]] std::optional<std::string> writable_path_in(std::string_view written) const {
    constexpr std::string_view kSeparators = " \t\r\n\v\f:;,=\"'";
    constexpr std::size_t kLongestPath = 4096;
    const std::string text = replaced(written, "\\ ", " ") + " ";
    for (std::size_t word = 0; word < text.size(); word = text.find_first_of(kSeparators, word) + 1) {
      const std::size_t first_end = text.find_first_of(kSeparators, word);
      const std::size_t start = text[word] == '-' ? text.find('/', word) : word;
      if (start >= first_end || text[start] != '/') continue;
      for (std::size_t end = first_end; end != std::string::npos;
           end = text.find_first_of(kSeparators, end + 1)) {
        std::string path = text.substr(start, end - start);
        if (!runtime::out_of_reach(files_, writable_, path)) return path;
        if (path.size() > kLongestPath) break;
      }
    }
    return std::nullopt;
  }

  const Host& host_;
  FileSystem files_;
  Set writable_;
};

/// Throws Failure.
void write_address(const Context& context, int descriptor, const std::string& address) {
  const auto stream = context.runtime->callers_stream(descriptor);
  if (stream->path())
    throw Failure(sformat(
        "descriptor {} is a file, in which a command might read the card's address; use a pipe", descriptor));
  try {
    stream->write(address + "\n");
  } catch (const SystemError& error) {
    throw Failure(
        sformat("cannot write the card's address to descriptor {}: {}", descriptor, error.message()));
  }
}

/// Throws Failure.
void show_address(const Context& context, const Question& question, const std::string& address,
                  unsigned timeout) {
  const std::string text = sformat(
      "\ndshc: a command asks to run in mode `{}` instead of `{}`.\n"
      "To answer, open this address within {} s. It works once.\n  {}\n",
      question.to.name, question.from.name, timeout, address);
  if (!context.runtime->tell_terminal(text))
    throw Failure("there is no terminal to give the card's address at, and no `--card-fd`");
}

}  // namespace

bool is_yes(const std::string& line) { return fold_case(trimmed(line)) == "yes"; }

Approval ask_at_terminal(const Context& context, const std::string& prompt, unsigned timeout) {
  const runtime::TerminalReply reply = context.runtime->ask_at_terminal(prompt, timeout);
  if (!reply.line) return Approval::refuse(reply.problem);
  return is_yes(*reply.line) ? Approval::grant() : Approval::refuse("the answer was not `yes`");
}

Approval ask_on_card(const Context& context, const Question& question, const CardRequest& request,
                     unsigned timeout) {
  const auto deliver = [&](const std::string& address) {
    request.descriptor ? write_address(context, *request.descriptor, address)
                       : show_address(context, question, address, timeout);
  };
  try {
    const runtime::CardReply reply =
        context.runtime->ask_on_card({std::bind_front(request.page, std::cref(question)), deliver, timeout});
    return reply.approved ? Approval::grant() : Approval::refuse(reply.refusal);
  } catch (const Failure& failure) {
    // A refusal rather than a failure, so that the audit log records it.
    return Approval::refuse(failure.message());
  }
}

Approval ask_approver(const Context& context, const EffectivePolicy& effective, const std::string& program,
                      const std::string& request, unsigned timeout) {
  try {
    const runtime::Command command = ApproverCommand(context, effective).of(program, timeout);
    const auto approver = context.runtime->unconfined({.input = request, .capture_output = true});
    const int status = approver->run(command).status;
    if (status == runtime::kKilledStatus)
      return Approval::refuse(sformat("the approver was killed, or gave no answer within {} s", timeout));
    if (status != 0) return Approval::refuse(sformat("the approver ended with status {}", status));
    return split(trimmed(approver->output()), '\n').back() == "approve"
               ? Approval::grant()
               : Approval::refuse("the approver did not say `approve`");
  } catch (const Failure& failure) {
    // A refusal rather than a failure, so that the audit log records it.
    return Approval::refuse(failure.message());
  }
}

}  // namespace dshc::driver
