#include "cli/denials.hpp"

#include "cli/render/diagnostics.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/queries/authorizer.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

constexpr std::size_t kKeptBytes = 65536;
constexpr std::size_t kMostExplained = 5;

enum class Symptom {
  /// Only a sandbox is likely to be the cause.
  kReadOnly,
  kDenied,
  /// bwrap hides what may not be read, and pins what may not be moved. These mean something only with a path.
  kHidden,
  kPinned,
};

struct Complaint {
  Symptom symptom;
  std::string path;
  bool about_writing;
};

/// The last quoted text, as coreutils, Python and Node give it; else what stands before the error, as a shell
/// does.
std::string path_in(const std::string& line, std::size_t error) {
  for (const auto& [open, close] :
       {std::pair<std::string_view, std::string_view>{"'", "'"}, {"‘", "’"}, {"\"", "\""}, {"`", "`"}}) {
    const std::size_t end = line.rfind(close);
    const std::size_t start =
        end == 0 || end == std::string::npos ? std::string::npos : line.rfind(open, end - 1);
    if (start != std::string::npos) return line.substr(start + open.size(), end - start - open.size());
  }
  if (error < 2 || line.compare(error - 2, 2, ": ") != 0) return "";
  std::string path = line.substr(0, error - 2);
  const std::size_t program = path.rfind(": ");
  if (program == std::string::npos) return path.starts_with('/') ? path : "";
  path.erase(0, program + 2);
  for (const std::string_view verb : {"cannot create ", "cannot open ", "can't create ", "can't open "}) {
    if (path.starts_with(verb)) return path.substr(verb.size());
  }
  // Several words are a sentence, unless a path starts among them.
  const std::size_t slash = (" " + path).find(" /");
  return slash != std::string::npos ? path.substr(slash) : path.substr(path.rfind(' ') + 1);
}

std::optional<Complaint> complaint_in(const std::string& line) {
  constexpr std::array<std::pair<std::string_view, Symptom>, 8> kErrors{
      {{"read-only file system", Symptom::kReadOnly},
       {"permission denied", Symptom::kDenied},
       {"operation not permitted", Symptom::kDenied},
       {"no such file", Symptom::kHidden},
       {"directory nonexistent", Symptom::kHidden},
       {"not found", Symptom::kHidden},
       {"resource busy", Symptom::kPinned},
       {"cross-device link", Symptom::kPinned}}};
  std::string lower = line;
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  for (const auto& [text, symptom] : kErrors) {
    const std::size_t at = lower.find(text);
    // ssh says "Permission denied (publickey)".
    if (at == std::string::npos || lower.find("denied (publickey") != std::string::npos) continue;
    const std::string path = path_in(line, at);
    if (!path.empty()) lower.erase(line.rfind(path), path.size());
    const bool writing = std::ranges::any_of(
        std::array{"create", "touch", "writ", "remove", "move", "mkdir", "unlink", "rename", "lock"},
        [&](const char* word) { return lower.find(word) != std::string::npos; });
    return Complaint{symptom, path, writing || symptom == Symptom::kReadOnly || symptom == Symptom::kPinned};
  }
  return std::nullopt;
}

class DenialExplainer {
 public:
  DenialExplainer(const EffectivePolicy& effective, std::string directory)
      : effective_(effective), policy_(effective.policy()), directory_(std::move(directory)) {}

