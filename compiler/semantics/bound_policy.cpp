#include "compiler/semantics/bound_policy.hpp"

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// The name of a placeholder directory is the parameter's name with kPrivate added to each character. That
/// moves the characters into a private-use plane that no policy may contain, so wildcards match the name but
/// no literal does. The name is padded to kPlaceholderLength characters so that a short run of `?` does not
/// match it, just as such a run would not match most real names.
constexpr char32_t kPrivate = 0x100000;
constexpr std::size_t kPlaceholderLength = 12;
/// The bytes with which a placeholder component starts: a slash, and the first two of the four UTF-8 bytes of
/// a character. Those two bytes are the same for every character of a placeholder.
constexpr std::string_view kPlaceholderStart = "/\xF4\x80";

std::string placeholder_name(const std::string& parameter) {
  std::string name;
  for (const char c : parameter) append(name, kPrivate + static_cast<char32_t>(c));
  for (std::size_t i = parameter.size(); i < kPlaceholderLength; ++i) append(name, kPrivate);
  return name;
}

/// The inverse of placeholder_name(). Returns "" if `name` is not a placeholder.
std::string parameter_of(std::string_view name) {
  std::string parameter;
  for (std::size_t at = 0; name.size() >= 4 * kPlaceholderLength && at + 4 <= name.size(); at += 4) {
    if (name[at] != kPlaceholderStart[1] || name[at + 1] != kPlaceholderStart[2]) return "";
    const auto c = static_cast<char>((name[at + 2] & 0x3F) << 6 | (name[at + 3] & 0x3F));
    if (c == '\0') break;
    parameter += c;
  }
  return parameter;
}

/// The links that every Mac has, each with its target. macOS matches sandbox rules against resolved paths, so
/// a pattern must name the target instead of the link. The links are written here in folded (lower) case.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMacLinks{
    {{"/system/volumes/data", ""},
     {"/tmp", "/private/tmp"},
     {"/var", "/private/var"},
     {"/etc", "/private/etc"}}};

std::string without_mac_links(std::string path) {
  for (const auto& [link, target] : kMacLinks) {
    if (is_within(fold_case(path.substr(0, link.size() + 1)), link)) path.replace(0, link.size(), target);
  }
  return path.empty() ? "/" : path;
}

/// Returns a segment that matches any Windows drive, such as `c:`, in a folded path.
Segment any_drive() { return Segment::glob({Piece::between('a', 'z'), {Piece::Kind::kCharacter, ':'}}); }

/// How a path that starts at `parameter` begins in the policy language: `~` or `$NAME`.
std::string spell_parameter(const std::string& parameter) {
  return parameter == "HOME" ? "~" : "$" + parameter;
}

bool is_absolute(std::string_view value) { return value.starts_with('/') || starts_with_drive(value); }

void check_own_values(const Policy& policy, const Values& values) {
  for (const auto& [name, value] : values) {
    const auto parameter = policy.parameters.find(name);
    if (parameter == policy.parameters.end() || !parameter->second.in_path) continue;
    const std::string problem = [&value = value, &parameter] {
      const auto parts =
          split(value, starts_with_drive(value) && value.find('\\') != std::string::npos ? '\\' : '/');
      if (value.empty()) return "is empty";
      if (std::ranges::any_of(decode(value),
                              [](char32_t c) { return c < 0x20 || c == 0x7F || c >= kPrivate; })) {
        return "holds a control character";
      }
      if (parts.front() == "~") return "starts with `~`, but a value is literal text";
      if (value.starts_with("\\\\")) return "is a UNC path";
      if (std::ranges::count(parts, "..") + std::ranges::count(split(value, '/'), "..") != 0)
        return "holds `..`";
      return parameter->second.span.source == nullptr && !is_absolute(value) ? "is a relative path" : "";
    }();
    if (!problem.empty()) {
      throw Failure(sformat("the value of `{}` {}", name, problem),
                    sformat("give its full path: `-D {}=/...`", name));
    }
  }
}

}  // namespace

void check_values(const Policy& policy, const Values& values) {
  for (const Policy* each : policy.with_ceilings()) check_own_values(*each, values);
}

void require_values_of_system(const Policy& policy, const Values& values, Os os) {
  for (const auto& [name, value] : values) {
    const auto parameter = policy.parameters.find(name);
    if (parameter == policy.parameters.end() || !parameter->second.in_path) continue;
    if (!is_absolute(value) || canonical_path(value, os)) continue;
    throw Failure(sformat("the value of `{}` is not a path on {}", name, name_of(os)),
                  os == Os::kWindows ? "start it with a drive, such as `C:/`" : "start it with `/`");
  }
}

