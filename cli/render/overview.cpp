#include "cli/render/overview.hpp"

#include <utility>

#include "cli/render/outline_rows.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/queries/summary.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

class Screen {
 public:
  Screen(const EffectivePolicy& effective, const OverviewLayout& layout, const Style& style)
      : effective_(effective), policy_(effective.policy()), layout_(layout), style_(style) {}

  std::string render(const std::vector<OutlineNode>& paths) {
    text_ = sformat("{} on {}, mode {}\n", style_(Style::kBold, printable(policy_.source().name())),
                    name_of(effective_.os()), effective_.mode().name);
    if (effective_.mode().unconfined) {
      text_ += "\nUnconfined: everything is allowed but variables.\n";
    } else {
      heading("Paths", "r read, w write, x exec, s socket; all else is denied");
      tree(pointers_to(paths), "", true);
      heading("Network");
      axis(Axis::kConnect);
      axis(Axis::kListen);
      if (effective_.confines(Axis::kService)) axis(Axis::kService);
    }
    heading("Variables");
    axis(Axis::kEnv);
    std::vector<std::string> set;
    for (const Setenv& setenv : policy_.setenvs) {
      if (effective_.in_scope(setenv.scope)) set.push_back(setenv.variable);
    }
    if (!set.empty()) list("setenv", set);
    credentials();
    modes();
    return text_;
  }

 private:
  void heading(std::string_view title, std::string_view remark = "") {
    text_ += "\n" + style_(Style::kBold, title) +
             (remark.empty() ? "" : style_(Style::kDim, sformat("  {}", remark))) + "\n";
  }

  /// As many of `names` as fit in `room`, and a count of the rest.
  [[nodiscard]] std::string fitted(const std::vector<std::string>& names, std::size_t room) const {
    constexpr std::size_t kRoomForCount = 6;
    std::string text = printable(redacted(policy_, names.front()));
    for (std::size_t i = 1; i < names.size(); ++i) {
      const std::string longer = text + ", " + printable(redacted(policy_, names[i]));
      if (display_width(longer) + (i + 1 < names.size() ? kRoomForCount : 0) > room)
        return sformat("{} (+{})", text, names.size() - i);
      text = longer;
    }
    return text;
  }

  /// Rights in the manner of `ls -l`, such as "r-x-".
  [[nodiscard]] std::string letters(const Rights& rights) const {
    std::string text = "rwxs";
    for (const Axis each : kPathAxes) {
      if (!rights.has(each)) text[static_cast<std::size_t>(each)] = '-';
    }
    return style_(rights.none()              ? Style::kRed
                  : rights.has(Axis::kWrite) ? Style::kYellow
                                             : Style::kGreen,
                  text);
  }

  /// Adds the rows of `nodes`, and beneath each the rows of its children.
  void tree(const OutlineNodes& nodes, const std::string& indent, bool top) {
    const std::vector<OutlineRow> rows = layout_.full ? row_for_each(nodes) : rows_of_outline(nodes, true);
    constexpr std::size_t kRightsAndSource = 30;
    const std::size_t room = layout_.width - kRightsAndSource;
    for (const auto& row : rows) {
      const OutlineNode& node = *row.front();
      const bool last = &row == &rows.back();
      const std::string branch = top ? "" : indent + (last ? "└─ " : "├─ ");
      std::vector<std::string> names;
      names.reserve(row.size());
      for (const OutlineNode* each : row) names.push_back(each->name);
      std::string line = branch + fitted(names, room - std::min(room, display_width(branch)));
      if (node.item != nullptr) {
        line.append(room + 2 - std::min(room, display_width(line)), ' ');
        line += style_(Style::kDim, printable(source_of(*node.item)));
      }
      text_ += sformat("  {}  {}\n", letters(node.rights), line);
      tree(children_of_row(row), top ? "" : indent + (last ? "   " : "│  "), false);
    }
  }

  /// Adds `names`, separated by commas and wrapped to the screen. The first line starts with `label`.
  void list(std::string_view label, const std::vector<std::string>& names) {
    constexpr std::size_t kLabel = 11;
    const std::size_t room = layout_.width - kLabel;
    std::vector<std::string> lines{""};
    for (const std::string& name : names) {
      const std::string shown = printable(redacted(policy_, name)) + (&name == &names.back() ? "" : ",");
      if (!lines.back().empty() && display_width(lines.back() + shown) >= room) lines.emplace_back();
      lines.back() += (lines.back().empty() ? "" : " ") + shown;
    }
    for (const std::string& line : lines) text_ += sformat("  {:<9}{}\n", std::exchange(label, {}), line);
  }

  /// The items that are in scope, without quotes. Unlike mentions_of(), this lists each member of a set.
  [[nodiscard]] std::vector<std::string> items(const std::vector<Item>& all) const {
    std::vector<std::string> names;
    for (const Item& item : all) {
      if (effective_.in_scope(item.scope)) names.push_back(without_quotes(item.span));
    }
    return names;
  }

  /// Adds the rules of an axis that is not about paths, with the items as the policy writes them.
  void axis(Axis shown) {
    std::vector<std::string> allowed;
    std::vector<std::string> denied;
    for (const Rule& rule : policy_.rules) {
      if (rule.axis != shown || !effective_.in_scope(rule.scope)) continue;
      std::vector<std::string> names = items(rule.items);
      const std::vector<std::string> excepts = items(rule.excepts);
      if (!names.empty() && !excepts.empty())
        names = {sformat("({} except {})", join(names, ", "), join(excepts, ", "))};
      std::ranges::move(names, std::back_inserter(rule.allows ? allowed : denied));
    }
    list(name_of(shown), allowed.empty() ? std::vector<std::string>{"none"} : allowed);
    if (allowed.empty() || denied.empty()) return;
    denied.front().insert(0, "but never ");
    list("", denied);
  }

  void credentials() {
    const std::vector<CredentialUse> uses = credential_uses(effective_);
    if (!uses.empty()) heading("Credentials", "the command has a placeholder, and the proxy adds the key");
    for (const CredentialUse& use : uses) text_ += sformat("  {}\n", printable(redacted(policy_, use.text)));
  }

  void modes() {
    const bool is_never_approved = std::ranges::any_of(
        policy_.with_ceilings(), [](const Policy* each) { return each->approval_never.has_value(); });
    heading("Modes", policy_.escalations.empty() ? ""
                     : is_never_approved         ? "every escalation is refused"
                                                 : "a person approves each escalation");
    for (std::size_t index = 0; index < policy_.modes.size(); ++index) {
      const Mode& mode = policy_.modes[index];
      std::vector<std::string> next;
      for (const Escalation& escalation : policy_.escalations) {
        if (escalation.from == index) next.push_back(policy_.modes[escalation.to].name);
      }
      text_ += sformat("  {} {}{}{}{}\n", index == effective_.mode_index() ? "*" : " ", mode.name,
                       index == policy_.default_mode && policy_.modes.size() > 1 ? " (default)" : "",
                       mode.unconfined ? " (unconfined)" : "", next.empty() ? "" : " -> " + join(next, ", "));
    }
  }

  const EffectivePolicy& effective_;
  const Policy& policy_;
  OverviewLayout layout_;
  Style style_;
  std::string text_;
};

}  // namespace

std::string render_overview(const EffectivePolicy& effective, const std::vector<OutlineNode>& paths,
                            const OverviewLayout& layout, const Style& style) {
  return Screen(effective, layout, style).render(paths);
}

}  // namespace dshc::cli
