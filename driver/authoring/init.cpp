#include "driver/authoring/init.hpp"

#include "compiler/resolve/standard_library.hpp"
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

}  // namespace

void init(const Context& context, const std::optional<std::string>& preset) {
  const std::string text = preset ? starter_of(*preset) : std::string(kStarter);
  try {
    context.host.create("policy.dsh", text, 0666);
  } catch (const SystemError& error) {
    if (error.is(std::errc::file_exists))
      throw Failure("`policy.dsh` exists already, and is left as it is", "move it away first");
    throw Failure("cannot write `policy.dsh`: " + error.message(),
                  "change to a directory that can be written");
  }
}

}  // namespace dshc::driver
