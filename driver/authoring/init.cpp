#include "driver/authoring/init.hpp"

#include "compiler/resolve/load.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/default_policy.hpp"
#include "driver/policies/tracked_secrets.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

constexpr std::string_view kStarter =
#include "embedded/driver/authoring/starter.dsh.inc"
    ;

std::string_view first_paragraph(std::string_view text) { return text.substr(0, text.find("\n\n")); }

/// The starter's opening comment, then the preset's own opening comment, and a `use` of the preset.
std::string starter_of(const std::string& preset) {
  const std::string name = preset.starts_with("preset/") ? preset : "preset/" + preset;
  std::vector<std::string> names;
  for (const Module& module : standard_modules()) {
    if (module.name == name) {
      return sformat("{}\n\n{}\nuse \"{}\"\n\n{}", first_paragraph(kStarter), first_paragraph(module.text),
                     name, "# Your own rules go here, such as: deny read \"**/*.pem\"\n");
    }
    if (module.name.starts_with("preset/")) names.emplace_back(module.name.substr(module.name.find('/') + 1));
  }
  throw Failure(sformat("unknown preset `{}`", abbreviated(preset)), suggestion(preset, names));
}

constexpr std::string_view kWhatRemains =
    "accept late-path on linux, landlock because \"a secret that appears after launch can be read without "
    "--live\"\n";

/// The statements that let git work on the environment files that it tracks already.
std::string exposures_for(const Context& context, const std::string& text) {
  const FileSystem files = context.files();
  const auto workspace = current_workspace(files);
  if (!workspace) return "";
  Diagnostics none;
  const Policy policy = load_policy({kDefaultPolicyName, text}, nullptr, none);
  const EffectivePolicy effective(
      std::make_shared<const BoundPolicy>(policy, context.host.os(),
                                          Values{{"WORKSPACE", files.spelled(*workspace)}}),
      policy.default_mode);
  std::string lines;
  for (const std::string& path : tracked_secrets(effective, files, *workspace)) {
    // A plain `.env` is the likeliest to have real keys in its working copy, so that is left to the user.
    lines += (name_of(path) == ".env" ? "# " : "") + exposing_statement(effective.bound(), {path}) + "\n";
  }
  return lines.empty() ? "" : "\n# git cannot work on a file that it tracks and may not read.\n" + lines;
}

}  // namespace

bool init(const Context& context, const std::optional<std::string>& preset) {
  std::string text = preset ? starter_of(*preset) : std::string(kStarter);
  text += sformat("{}\n{}", exposures_for(context, text), kWhatRemains);
  try {
    context.host.create(kDefaultPolicyName, text, 0666);
  } catch (const SystemError& error) {
    if (error.is(std::errc::file_exists))
      throw Failure("`policy.dsh` exists already, and is left as it is", "move it away first");
    throw Failure("cannot write `policy.dsh`: " + error.message(),
                  "change to a directory that can be written");
  }
  const FileSystem files = context.files();
  return current_workspace(files) == files.from_host(context.host.process().directory);
}

}  // namespace dshc::driver