void throw_missing_parameter(const std::string& parameter, const std::string& user) {
  throw Failure(sformat("`${}` has no value, and {} needs one", parameter, user),
                sformat("pass `-D {}=...`", parameter));
}

std::optional<std::string> canonical_path(std::string_view text, Os os) {
  if (os == Os::kWindows ? !starts_with_drive(text) : !text.starts_with('/')) return std::nullopt;
  std::string slashed(text);
  if (os == Os::kWindows) {
    std::ranges::replace(slashed, '\\', '/');
    slashed[0] = upper_case(slashed.substr(0, 1))[0];
  }
  std::string path = "/";
  for (const std::string_view name : components_of(slashed)) {
    const bool at_drive = os == Os::kWindows && parent_of(path) == "/";
    if (name != "..") {
      path = child_of(path, name);
    } else if (!at_drive) {
      path = std::string(parent_of(path));
    }
  }
  return os == Os::kMacos ? without_mac_links(path) : path;
}

bool is_windows_alias(std::string_view name) {
  const std::string stem = fold_case(name.substr(0, name.find('.')));
  const bool numbered = stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) &&
                        stem[3] > '0' && stem[3] <= '9';
  return numbered || stem == "con" || stem == "prn" || stem == "aux" || stem == "nul" ||
         name.find_first_of(":\\") != std::string::npos || name.ends_with('.') || name.ends_with(' ');
}

BoundPolicy::BoundPolicy(const Policy& policy, Os os, Values values, Layout layout)
    : policy_(policy), os_(os), values_(std::move(values)), layout_(layout) {}

Folding BoundPolicy::folding() const {
  return os_ == Os::kLinux ? Folding::kNone : os_ == Os::kMacos ? Folding::kCaseAndForm : Folding::kCase;
}

const std::optional<std::string>& BoundPolicy::directory(const std::string& parameter) const {
  const auto found = directories_.find(parameter);
  return found != directories_.end() ? found->second : directories_[parameter] = locate(parameter);
}

std::optional<std::string> BoundPolicy::locate(const std::string& parameter) const {
  const auto under = [&](const std::string& base, std::string_view rest) {
    return child_of(directory(base).value(), rest);
  };
  if (const auto value = values_.find(parameter); value != values_.end()) {
    if (auto path = canonical_path(value->second, os_)) return path;
    // A relative value is taken from the workspace. An absolute path of another system says nothing about
    // this system, so such a value is ignored.
    if (!is_absolute(value->second)) {
      const std::string joined = under("WORKSPACE", value->second);
      return canonical_path(std::string_view(joined).substr(os_ == Os::kWindows ? 1 : 0), os_);
    }
  }
  if (layout_ == Layout::kAtLaunch) return child_of("", placeholder_name(parameter));
  if (const auto& fallback = policy_.parameters.at(parameter).default_path) {
    std::vector<Set> path;
    add_patterns(*fallback, {}, path);
    // The default names no directory if it is a path of another system, or if it is `/` on Windows, where
    // that stands for every drive.
    if (path.empty() || !path.front().pattern().is_literal()) return std::nullopt;
    return path.front().pattern().base_path();
  }
  if (parameter == "GIT_DIR") return under("WORKSPACE", ".git");
  const std::string root = os_ == Os::kWindows ? "/C:" : "";
  if (layout_ == Layout::kNested && parameter == "HOME") {
    return child_of(root + (os_ == Os::kLinux ? "/home" : "/Users"), placeholder_name(parameter));
  }
  const bool in_home = layout_ == Layout::kNested && (parameter == "WORKSPACE" || parameter == "TMPDIR");
  return in_home ? under("HOME", placeholder_name(parameter)) : child_of(root, placeholder_name(parameter));
}

bool BoundPolicy::is_linked_worktree() const {
  return directory("GIT_DIR") != child_of(directory("WORKSPACE").value(), ".git");
}

