// What is known about a policy that was translated from another tool's file.
#pragma once

#include <memory>

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

enum class Axis;
struct Policy;
namespace permissions {
struct Permissions;
}

/// Help texts that tell the user how, in the tool's own settings, to deny reading a path, writing a path,
/// reaching a socket or a service, and passing a variable. An empty text means that the tool has no such
/// setting.
struct Remedies {
  std::string_view read{};
  std::string_view write{};
  std::string_view socket{};
  std::string_view service{};
  std::string_view variable{};
};

/// A setting whose exact effect dshc cannot tell. It knows only the most and the least that the setting may
/// allow.
struct Doubt {
  Span span;
  /// The reason, as a clause.
  std::string what;
  std::vector<Axis> axes;
  /// Equal for the same setting in two versions of a file.
  std::string setting;
  /// Whether this doubt makes the lower bound deny all reading, which makes that bound useless as a policy.
  bool leaves_nothing = false;

  [[nodiscard]] Diagnostic as_error() const {
    return {Code::kUnsupportedSetting, span, what + ", so dshc cannot tell what the file allows",
            "remove it from a copy of the file, and review it by hand"};
  }
};

/// The topic of the notes that say that a policy has no rules on an agent's tool calls.
inline constexpr const char* kAboutPrompts = "prompts";

struct Imported {
  /// The tool's name, as `--from` spells it.
  std::string_view tool;
  /// The file, and then its other layers and what it imports.
  std::vector<std::shared_ptr<const Source>> files;
  /// Findings from the translation: pitfalls in the file's settings, and settings that could not be
  /// translated.
  Diagnostics findings{};
  /// The home directory that the imported file's absolute paths lie in, if they name exactly one.
  std::optional<std::string> home{};
  Remedies remedies{};
  /// False if the file leaves the sandbox to the tool's default or to another file. What the sandbox exposes
  /// is then not reported against this file.
  bool chooses_sandbox = true;
  /// Whether the file says that dshc has compiled it from a policy.
  bool is_compiled = false;
  /// If there are doubts, the policy allows at least what the file does, and `lower_bound` allows at most
  /// that.
  std::vector<Doubt> doubts{};
  std::shared_ptr<const Policy> lower_bound{};
  /// Set if the file lets something be written that cannot be read, which one policy cannot say, since
  /// `write` implies `read`. This second policy answers questions about writing, and has its own
  /// `lower_bound`.
  std::shared_ptr<const Policy> writing{};
  /// The file's rules on an agent's tool calls. Null if the file could not be read.
  std::shared_ptr<const permissions::Permissions> permissions{};

  /// The doubt to cite for an uncertain answer on `axis`, where `allow` is the span of the allow that gave
  /// it. This prefers a doubt at that span, then one on that axis, then one on an axis of the same domain.
  /// `doubts` must not be empty.
  [[nodiscard]] const Doubt& doubt_about(Axis axis, const Span& allow) const;
};

}  // namespace dshc
