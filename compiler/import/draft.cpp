#include "compiler/import/draft.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

/// Throws BadDocument if `text` has an invisible character or invalid UTF-8. Written into the policy, such a
/// character could end a string early or be hidden from a reader.
void require_visible(const std::string& text, const Span& span) {
  for (const char32_t c : decode(text)) {
    if (is_invisible(c) || is_stray_byte(c))
      throw BadDocument{span, sformat("this holds {}, which a policy cannot", describe(c)), "remove it",
                        Code::kInvalidCharacter};
  }
}

std::string heading_of(const char* effect, const std::vector<Axis>& axes) {
  std::vector<std::string> names;
  names.reserve(axes.size());
  for (const Axis axis : axes) names.push_back(name_of(axis));
  return sformat("{} {}", effect, join(names, ", "));
}

/// The axes that a table of settings is about, going by its name.
std::vector<Axis> axes_of_table(const std::string& name) {
  if (name.starts_with("network")) return {Axis::kSocket, Axis::kConnect, Axis::kListen, Axis::kService};
  if (name == "filesystem") return {kFileAxes.begin(), kFileAxes.end()};
  if (name == "shell_environment_policy") return {Axis::kEnv};
  return {kAxes.begin(), kAxes.end()};
}

}  // namespace

void Draft::section(std::string_view comment) {
  lines_.push_back({comment.empty() ? "" : sformat("\n# {}", comment)});
}

void Draft::statement(const std::string& text, Span origin) { lines_.push_back({text, origin}); }

void Draft::rule(const std::string& heading, const Entries& items, const Entries& excepts, Systems systems) {
  if (items.empty()) return;
  if ((items_ += items.size() + excepts.size()) > limits::kItems)
    throw BadDocument{{&original()},
                      sformat("this would take more than the limit of {} items", limits::kItems),
                      "name directories, not their files",
                      Code::kLimitExceeded};
  for (const Entry& entry : items + excepts) {
    require_visible(entry.text, entry.span);
    const auto names = components_of(entry.text);
    if (entry.text.starts_with('/') && names.size() >= 2 && (names[0] == "Users" || names[0] == "home") &&
        names[1] != "Shared") {
      const bool is_pattern = names[1].find_first_of("*?[") != std::string_view::npos;
      homes_.insert(sformat("/{}/{}", names[0], is_pattern ? "*" : names[1]));
    }
  }
  for (std::string axis : split(systems == kAllSystems ? heading : "", ' '))
    covered_.insert(axis.erase(std::min(axis.find(','), axis.size())));
  const bool joins = !lines_.empty() && lines_.back().heading == heading &&
                     lines_.back().systems == systems &&
                     std::ranges::equal(lines_.back().excepts, excepts, {}, &Entry::text, &Entry::text) &&
                     (lines_.back().origin.source == nullptr) == (items.front().span.source == nullptr);
  if (!joins) lines_.push_back({heading, items.front().span, {}, excepts, systems});
  for (const Entry& item : items) {
    if (lines_.back().texts.insert(item.text).second) lines_.back().items.push_back(item);
  }
}

void Draft::mode(const std::string& name, const Span& origin, const std::function<void()>& write) {
  const std::set<std::string> covered = covered_;
  section();
  statement(sformat("mode {} {{", name), origin);
  write();
  statement("}");
  covered_ = covered;
}

void Draft::setenv(const Node& variable) {
  const bool plain = variable.string().find('$') == std::string::npos &&
                     std::ranges::none_of(decode(variable.text), is_invisible) &&
                     is_parameter_name("A" + upper_case(variable.key)) && !variable.key.empty() &&
                     std::isdigit(static_cast<unsigned char>(variable.key[0])) == 0;
  if (!plain) return omit(variable.span, "this variable's value");
  statement(sformat("setenv {} = {}", variable.key, policy_string(variable.text)), variable.span);
}

void Draft::report(Diagnostic finding) {
  if (finding.span.source == nullptr) finding.span = {&original()};
  if (!reported_.emplace(finding.span, finding.message).second) return;
  finding.severity = dshc::info_of(finding.code).severity;
  if (finding.topic.empty()) finding.topic = finding.message;
  result_.findings.push_back(std::move(finding));
}

void Draft::warn(Code code, const Span& span, std::string message, std::string help, std::string topic) {
  report({.code = code,
          .span = span,
          .message = std::move(message),
          .help = std::move(help),
          .topic = std::move(topic)});
}

void Draft::misplaced(const Node& map, std::string_view key, const std::string& place) {
  const Node* setting = map.find(key);
  if (setting == nullptr) return;
  warn(Code::kMisspeltKey, setting->key_span,
       sformat("the tool does not read `{}` here, so it has no effect", key),
       place == key ? "move it to the top level" : sformat("move it to `{}`", place));
  misplaced_.insert(setting->key_span);
}

void Draft::doubt(Doubt doubt) {
  if (doubt.span.source == nullptr) doubt.span = {&original()};
  const auto [known, is_new] = doubted_.try_emplace({doubt.span, doubt.setting}, result_.doubts.size());
  if (is_new) return result_.doubts.push_back(std::move(doubt));
  for (const Axis axis : doubt.axes) add_once(result_.doubts[known->second].axes, axis);
}

void Draft::may_allow(Doubt doubt) {
  if (bound_ == Bound::kUpper) rule(heading_of("allow", doubt.axes), {{"any", doubt.span}});
  this->doubt(std::move(doubt));
}

