#include <fcntl.h>

#include <cstring>

#include "cli/arguments/options.hpp"
#include "cli/render/output.hpp"
#include "compiler/files/descriptor.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

constexpr std::string_view kStarter =
#include "embedded/cli/starter.dsh.inc"
    ;

/// The starter's heading, and the preset under its own first comment.
std::string starter_of(const std::string& preset) {
  const std::string name = preset.starts_with("preset/") ? preset : "preset/" + preset;
  std::vector<std::string> names;
  for (const Module& module : standard_modules()) {
    if (module.name == name) {
      return sformat("{}\n\n{}\nuse \"{}\"\n\n{}", kStarter.substr(0, kStarter.find("\n\n")),
                     module.text.substr(0, module.text.find("\n\n")), name,
                     "# Your own rules go here, such as: deny read \"**/*.pem\"\n");
    }
    if (module.name.starts_with("preset/")) names.emplace_back(module.name.substr(module.name.find('/') + 1));
  }
  throw Failure(sformat("unknown preset `{}`", abbreviated(preset)), suggestion(preset, names));
}

}  // namespace

int init_command(const Options& options) {
  constexpr const char* kName = "policy.dsh";
  const std::string text =
      options.operands.empty() ? std::string(kStarter) : starter_of(options.operands.front());
  const Descriptor file(open(kName, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file && errno == EEXIST)
    throw Failure("`policy.dsh` exists already, and is left as it is", "move it away first");
  if (!file || !write_fully(file.get(), text) || fsync(file.get()) != 0) {
    const std::string cause = std::strerror(errno);
    if (file) unlink(kName);
    throw Failure("cannot write `policy.dsh`: " + cause, "change to a directory that can be written");
  }
  print("wrote policy.dsh; see what it allows with `dshc show policy.dsh`\n", Stream::kErr);
  return kFine;
}

}  // namespace dshc::cli
