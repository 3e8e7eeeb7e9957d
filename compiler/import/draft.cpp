#include "compiler/import/draft.hpp"

#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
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

}  // namespace

void Draft::section(std::string_view comment) {
  lines_.push_back({comment.empty() ? "" : sformat("\n# {}", comment)});
}

void Draft::statement(const std::string& text, Span origin) { lines_.push_back({text, origin}); }

void Draft::rule(const std::string& heading, const Entries& items, const Entries& excepts, Systems systems) {
  if (items.empty()) return;
  if ((items_ += items.size() + excepts.size()) > limits::kItems)
    throw BadDocument{{original_.get()},
                      sformat("this would take more than the limit of {} items", limits::kItems),
                      "name directories, not their files",
                      Code::kLimitExceeded};
  for (const Entry& entry : items + excepts) {
    require_visible(entry.text, entry.span);
    const auto names = components_of(entry.text);
    if (entry.text.starts_with('/') && names.size() >= 2 && (names[0] == "Users" || names[0] == "home") &&
        names[1] != "Shared" && names[1].find_first_of("*?[") == std::string_view::npos) {
      homes_.insert(sformat("/{}/{}", names[0], names[1]));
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

void Draft::setenv(const Node& variable) {
  const bool plain = variable.string().find('$') == std::string::npos &&
                     std::ranges::none_of(decode(variable.text), is_invisible) &&
                     is_parameter_name("A" + upper_case(variable.key)) && !variable.key.empty() &&
                     std::isdigit(static_cast<unsigned char>(variable.key[0])) == 0;
  if (!plain) return omit(variable.span, "this variable's value");
  statement(sformat("setenv {} = {}", variable.key, policy_string(variable.text)), variable.span);
}

void Draft::warn(Code code, const Span& span, std::string message, std::string help) {
  const Span place = span.source != nullptr ? span : Span{original_.get()};
  const auto same = [&](const Diagnostic& other) { return other.span == place && other.message == message; };
  if (findings_.size() >= 1000 || std::ranges::any_of(findings_, same)) return;
  const Severity severity = code == Code::kNotCarried ? Severity::kNote : Severity::kWarning;
  findings_.push_back({code, place, std::move(message), std::move(help), severity});
}

void Draft::omit(const Span& span, const std::string& what) {
  warn(Code::kNotCarried, span, "not carried over: " + what, "review it by hand");
}

void Draft::refuse(const Span& span, const std::string& what) {
  throw BadDocument{span, what + ", so dshc cannot tell what the file allows",
                    "remove it from a copy of the file, and review it by hand", Code::kUnsupportedSetting};
}

void Draft::check_keys(const Node& map, std::string_view known, bool strict) {
  const std::vector<std::string> names = split(known, ' ');
  for (const Node& member : map.members()) {
    if (std::ranges::count(names, member.key) != 0 || member.key.starts_with('$') ||
        member.key.starts_with('_') || member.key.starts_with("//"))
      continue;
    const std::string lower = fold_case(member.key);
    const auto mentions = [&](const char* word) { return lower.find(word) != std::string::npos; };
    if (const auto meant = closest(member.key, names)) {
      warn(Code::kMisspeltKey, member.key_span,
           sformat("the tool does not know `{}`, so all of it has no effect", abbreviated(member.key)),
           sformat("did you mean `{}`?", *meant));
    } else if (strict &&
               std::ranges::any_of(std::array{"deny", "denied", "block", "restrict", "only"}, mentions)) {
      refuse(member.key_span, sformat("`{}` is unknown, and may be a restriction", abbreviated(member.key)));
    } else if (strict) {
      omit(member.key_span, sformat("the unknown key `{}`", abbreviated(member.key)));
    }
  }
}

std::optional<std::string> Draft::home() const {
  return homes_.size() == 1 ? std::optional(*homes_.begin()) : std::nullopt;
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
    origins.push_back({text.size(), origin.begin, origin.end});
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
  return std::make_shared<const Source>(text + (open != kAllSystems ? "}\n" : ""), original_,
                                        std::move(origins));
}

}  // namespace dshc::import
