#include "cli/render/overview.hpp"

#include <utility>

#include "compiler/policy/credentials.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

/// What the last column says about a pattern's origin: the set through which a rule names it, else its
/// standard module, else the place of the user's rule.
std::string source_of(const Item& item) {
  if (item.kind == Item::Kind::kSecrets || item.span != item.mention) return std::string(item.mention.text());
  if (!item.span.standard()) return std::string(name_of(item.span.place()));
  const std::string& module = item.span.source->name();
  return module.starts_with("std/tools/") ? "std/tools" : module;
}

/// Null counts too: it stands for a directory that only holds other nodes, and such a node keeps its own row.
bool is_the_users(const Item* item) {
  return item == nullptr || (item->kind != Item::Kind::kSecrets && !item->span.standard());
}

std::string unquoted(const Item& item) {
  const std::string_view text = item.span.text();
  if (item.kind != Item::Kind::kPatterns) return std::string(text);
  return std::string(text.substr(1, text.size() - 2));
}

class Screen {
 public:
  Screen(const EffectivePolicy& effective, bool full, const Style& style)
      : effective_(effective), policy_(effective.policy()), full_(full), style_(style) {}

  std::string render(const std::vector<OutlineNode>& paths) {
    text_ = sformat("{} on {}, mode {}\n", style_(Style::kBold, printable(policy_.source().name())),
                    name_of(effective_.os()), effective_.mode().name);
    if (effective_.mode().unconfined) {
      text_ += "\nUnconfined: everything is allowed but variables.\n";
    } else {
      heading("Paths", "r read, w write, x exec, s socket; all else is denied");
      tree(paths, "", true);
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
    if (!set.empty()) list("setenv", set, true);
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

  /// Adds a row for each node, and beneath it the rows of its children. Leaves from the standard library that
  /// have the same rights and the same source share a row, to keep the tree on one screen.
  void tree(const std::vector<OutlineNode>& nodes, const std::string& indent, bool top) {
    std::vector<std::vector<const OutlineNode*>> rows;
    const auto shares = [&](const OutlineNode& node) {
      return !full_ && !is_the_users(node.item) && node.children.empty() && !node.name.starts_with('$');
    };
    for (const OutlineNode& node : nodes) {
      const auto alike = [&](const std::vector<const OutlineNode*>& row) {
        return shares(*row.front()) && row.front()->rights == node.rights &&
               source_of(*row.front()->item) == source_of(*node.item);
      };
      const auto row = shares(node) ? std::ranges::find_if(rows, alike) : rows.end();
      (row == rows.end() ? rows.emplace_back() : *row).push_back(&node);
    }
    constexpr std::size_t kRightsAndSource = 30;
    const std::size_t room = screen_width() - kRightsAndSource;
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
      tree(node.children, top ? "" : indent + (last ? "   " : "│  "), false);
    }
  }

  /// Adds `names`, separated by commas and wrapped to the screen. If `labelled`, the first line starts with
  /// `label`.
  void list(std::string_view label, const std::vector<std::string>& names, bool labelled) {
    constexpr std::size_t kLabel = 11;
    const std::size_t room = screen_width() - kLabel;
    std::vector<std::string> lines{""};
    for (const std::string& name : names) {
      const std::string shown = printable(redacted(policy_, name)) + (&name == &names.back() ? "" : ",");
      if (!lines.back().empty() && display_width(lines.back() + shown) >= room) lines.emplace_back();
      lines.back() += (lines.back().empty() ? "" : " ") + shown;
    }
    for (const std::string& line : lines)
      text_ += sformat("  {:<9}{}\n", std::exchange(labelled, false) ? label : "", line);
  }

  [[nodiscard]] std::vector<std::string> items(const std::vector<Item>& all) const {
    std::vector<std::string> names;
    for (const Item& item : all) {
      if (effective_.in_scope(item.scope)) names.push_back(unquoted(item));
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
    list(name_of(shown), allowed.empty() ? std::vector<std::string>{"none"} : allowed, true);
    if (allowed.empty() || denied.empty()) return;
    denied.front().insert(0, "but never ");
    list("", denied, false);
  }

  void credentials() {
    const std::vector<CredentialUse> uses = credential_uses(effective_);
    if (!uses.empty()) heading("Credentials", "the command has a placeholder, and the proxy adds the key");
    for (const CredentialUse& use : uses) text_ += sformat("  {}\n", printable(redacted(policy_, use.text)));
  }

  void modes() {
    heading("Modes", policy_.escalations.empty() ? ""
                     : policy_.approval_never    ? "every escalation is refused"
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
  bool full_;
  Style style_;
  std::string text_;
};

}  // namespace

std::string render_overview(const driver::Overview& overview, bool full, const Style& style) {
  return Screen(overview.effective, full, style).render(overview.paths);
}

}  // namespace dshc::cli
