#include "cli/render/annotations.hpp"

#include "cli/render/diagnostics.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/digest.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

/// The path of the span's file from the top of the repository, since a code host compares it as text with the
/// repository's own paths. A file that is not in the repository has an absolute path.
std::string file_of(const Host& host, const Span& span) {
  const Os os = host.os();
  const std::string& name = span.source->name();
  const auto top = repository_around(host, ".");
  if (!top || !host.status(name, LastLink::kFollow).is_regular) return normalized(os, name);
  const std::string real = eventual_path(host, name);
  return is_within(real, *top) ? relative_path(os, *top, real) : real;
}

Json sarif_text(const std::string& text) { return Json::object({{"text", text}}); }

/// Escapes the characters that are special in a SARIF message: brackets make links, and braces make
/// placeholders.
Json sarif_message(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']') escaped += '\\';
    escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return sarif_text(escaped);
}

Json sarif_artifact(const Host& host, const Span& span) {
  const std::string path = file_of(host, span);
  return Json::object(
      {{"uri", has_root(host.os(), path) ? file_uri(host.os(), path) : percent_encoded(path)}});
}

Json sarif_region(const Span& span) {
  const Position first = span.position();
  const Position last = span.source->position(span.end);
  return Json::object({{"startLine", first.line},
                       {"startColumn", first.column},
                       {"endLine", last.line},
                       {"endColumn", last.column}});
}

Json sarif_location(const Host& host, const Span& span) {
  return Json::object({{"physicalLocation", Json::object({{"artifactLocation", sarif_artifact(host, span)},
                                                          {"region", sarif_region(span)}})}});
}

Json sarif_fix(const Host& host, const Policy& policy, const Diagnostic& diagnostic, const Fix& fix) {
  const Json replacement = Json::object({{"deletedRegion", sarif_region(fix.span)},
                                         {"insertedContent", sarif_text(redacted(policy, fix.text))}});
  const Json change = Json::object(
      {{"artifactLocation", sarif_artifact(host, fix.span)}, {"replacements", std::vector{replacement}}});
  return Json::object(
      {{"description", sarif_message(diagnostic.help)}, {"artifactChanges", std::vector{change}}});
}

std::string github_escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text)
    escaped += special.find(c) == std::string_view::npos ? std::string(1, c)
                                                         : sformat("%{:02X}", static_cast<int>(c));
  return escaped;
}

}  // namespace

void Sarif::add(const Policy& policy, const Diagnostic& diagnostic) {
  const Diagnostic shown = in_users_files(policy, without_credentials(policy, diagnostic));
  const CodeInfo* code = &info_of(shown.code);
  add_once(rules_, code);
  std::vector<Json> related;
  for (const Related& each : shown.related) {
    // The standard library has no files, and GitHub rejects a log with any other kind of URI. The message
    // names them.
    if (each.span.standard()) continue;
    related.push_back(sarif_location(host_, each.span)
                          .set("id", related.size() + 1)
                          .set("message", sarif_message(each.message)));
  }
  // GitHub uses the fingerprint to recognise an alert after its line has moved. The number at its end tells
  // equal findings on equal lines apart.
  constexpr std::size_t kMostBytesOfLine = 1024;
  const std::string identity = digest(
      sformat("{}\n{}\n{}", file_of(host_, shown.span), code->name,
              redacted_part(policy, shown.span.source->line_at(shown.span.begin), 0, kMostBytesOfLine)));
  const std::string fingerprint = sformat("{}:{}", identity.substr(0, 16), ++occurrences_[identity]);
  Json result =
      Json::object({{"ruleId", code->name},
                    {"ruleIndex", static_cast<std::size_t>(std::ranges::find(rules_, code) - rules_.begin())},
                    {"level", name_of(shown.severity)},
                    {"message", sarif_message(full_message(shown))},
                    {"locations", std::vector{sarif_location(host_, shown.span)}},
                    {"relatedLocations", related},
                    {"partialFingerprints", Json::object({{"primaryLocationLineHash", fingerprint}})}});
  if (shown.fix && !shown.fix->span.standard())
    result.set("fixes", std::vector{sarif_fix(host_, policy, shown, *shown.fix)});
  results_.emplace(shown.severity, result);
}

std::string Sarif::document(const std::vector<std::string>& failures) const {
  std::vector<Json> rules;
  rules.reserve(rules_.size());
  for (const CodeInfo* code : rules_) {
    const Json explanation = sarif_text(std::string(code->explanation));
    rules.push_back(
        Json::object({{"id", code->name},
                      {"shortDescription", sarif_text(std::string(code->summary))},
                      {"fullDescription", explanation},
                      {"help", explanation},
                      {"defaultConfiguration", Json::object({{"level", name_of(code->severity)}})}}));
  }
  std::vector<Json> notifications;
  notifications.reserve(failures.size());
  for (const std::string& failure : failures)
    notifications.push_back(Json::object({{"level", "error"}, {"message", sarif_message(failure)}}));
  // GitHub rejects a run with more results. The most severe come first.
  constexpr std::size_t kMostResults = 25'000;
  std::vector<Json> results;
  for (const auto& [severity, result] : results_) {
    if (results.size() < kMostResults) results.push_back(result);
  }
  if (results.size() < results_.size()) {
    const std::string text = sformat("{} further results are left out", results_.size() - results.size());
    notifications.push_back(Json::object({{"level", "warning"}, {"message", sarif_message(text)}}));
  }
  const Json driver = Json::object({{"name", "dshc"}, {"version", DSHC_VERSION}, {"rules", rules}});
  const Json invocation = Json::object(
      {{"executionSuccessful", failures.empty()}, {"toolExecutionNotifications", notifications}});
  const Json run = Json::object({{"tool", Json::object({{"driver", driver}})},
                                 {"columnKind", "unicodeCodePoints"},
                                 {"invocations", std::vector{invocation}},
                                 {"results", results}});
  return Json::object({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", std::vector{run}}})
      .document();
}

std::string render_github(const Host& host, const Policy& policy, const Diagnostic& diagnostic) {
  const Diagnostic shown = in_users_files(policy, without_credentials(policy, diagnostic));
  const Position first = shown.span.position();
  const Position last = shown.span.source->position(shown.span.end);
  // GitHub accepts columns only for an annotation that stays within one line.
  return sformat("::{} file={},line={},endLine={}{},title={}::{}\n",
                 shown.severity == Severity::kNote ? "notice" : name_of(shown.severity),
                 github_escaped(printable(file_of(host, shown.span)), "%:,"), first.line, last.line,
                 first.line == last.line ? sformat(",col={},endColumn={}", first.column, last.column) : "",
                 name_of(shown.code), github_escaped(full_message(shown), "%\n"));
}

std::string render_github(const Failure& failure) {
  return "::error::" + github_escaped(printable(failure.what()), "%") + "\n";
}

}  // namespace dshc::cli
