#include "cli/render/diagnostics.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/policy/credentials.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

bool touches_credential(const Policy& policy, const Span& span) {
  const auto overlaps = [&](const Span& value) {
    return value.source == span.source && value.begin <= span.end && span.begin <= value.end;
  };
  return std::ranges::any_of(policy.with_ceilings(), [&](const Policy* each) {
    return std::ranges::any_of(each->credentials, overlaps);
  });
}

std::string for_screen(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

/// The source line, cut to a window round the span, and carets beneath.
std::string excerpt(const Policy& policy, const Span& span, const Style& style, Style::Colour colour) {
  constexpr std::size_t kBefore = 80;
  constexpr std::size_t kWindow = 160;
  const std::string_view original = span.source->line_at(span.begin);
  const std::string line = redacted(policy, std::string(original));
  const auto boundary = [&](std::size_t at) {
    while (at < line.size() && (static_cast<unsigned char>(line[at]) & 0xC0U) == 0x80) ++at;
    return std::min(at, line.size());
  };
  const std::size_t begin =
      span.begin - static_cast<std::size_t>(original.data() - span.source->text().data());
  const std::size_t from = boundary(begin - std::min(begin, kBefore));
  const std::size_t to = boundary(from + kWindow);
  const std::size_t end = std::clamp(begin + span.end - span.begin, begin, std::max(begin, to));
  const std::string before =
      (from > 0 ? "..." : "") + for_screen(line.substr(from, begin - std::min(from, begin)));
  const std::string marked = for_screen(line.substr(begin, end - begin));
  const std::string after =
      for_screen(line.substr(end, to - std::min(to, end))) + (to < line.size() ? "..." : "");
  const std::string number = std::to_string(span.position().line);
  return sformat("  {} | {}{}{}\n  {} | {}{}\n", number, before, marked, after,
                 std::string(number.size(), ' '), std::string(display_width(before), ' '),
                 style(colour, std::string(std::max<std::size_t>(display_width(marked), 1), '^')));
}

}  // namespace

Diagnostic without_credentials(const Policy& policy, Diagnostic diagnostic) {
  if (policy.imported) {
    diagnostic.span = diagnostic.span.as_written();
    for (Related& related : diagnostic.related) related.span = related.span.as_written();
    diagnostic.fix.reset();
  }
  // A message about the credential's own item may quote any part of it.
  if (diagnostic.code != "literal-credential" && touches_credential(policy, diagnostic.span)) {
    diagnostic.message = code_named(diagnostic.code).summary;
    diagnostic.help = "remove the credential here, and check again";
    diagnostic.witness.reset();
    diagnostic.fix.reset();
  }
  diagnostic.message = redacted(policy, diagnostic.message);
  diagnostic.help = redacted(policy, diagnostic.help);
  if (diagnostic.witness) diagnostic.witness = redacted(policy, *diagnostic.witness);
  return diagnostic;
}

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
    text += sformat("\n{}: {}", locate(related.span), related.message);
  return text + "\nhelp: " + printable(diagnostic.help);
}

std::string locate(const Span& span) {
  return printable(sformat("{}:{}", span.place(), span.position().column));
}

std::string quote(std::initializer_list<const Policy*> policies, const Span& span) {
  const Span written = span.as_written();
  // What a tool does unasked has no line but the translation's.
  const Span& shown = written.end != 0 ? written : span;
  std::string_view text = shown.source->line_at(shown.begin);
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::string line(text);
  for (const Policy* policy : policies) line = redacted(*policy, std::move(line));
  return for_screen(abbreviated(line));
}

Json json_place(const Span& span) {
  const Position position = span.position();
  return Json::object({{"file", span.source->name()}, {"line", position.line}, {"column", position.column}});
}

void sort_diagnostics(const Policy& policy, Diagnostics& diagnostics) {
  std::ranges::stable_sort(diagnostics, {}, [&](const Diagnostic& d) {
    const Code::Family family = code_named(d.code).family;
    return std::tuple(family >= Code::Family::kTarget,
                      family == Code::Family::kGap && d.severity == Severity::kError,
                      d.span.source->name() != policy.source().name(),
                      std::string_view(d.span.source->name()), d.span.as_written().begin);
  });
}

std::string render_text(const Policy& policy, const Diagnostic& diagnostic, const Style& style) {
  const Diagnostic shown = without_credentials(policy, diagnostic);
  constexpr std::array kColours{Style::kCyan, Style::kYellow, Style::kRed};
  const Style::Colour colour = kColours.at(static_cast<std::size_t>(shown.severity));
  std::string text = sformat("{}: {}: {}\n", style(Style::kBold, locate(shown.span)),
                             style(colour, sformat("{}[{}]", name_of(shown.severity), shown.code)),
                             printable(shown.message));
  if (code_named(shown.code).family == Code::Family::kGap && shown.severity != Severity::kError) return text;
  if (shown.span.end != 0 && shown.code != "invalid-text") text += excerpt(policy, shown.span, style, colour);
  for (const Related& related : shown.related)
    text += sformat("  {}: {}\n", locate(related.span), related.message);
  if (shown.witness && shown.message.find(*shown.witness) == std::string::npos &&
      code_named(shown.code).family != Code::Family::kGap) {
    text += sformat("  witness: {}\n", printable(*shown.witness));
  }
  return text + sformat("  {} {}\n", style(Style::kGreen, "help:"), printable(shown.help));
}

Json render_json(const Policy& policy, const Diagnostic& diagnostic) {
  const Diagnostic shown = without_credentials(policy, diagnostic);
  std::vector<Json> related;
  related.reserve(shown.related.size());
  for (const Related& each : shown.related)
    related.push_back(json_place(each.span).set("message", each.message));
  const Position position = shown.span.position();
  return Json::object({{"code", shown.code},
                       {"severity", name_of(shown.severity)},
                       {"file", shown.span.source->name()},
                       {"line", position.line},
                       {"column", position.column},
                       {"message", shown.message},
                       {"witness", shown.witness},
                       {"related", related},
                       {"help", shown.help}});
}

std::vector<Json> json_acceptances(const Policy& policy) {
  std::vector<Json> accepted;
  accepted.reserve(policy.acceptances.size());
  for (const Acceptance& acceptance : policy.acceptances) {
    accepted.push_back(json_place(acceptance.rule.span)
                           .set("code", acceptance.code)
                           .set("targets", acceptance.targets)
                           .set("because", redacted(policy, acceptance.reason)));
  }
  return accepted;
}

void print_diagnostics(const Policy& policy, Diagnostics diagnostics, Stream stream) {
  sort_diagnostics(policy, diagnostics);
  const Style style(stream);
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += render_text(policy, diagnostic, style);
  print(text, stream);
}

void print_failure(const Failure& failure) {
  print(sformat("dshc: {}\n{}", printable(failure.what()),
                failure.help().empty() ? "" : sformat("  help: {}\n", printable(failure.help()))),
        Stream::kErr);
}

}  // namespace dshc::cli