void BoundPolicy::add_patterns(const PathPattern& path, Span origin, std::vector<Set>& into) const {
  const auto make = [&](std::string_view base, const Segments& segments) {
    return Pattern(base, segments, Reach::kBeneath, folding(), origin);
  };
  static const std::optional<std::string> root = "";
  const std::optional<std::string>& base = path.parameter.empty() ? root : directory(path.parameter);
  if (!base || (path.has_drive && os_ != Os::kWindows)) return;
  if (os_ == Os::kWindows && path.parameter.empty() && !path.has_drive) {
    // Of the paths that start with a slash, only `/` and `/**/...` apply on Windows. They cover every drive.
    if (!path.segments.empty() && !path.segments.front().is_deep()) return;
    Segments on_any_drive = path.segments;
    on_any_drive.insert(on_any_drive.begin(), any_drive());
    into.emplace_back(make("", on_any_drive));
    return;
  }
  // On macOS, a pattern that starts at one of kMacLinks is rewritten to start at the link's target.
  Pattern written = make(*base, path.segments);
  const auto starts_at = [&](const auto& link) { return is_within(written.folded_base(), link.first); };
  const bool from_root = os_ == Os::kMacos && base->size() <= 1;
  const bool linked = from_root && std::ranges::any_of(kMacLinks, starts_at);
  const Pattern& added =
      into.emplace_back(linked ? make(without_mac_links(written.base()), written.tail()) : std::move(written))
          .pattern();
  if (!from_root || linked || !added.base().empty() || added.is_literal() || added.tail().front().is_deep())
    return;
  for (const auto& [link, target] : kMacLinks) {
    // The pattern's first component is a glob, as in `/t*/x`, and may match the link. Cover the corresponding
    // paths under the link's target too.
    for (Pattern& part : target.empty() ? std::vector<Pattern>{} : added.moved(link, target))
      into.emplace_back(std::move(part));
  }
}

const std::vector<Set>& BoundPolicy::bind(const Item& item) const {
  if (const auto known = patterns_.find(item.paths.get()); known != patterns_.end()) return known->second;
  // The cache gets only a whole list, since running out of budget can interrupt this.
  std::vector<Set> patterns;
  patterns.reserve(item.paths->size());
  for (const PathPattern& path : *item.paths) add_patterns(path, item.span, patterns);
  return patterns_[item.paths.get()] = std::move(patterns);
}

Set BoundPolicy::everything(Domain domain, Span origin) const {
  if (domain == Domain::kPath)
    return Set(Pattern("", os_ == Os::kWindows ? Segments{any_drive()} : Segments{}, Reach::kBeneath,
                       folding(), origin));
  if (domain == Domain::kEndpoint) return any_endpoint(origin);
  return Set(Pattern("", {Segment::glob({Piece::star()})}, Reach::kExact,
                     domain == Domain::kVariable ? Folding::kCase : Folding::kNone, origin));
}

BoundPolicy::Rooted BoundPolicy::split(std::string_view path) const {
  Rooted rooted;
  std::size_t rest = path == "/" ? 1 : 0;
  for (std::size_t at = 0, end = 0; (at = path.find(kPlaceholderStart, end)) != std::string_view::npos;) {
    end = std::min(path.find('/', at + 1), path.size());
    std::string parameter = parameter_of(path.substr(at + 1, end - at - 1));
    if (parameter.empty()) continue;
    rooted.parameter = std::move(parameter);
    rest = end;
  }
  rooted.rest = path.substr(rest);
  return rooted;
}

std::string BoundPolicy::spell(Domain domain, std::string_view subject) const {
  if (domain == Domain::kEndpoint) return spell_endpoint(subject);
  if (domain == Domain::kVariable) return upper_case(spell_name(subject));
  if (domain == Domain::kService) return spell_name(subject);
  const auto [parameter, rest] = split(subject);
  if (!parameter.empty()) return spell_parameter(parameter) + rest;
  if (os_ != Os::kWindows || rest.size() < 3) return rest.empty() ? "/" : rest;
  return upper_case(rest.substr(1, 2)) + (rest.size() == 3 ? "/" : rest.substr(3));
}

Segments BoundPolicy::segments_of(const Pattern& pattern) const {
  Segments segments = literal_segments(split(pattern.base()).rest);
  segments.insert(segments.end(), pattern.tail().begin(), pattern.tail().end());
  return segments;
}

std::string BoundPolicy::spell(const Pattern& pattern) const {
  const auto [parameter, rest] = split(pattern.base());
  const Segments segments = segments_of(pattern);
  std::string text = parameter.empty() ? "" : spell_parameter(parameter);
  for (const Segment& segment : segments) {
    if (segment != any_drive()) text += "/" + segment.spelling();
  }
  if (os_ == Os::kWindows && parameter.empty() && !rest.empty()) text.erase(0, 1);
  return text.empty() ? "/" : text;
}

BoundPolicies bind_policy(const Policy& policy, Systems systems, const Values& values) {
  BoundPolicies bound_policies;
  for (const Os os : kSystems) {
    if ((systems & only(os)).none()) continue;
    const auto apart = std::make_shared<const BoundPolicy>(policy, os, values, Layout::kApart);
    const auto nested = std::make_shared<const BoundPolicy>(policy, os, values, Layout::kNested);
    bound_policies.push_back(apart);
    const auto differs = [&](const char* name) { return apart->directory(name) != nested->directory(name); };
    if (differs("HOME") || differs("WORKSPACE") || differs("TMPDIR")) bound_policies.push_back(nested);
  }
  return bound_policies;
}

}  // namespace dshc
