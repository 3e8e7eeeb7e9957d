#include "cli/render/diff_report.hpp"

#include "cli/render/diagnostics.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/reporting/json_findings.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

/// Changes with one witness that differ only in their axis, mode or system, which are shown as one row.
struct Row {
  std::string witness;
  std::vector<std::string> axes{};
  std::vector<std::string> modes{};
  std::vector<std::string> systems{};
  std::vector<Span> allowing{};
  std::vector<Span> forbidding{};
};

template <typename Value>
void add_all(std::vector<Value>& into, const std::vector<Value>& values) {
  for (const Value& value : values) add_once(into, value);
}

/// Joins the rows that agree in everything but `field`. Joining on one field at a time ensures that every
/// combination of a row's axes, modes and systems is a real change.
std::vector<Row> joined(const std::vector<Row>& rows, std::vector<std::string> Row::*field) {
  std::vector<Row> result;
  for (const Row& row : rows) {
    const auto agrees = [&](const Row& other) {
      return other.witness == row.witness &&
             std::ranges::all_of(std::array{&Row::axes, &Row::modes, &Row::systems},
                                 [&](auto each) { return each == field || other.*each == row.*each; });
    };
    const auto same = std::ranges::find_if(result, agrees);
    Row& into = same == result.end() ? result.emplace_back(row) : *same;
    add_all(into.*field, row.*field);
    add_all(into.allowing, row.allowing);
    add_all(into.forbidding, row.forbidding);
  }
  return result;
}

std::vector<Row> rows_of(const std::vector<Change>& changes) {
  std::vector<Row> rows;
  rows.reserve(changes.size());
  for (const Change& c : changes)
    rows.push_back({c.witness, {c.axis}, {c.mode}, {name_of(c.os)}, c.allowing, c.forbidding});
  return joined(joined(joined(rows, &Row::axes), &Row::systems), &Row::modes);
}

class Renderer {
 public:
  Renderer(const Policy& before, const Policy& after, const Difference& difference)
      : before_(before), after_(after), difference_(difference) {}

  [[nodiscard]] std::string text(const Style& style) const {
    std::string text = sformat("{}: {}\n", style(Style::kBold, name_of(difference_.relation())), summary());
    for (const bool gained : {true, false}) {
      for (const Row& row : rows_of(gained ? difference_.gained : difference_.lost)) {
        text += sformat("\n{}  (mode {}; {})\n",
                        style(gained ? Style::kRed : Style::kGreen,
                              sformat("{} {} {}", gained ? '+' : '-', join(row.axes, ", "),
                                      printable(hidden(row.witness)))),
                        join(row.modes, ", "), join(row.systems, ", "));
        for (const auto& [side, span] : causes(row.allowing, row.forbidding, gained)) {
          text += sformat("    {} {}: {}\n", side, printable(span.place()), line_of(span));
        }
      }
    }
    if (difference_.truncated) text += "\nThere are more changes than these.\n";
    if (!others().empty()) text += "\nAlso changed, with effects that this comparison does not cover:\n";
    for (const auto& [side, span] : others())
      text += sformat("    {} {}: {}\n", side, printable(span.place()), line_of(span));
    return text;
  }

  [[nodiscard]] std::string markdown() const {
    std::string text = sformat("### Sandbox policy: {}\n\n{}.\n", name_of(difference_.relation()),
                               upper_case(summary().substr(0, 1)) + summary().substr(1));
    const auto cite = [&](std::string_view side, const Span& span) {
      return sformat("{} {}: {}", side, markdown_code(span.place()), markdown_code(line_of(span)));
    };
    for (const bool gained : {true, false}) {
      const std::vector<Row> rows = rows_of(gained ? difference_.gained : difference_.lost);
      if (rows.empty()) continue;
      text += sformat("\n**{}**\n\n| Access | Example | Modes | Systems | Lines |\n|---|---|---|---|---|\n",
                      gained ? "Gained" : "Lost");
      for (const Row& row : rows) {
        std::vector<std::string> lines;
        for (const auto& [side, span] : causes(row.allowing, row.forbidding, gained))
          lines.push_back(cite(side, span));
        text +=
            sformat("| {} | {} | {} | {} | {} |\n", join(row.axes, ", "), markdown_code(hidden(row.witness)),
                    markdown_code(join(row.modes, ", ")), join(row.systems, ", "), join(lines, "<br>"));
      }
    }
    if (difference_.truncated) text += "\nThere are more changes than these.\n";
    if (!others().empty()) text += "\n**Also changed, with effects that this comparison does not cover**\n\n";
    for (const auto& [side, span] : others()) text += "- " + cite(side, span) + "\n";
    return text;
  }

