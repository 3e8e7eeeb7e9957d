// Writes the part of the Windows manifest from which a launcher builds the command's environment.
// variables.ps1 does that in the script, and has to agree with filtered_environment().
#include "compiler/items/glob.hpp"
#include "compiler/semantics/environment.hpp"
#include "targets/common/proxied.hpp"
#include "targets/windows/regex.hpp"
#include "targets/windows/windows.hpp"

namespace dshc::windows {
namespace {

/// Appends `text` to the parts of a text. PowerShell's JSON reader respells a string that looks like a date,
/// such as `2024-01-02T03:04:05Z` or `/Date(1)/`, so such a one is written in two parts.
void add_literal(std::string_view text, std::vector<Json>& parts) {
  constexpr std::size_t kYear = 4;
  while (text.size() > kYear && (text[kYear] == '-' || text.starts_with("/Date("))) {
    parts.emplace_back(text.substr(0, kYear));
    text.remove_prefix(kYear);
  }
  if (!text.empty()) parts.emplace_back(text);
}

/// Converts texts to JSON, and collects the parameters that they leave to be bound at launch.
class TextWriter {
 public:
  explicit TextWriter(const BoundPolicy& bound) : bound_(bound) {}

  /// Writes `text` as a list of strings and references to parameters.
  std::vector<Json> parts(const Text& text) {
    std::vector<Json> written;
    for (const TextPart& part : text) {
      for (const TextPart& piece : stays_open(part) ? Text{part} : with_values({part}, bound_)) {
        if (piece.is_parameter) {
          describe(piece.text);
          written.push_back(Json::object({{"parameter", piece.text}}));
        } else {
          add_literal(piece.text, written);
        }
      }
    }
    return written;
  }

  /// The parameters that have been referred to so far.
  [[nodiscard]] Json parameters() const {
    Json json = Json::object();
    for (const auto& [name, description] : parameters_) json.set(name, description);
    return json;
  }

 private:
  /// Whether `part` is a parameter that can still take another value than its default at launch. One that
  /// starts a path cannot, because the entries were planned for the default.
  [[nodiscard]] bool stays_open(const TextPart& part) const {
    return part.is_parameter && !bound_.values().contains(part.text) &&
           !bound_.policy().parameters.at(part.text).in_path;
  }

  void describe(const std::string& name) {
    if (parameters_.contains(name)) return;
    const Parameter& parameter = bound_.policy().parameters.at(name);
    Json description = Json::object({{"fromEnv", parameter.from_env}});
    if (parameter.default_text) description.set("default", parts(*parameter.default_text));
    parameters_.emplace(name, std::move(description));
  }

  const BoundPolicy& bound_;
  std::map<std::string, Json> parameters_;
};

/// The variables to set after filtering. A `setenv` comes last, so that it overrides a proxy variable.
std::vector<Json> assignments(const Request& request, TextWriter& writer) {
  std::vector<Json> written;
  const auto add = [&](const std::string& name, const Text& value, bool exposed) {
    written.push_back(Json::object({{"name", name}, {"value", writer.parts(value)}, {"exposed", exposed}}));
  };
  for (const auto& [name, value] : request.proxy_port ? proxy_variables(*request.proxy_port) : Environment{})
    add(name, {{value}}, true);
  for (const Setenv& setenv : request.effective.policy().setenvs) {
    if (!request.effective.in_scope(setenv.scope)) continue;
    add(setenv.variable, setenv.value, may_carry_credential(request.effective, setenv));
  }
  return written;
}

}  // namespace

Variables describe_variables(const Request& request, bool binds_workspace) {
  const EffectivePolicy& effective = request.effective;
  TextWriter writer(effective.bound());
  std::vector<std::string> credentials;
  for (const SecretValue& value : effective.policy().secret_values)
    credentials.push_back(credential_regex(value));
  // Windows sets no HOME, and the caller's temporary folder is not the one that `$TMPDIR` grants.
  Json folders = Json::object();
  for (const std::string name : {"HOME", "TEMP", "TMP", "TMPDIR"}) {
    if (effective.allowed(Axis::kEnv).contains(name_subject(name)))
      folders.set(name, writer.parts({{name == "HOME" ? "HOME" : "TMPDIR", true}}));
  }
  Json environment = Json::object({{"pass", names_regex(effective.allowed(Axis::kEnv))},
                                   {"exposed", names_regex(effective.exposed(Domain::kVariable))},
                                   {"credentials", credentials},
                                   {"folders", folders},
                                   {"set", assignments(request, writer)}});
  if (binds_workspace || effective.bound().values().contains("WORKSPACE"))
    environment.set("safeDirectory", writer.parts({{"WORKSPACE", true}}));
  return {environment, writer.parameters()};
}

}  // namespace dshc::windows
