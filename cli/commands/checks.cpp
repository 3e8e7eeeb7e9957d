// `dshc checks`: the catalogue of codes as text, and as the Markdown of docs/checks.md.
#include "cli/commands/commands.hpp"
#include "cli/render/output.hpp"
#include "compiler/policy/catalogue.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

constexpr std::array<std::pair<Family, std::string_view>, 4> kFamilies{{
    {Family::kCheck, "Checks"},
    {Family::kGap, "Enforcement gaps"},
    {Family::kTarget, "Refusals of a target"},
    {Family::kReading, "Errors in reading a policy"},
}};

std::string_view level_of(const CodeInfo& code) {
  return code.family == Family::kGap ? name_of(code.verdict) : name_of(code.severity);
}

std::string wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 100;
  std::string result;
  std::size_t column = 0;
  for (const std::string& word : split(text, ' ')) {
    if (column != 0) result += column + word.size() >= kWidth ? '\n' : ' ';
    column = (result.ends_with('\n') ? 0 : column) + word.size() + 1;
    result += word;
  }
  return result + "\n";
}

std::string indented(const std::string& text) {
  std::string result;
  for (const std::string& line : split(text.substr(0, text.size() - 1), '\n')) result += "    " + line + "\n";
  return result;
}

std::string explanation(const CodeInfo& code, bool markdown) {
  const std::string level =
      sformat("{}{}", level_of(code), code.targets.empty() ? "" : "; " + join(names_of(code.targets), ", "));
  std::string text =
      markdown ? sformat("### {}\n\n", code.name) + wrapped(sformat("**{}** ({}).", code.summary, level))
               : wrapped(sformat("{} ({}): {}", code.name, level, code.summary));
  text += "\n" + wrapped(code.explanation);
  if (code.wrong.empty()) return text;
  // The Markdown page shows only the statements, and says once which lines example() puts before them.
  const auto policy = [&](std::string_view statements) {
    return indented(markdown ? std::string(statements) + "\n" : example(statements));
  };
  return text + sformat("\nWrong:\n\n{}\nCorrected:\n\n{}", policy(code.wrong), policy(code.corrected));
}

std::string listing() {
  std::string text;
  for (const auto& [family, title] : kFamilies) {
    text += sformat("{}\n", title);
    for (const CodeInfo& code : catalogue()) {
      if (code.family == family)
        text += sformat("  {:<21} {:<9} {}\n", code.name, level_of(code), code.summary);
    }
    text += "\n";
  }
  return text + "`dshc checks CODE` explains one, with an example.\n";
}

std::string reference_page() {
  std::string text =
      "# Codes\n\n" +
      wrapped(
          "Every finding and gap has a stable code. `dshc checks CODE` prints an entry of this page, "
          "and `dshc checks --format markdown` generates all of it. Warnings and gaps can be "
          "acknowledged with [`accept`](language.md#assertions-ceilings-and-acceptances). An example "
          "that does not start with `use` or `dsh` follows these lines:") +
      "\n" + indented(example("").substr(0, example("").size() - 1));
  for (const auto& [family, title] : kFamilies) {
    text += sformat("\n## {}\n", title);
    for (const CodeInfo& code : catalogue()) {
      if (code.family == family) text += "\n" + explanation(code, true);
    }
  }
  return text;
}

}  // namespace

int checks_command(const driver::Context& /*context*/, const Options& options) {
  const bool markdown = driver::chosen_format(options.format, {"text", "markdown"}) == "markdown";
  if (options.operands.empty()) {
    print(markdown ? reference_page() : listing());
    return kFine;
  }
  const std::string& name = options.operands.front();
  if (const auto code = find_code(fold_case(name))) {
    print(explanation(info_of(*code), markdown));
    return kFine;
  }
  std::vector<std::string> names;
  for (const CodeInfo& code : catalogue()) names.emplace_back(code.name);
  throw Failure(sformat("unknown code `{}`", name),
                closest(name, names) ? suggestion(name, names) : "`dshc checks` lists them");
}

}  // namespace dshc::cli