  [[nodiscard]] Json json() const {
    const auto places = [&](const Causes& all) {
      std::vector<Json> rules;
      for (const auto& [side, span] : all)
        rules.push_back(json_place(span).set("side", side).set("text", line_of(span)));
      return rules;
    };
    const auto list = [&](bool gained) {
      std::vector<Json> changes;
      for (const Change& c : gained ? difference_.gained : difference_.lost) {
        changes.push_back(Json::object({{"axis", c.axis},
                                        {"mode", c.mode},
                                        {"os", name_of(c.os)},
                                        {"witness", hidden(c.witness)},
                                        {"rules", places(causes(c.allowing, c.forbidding, gained))}}));
      }
      return changes;
    };
    return Json::object(
        {{"format", "dshc.diff/1"},
         {"relation", name_of(difference_.relation())},
         {"gained", list(true)},
         {"lost", list(false)},
         {"truncated", difference_.truncated},
         {"other", places(causes(difference_.added_statements, difference_.removed_statements, true))}});
  }

 private:
  /// Statements, each with the policy that it is in: "old" or "new".
  using Causes = std::vector<std::pair<std::string_view, Span>>;

  /// The statements behind a gain or a loss, those of the new policy first, and each line once.
  static Causes causes(const std::vector<Span>& allowing, const std::vector<Span>& forbidding, bool gained) {
    Causes all;
    const auto add = [&](std::string_view side, const Span& span) {
      const auto same_line = [&](const auto& other) {
        return other.first == side && other.second.place() == span.place();
      };
      if (std::ranges::none_of(all, same_line)) all.emplace_back(side, span);
    };
    for (const Span& span : gained ? allowing : forbidding) add("new", span);
    for (const Span& span : gained ? forbidding : allowing) add("old", span);
    return all;
  }

  /// The changed statements that the comparison does not cover. An `accept` that is shown as a gain or a loss
  /// is left out.
  [[nodiscard]] Causes others() const {
    const auto uncited = [](std::vector<Span> statements, const std::vector<Change>& changes) {
      for (const Change& change : changes) {
        if (change.axis == kAcceptAxis) std::erase(statements, change.allowing.front());
      }
      return statements;
    };
    return causes(uncited(difference_.added_statements, difference_.gained),
                  uncited(difference_.removed_statements, difference_.lost), true);
  }
  [[nodiscard]] std::string hidden(const std::string& text) const {
    return redacted(before_, redacted(after_, text));
  }
  [[nodiscard]] std::string line_of(const Span& span) const { return quote({&before_, &after_}, span); }

  [[nodiscard]] std::string summary() const {
    constexpr std::array<std::string_view, 4> kSummaries{
        "both policies allow the same", "the new policy allows less than the old",
        "the new policy allows more than the old",
        "the new policy allows more than the old in some ways, and less in others"};
    return std::string(kSummaries.at(static_cast<std::size_t>(difference_.relation())));
  }

  const Policy& before_;
  const Policy& after_;
  const Difference& difference_;
};

}  // namespace

std::string markdown_code(std::string_view text) {
  std::string escaped = "<code>";
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>|`*_[]\\~$@#!:").find(c) != std::string_view::npos;
    escaped += special ? sformat("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  // Prefer plain backticks where they are safe, since those are easier to read in the raw Markdown.
  const bool plain = text.find_first_of("`|\\<") == std::string_view::npos;
  return plain ? "`" + printable(text) + "`" : escaped + "</code>";
}

Json json_diff(const Policy& before, const Policy& after, const Difference& difference) {
  return Renderer(before, after, difference).json();
}

std::string diff_report(const Policy& before, const Policy& after, const Difference& difference,
                        std::string_view format, const Style& style) {
  const Renderer renderer(before, after, difference);
  return format == "json"   ? renderer.json().document()
         : format == "text" ? renderer.text(style)
                            : renderer.markdown();
}

}  // namespace dshc::cli
