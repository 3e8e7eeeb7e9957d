#include "cli/render/diagnostics.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

/// The line of source on which `span` starts, with carets under the span. A long line is cut to a window
/// around the span.
std::string excerpt(const Policy& policy, const Span& span, const Style& style, Style::Colour colour) {
  constexpr std::size_t kBefore = 80;
  constexpr std::size_t kWindow = 160;
  const std::string_view line = span.source->line_at(span.begin);
  // The first offset from `at` on that is not in the middle of a UTF-8 character.
  const auto boundary = [&](std::size_t at) {
    while (at < line.size() && (static_cast<unsigned char>(line[at]) & 0xC0U) == 0x80) ++at;
    return std::min(at, line.size());
  };
  const auto part = [&](std::size_t from, std::size_t to) {
    return from < to ? for_screen(redacted_part(policy, line, from, to - from)) : "";
  };
  const std::size_t begin = span.begin - static_cast<std::size_t>(line.data() - span.source->text().data());
  const std::size_t from = boundary(begin - std::min(begin, kBefore));
  const std::size_t to = boundary(from + kWindow);
  const std::size_t end = std::clamp(begin + span.end - span.begin, begin, std::max(begin, to));
  const std::string before = (from > 0 ? "..." : "") + part(from, begin);
  const std::string marked = part(begin, end);
  const std::string after = part(end, to) + (to < line.size() ? "..." : "");
  const std::string number = std::to_string(span.position().line);
  return sformat("  {} | {}{}{}\n  {} | {}{}\n", number, before, marked, after,
                 std::string(number.size(), ' '), std::string(display_width(before), ' '),
                 style(colour, std::string(std::max<std::size_t>(display_width(marked), 1), '^')));
}

}  // namespace

Diagnostic in_users_files(const Policy& policy, Diagnostic diagnostic) {
  if (!diagnostic.span.standard()) return diagnostic;
  diagnostic.related.insert(diagnostic.related.begin(), {diagnostic.span, "in the standard library"});
  const std::vector<Span> chain = policy.use_chain(diagnostic.span);
  const auto use = std::ranges::find_if_not(chain, &Span::standard);
  diagnostic.span = use != chain.end() ? *use : policy.start();
  return diagnostic;
}

std::string full_message(const Diagnostic& diagnostic) {
  std::string text = printable(diagnostic.message);
  if (diagnostic.witness && diagnostic.message.find(*diagnostic.witness) == std::string::npos)
    text += "\nwitness: " + printable(*diagnostic.witness);
  for (const Related& related : diagnostic.related)
    text += sformat("\n{}: {}", locate(related.span), printable(related.message));
  return text + "\nhelp: " + printable(diagnostic.help);
}

std::string render_text(const Policy& policy, const Diagnostic& diagnostic, const Style& style) {
  const Diagnostic shown = without_credentials(policy, diagnostic);
  constexpr std::array kColours{Style::kCyan, Style::kYellow, Style::kRed};
  const Style::Colour colour = kColours.at(static_cast<std::size_t>(shown.severity));
  std::string text = sformat("{}: {}: {}\n", style(Style::kBold, locate(shown.span)),
                             style(colour, sformat("{}[{}]", name_of(shown.severity), name_of(shown.code))),
                             printable(shown.message));
  if (info_of(shown.code).family == Family::kGap && shown.severity != Severity::kError) return text;
  if (shown.span.end != 0 && shown.code != Code::kInvalidText)
    text += excerpt(policy, shown.span, style, colour);
  for (const Related& related : shown.related)
    text += sformat("  {}: {}\n", locate(related.span), printable(related.message));
  if (shown.witness && shown.message.find(*shown.witness) == std::string::npos &&
      info_of(shown.code).family != Family::kGap) {
    text += sformat("  witness: {}\n", printable(*shown.witness));
  }
  return text + sformat("  {} {}\n", style(Style::kGreen, "help:"), printable(shown.help));
}

void print_failure(const Failure& failure) {
  print(sformat("dshc: {}\n{}", printable(failure.what()),
                failure.help().empty() ? "" : sformat("  help: {}\n", printable(failure.help()))),
        Stream::kErr);
}

}  // namespace dshc::cli