  /// What the policy has against the complaint's path; nothing if it is not the cause.
  std::optional<std::string> explain(const Complaint& complaint) {
    const std::string path =
        complaint.path.starts_with('/') ? complaint.path : directory_ + "/" + complaint.path;
    const auto real = files_.resolve(path);
    if (!real || path.find('\0') != std::string::npos) return std::nullopt;
    const FileStatus status = files_.status(real->path);
    const bool exists = status.kind != FileKind::kMissing;
    const bool could_be_made = files_.status(std::string(parent_of(real->path))).kind == FileKind::kDirectory;
    if (!exists && !(complaint.about_writing && could_be_made)) return std::nullopt;
    std::vector<Axis> suspects{Axis::kWrite};
    if (!complaint.about_writing && exists) {
      suspects = {Axis::kRead};
      if (complaint.symptom == Symptom::kDenied) {
        if (status.kind == FileKind::kFile && (status.mode & 0111U) != 0) suspects.push_back(Axis::kExec);
        suspects.push_back(status.kind == FileKind::kSocket ? Axis::kSocket : Axis::kWrite);
      }
    }
    for (const Axis axis : suspects) {
      const Answer answer = ask(effective_.mode_index(), axis, path);
      if (!answer.decision.allowed)
        return describe(answer, axis, complaint.path.starts_with('/') ? real->path : path);
    }
    return std::nullopt;
  }

  std::string explain(Axis axis, const std::string& path) {
    const Answer answer = ask(effective_.mode_index(), axis, path);
    if (!answer.decision.allowed) return describe(answer, axis, path);
    return sformat("  {} {}: protected by dshc itself, or through a link\n", name_of(axis),
                   printable(scrubbed(policy_, path)));
  }

 private:
  Answer ask(std::size_t mode, Axis axis, const std::string& path) {
    return authorizers_
        .try_emplace(mode, policy_, Os::kLinux, effective_.bound().values(), mode, &files_, directory_)
        .first->second.ask(axis, path);
  }

  std::string describe(const Answer& answer, Axis axis, const std::string& path) {
    std::string cause = "no rule allows it";
    for (const Citation& citation : answer.decision.citations) {
      if (citation.role == Citation::Role::kBeaten) continue;
      const Span& rule = citation.term->item->mention;
      cause = sformat("{} {}: {}", citation.role == Citation::Role::kDecides ? "denied by" : "excepted at",
                      printable(rule.place()), quote({&policy_}, rule));
      break;
    }
    std::vector<std::string> modes;
    for (std::size_t mode = 0; mode < policy_.modes.size(); ++mode) {
      if (ask(mode, axis, path).decision.allowed) modes.push_back(policy_.modes[mode].name);
    }
    return sformat(
        "  {} {}: {}; {}\n", name_of(axis), printable(scrubbed(policy_, path)), cause,
        modes.empty() ? "no mode would allow it" : "modes that would allow it: " + join(modes, ", "));
  }

  const EffectivePolicy& effective_;
  const Policy& policy_;
  std::string directory_;
  FileSystem files_;
  std::map<std::size_t, Authorizer> authorizers_;
};

}  // namespace

void Denials::observe(std::string_view errors) {
  errors_ += errors;
  if (errors_.size() > 2 * kKeptBytes) errors_.erase(0, errors_.size() - kKeptBytes);
}

std::string Denials::report(const EffectivePolicy& effective, const std::string& directory,
                            const Known& known) const {
  if (effective.mode().unconfined) return "";
  DenialExplainer explainer(effective, directory);
  bool denied = !known.empty();
  std::vector<std::string> details;
  // The last are the likeliest to have ended the command.
  for (std::size_t i = known.size() - std::min(known.size(), kMostExplained); i < known.size(); ++i)
    details.push_back(explainer.explain(known[i].first, known[i].second));
  for (const std::string& line : split(errors_, '\n')) {
    const auto complaint = complaint_in(line);
    if (!complaint || details.size() == kMostExplained) continue;
    const auto detail = complaint->path.empty() ? std::nullopt : explainer.explain(*complaint);
    denied |= detail || complaint->symptom == Symptom::kReadOnly ||
              (complaint->symptom == Symptom::kDenied && complaint->path.empty());
    if (detail) add_once(details, *detail);
  }
  if (!denied) return "";
  return (errors_.ends_with('\n') ? "" : "\n") + denial_marker(effective.mode()) + "\n" + join(details, "");
}

}  // namespace dshc::cli