void Draft::may_deny(Doubt doubt) {
  if (bound_ == Bound::kLower) rule(heading_of("deny", doubt.axes), {{"any", doubt.span}});
  doubt.leaves_nothing = std::ranges::count(doubt.axes, Axis::kRead) != 0;
  this->doubt(std::move(doubt));
}

void Draft::may_deny_reading_home(const Node& setting, const std::string& exempt) {
  if (bound_ == Bound::kLower) rule("deny read", {{"~", setting.span}}, {{"$WORKSPACE"}, {"$TMPDIR"}});
  doubt({setting.key_span,
         "what stays readable outside the project is not known",
         {Axis::kRead},
         setting.key + exempt});
}

void Draft::attempt(const Node& setting, bool allows, std::vector<Axis> axes,
                    const std::function<void()>& translate) {
  try {
    translate();
  } catch (const BadDocument& bad) {
    if (bad.code != Code::kUnsupportedSetting) throw;
    Doubt unknown =
        doubt_of(setting, bad.message().substr(0, bad.message().find(", so dshc")), std::move(axes));
    unknown.setting.insert(0, allows ? "+" : "-");
    allows ? may_allow(std::move(unknown)) : may_deny(std::move(unknown));
  }
}

void Draft::omit(const Span& span, const std::string& what) {
  warn(Code::kNotCarried, span, "not carried over: " + what, "review it by hand");
}

void Draft::refuse(const Span& span, const std::string& what) {
  const Diagnostic error = Doubt{span, what, {}, ""}.as_error();
  throw BadDocument{span, error.message, error.help, error.code};
}

void Draft::check_keys(const Node& map, std::string_view known, bool strict) {
  const std::vector<std::string> names = split(known, ' ');
  for (const Node& member : map.members()) {
    if (std::ranges::count(names, member.key) != 0 || member.key.starts_with('$') ||
        member.key.starts_with('_') || member.key.starts_with("//") || misplaced_.contains(member.key_span))
      continue;
    const std::string lower = fold_case(member.key);
    const auto mentions = [&](const char* word) { return lower.find(word) != std::string::npos; };
    if (const auto meant = closest(member.key, names)) {
      warn(Code::kMisspeltKey, member.key_span,
           sformat("the tool does not know `{}`, so all of it has no effect", abbreviated(member.key)),
           sformat("did you mean `{}`?", *meant));
    } else if (strict &&
               std::ranges::any_of(std::array{"deny", "denied", "block", "restrict", "only"}, mentions)) {
      const std::string what = sformat("`{}` is unknown, and may be a restriction", abbreviated(member.key));
      warn(Code::kMisspeltKey, member.key_span, what + " that has no effect",
           "look it up in the tool's manual");
      may_deny(doubt_of(member, what, axes_of_table(map.key)));
    } else if (strict) {
      omit(member.key_span, sformat("the unknown key `{}`", abbreviated(member.key)));
    }
  }
}

Imported Draft::result() {
  Imported result = std::move(result_);
  permissions_.escapes = permissions::CallRules(std::move(escapes_));
  result.permissions = std::make_shared<const permissions::Permissions>(std::move(permissions_));
  // Take the home directory from the paths, if they name only one. A wildcard such as `/Users/*` counts only
  // if no other home is named, and then stands for a user called `me`.
  std::set<std::string> homes = homes_;
  if (homes.size() > 1) std::erase_if(homes, [](const std::string& home) { return home.ends_with('*'); });
  if (homes.size() == 1) result.home = replaced(*homes.begin(), "*", "me");
  return result;
}

std::shared_ptr<const Source> Draft::finish() {
  std::vector<std::string> silent;
  for (const Axis axis : kAxes) {
    if (axis != Axis::kService && !covered_.contains(name_of(axis))) silent.push_back(name_of(axis));
  }
  section();
  if (!silent.empty()) statement(sformat("allow {} none", join(silent, ", ")));

  std::string text;
  std::vector<Origin> origins{{0, 0, 0}};
  const auto add = [&](const std::string& piece, const Span& origin) {
    origins.push_back({text.size(), origin.begin, origin.end, origin.source});
    text += piece;
  };
  const auto list = [&](const Entries& entries) {
    for (const Entry& entry : entries)
      add((entry.text == "any" ? entry.text : policy_string(entry.text)) +
              (&entry == &entries.back() ? "" : ", "),
          entry.span);
  };
  Systems open = kAllSystems;
  for (auto line = lines_.begin(); line != lines_.end(); ++line) {
    const auto is_section = [](const Line& each) {
      return each.heading.empty() || each.heading.starts_with('\n');
    };
    if (is_section(*line) && (line + 1 == lines_.end() || is_section(line[1]))) continue;
    if (line->systems != open && open != kAllSystems) text += "}\n";
    if (line->systems != open && line->systems != kAllSystems)
      text += sformat("when {} {{\n", name_of(line->systems == only(Os::kLinux) ? Os::kLinux : Os::kMacos));
    open = line->systems;
    add(line->heading + " ", line->origin);
    list(line->items);
    text += line->excepts.empty() ? "" : " except ";
    list(line->excepts);
    text += "\n";
  }
  return std::make_shared<const Source>(text + (open != kAllSystems ? "}\n" : ""), files_.all().front(),
                                        std::move(origins));
}

}  // namespace dshc::import
