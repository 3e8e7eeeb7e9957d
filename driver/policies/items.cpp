#include "driver/policies/items.hpp"

#include <cctype>

#include "compiler/sets/path.hpp"
#include "grammar/support/quoting.hpp"

namespace dshc::driver {

std::string item_for(const BoundPolicy& bound, const std::string& path) {
  const auto from = [&](const char* parameter, std::string text) -> std::optional<std::string> {
    const auto& directory = bound.directory(parameter);
    if (!directory || !is_within(path, *directory)) return std::nullopt;
    for (const Segment& name : literal_segments(std::string_view(path).substr(directory->size())))
      text += "/" + name.spelling();
    return text;
  };
  constexpr std::string_view kWorkspace = "$WORKSPACE/";
  std::string text =
      from("WORKSPACE", "$WORKSPACE")
          .value_or(from("HOME", "~").value_or(bound.spell(Pattern(path, {}, Reach::kBeneath))));
  // A path starts at the workspace anyway, unless it looks as if it started elsewhere.
  if (text.starts_with(kWorkspace) && text.find(':') == std::string::npos) {
    const auto first = static_cast<unsigned char>(text[kWorkspace.size()]);
    if (std::isalnum(first) != 0 || first == '.' || first == '_') text.erase(0, kWorkspace.size());
  }
  return policy_string(text);
}

}  // namespace dshc::driver
