#include "driver/authoring/format.hpp"

#include "driver/policies/discovery.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::driver {
namespace {

/// `text` with the byte-order mark of `original`, and with the kind of line end that its first line has.
std::string saved_like(const std::string& text, const std::string& original) {
  const bool crlf =
      original.find("\r\n") != std::string::npos && original.find("\r\n") + 1 == original.find('\n');
  return (original.starts_with("\xEF\xBB\xBF") ? "\xEF\xBB\xBF" : "") +
         (crlf ? replaced(text, "\n", "\r\n") : text);
}

}  // namespace

std::optional<std::string> format_source(const Source& source) {
  Diagnostics errors;
  const auto statements = parse(source, errors);
  if (!errors.empty() || has_unsupported_version(statements)) return std::nullopt;
  return formatted(source, statements);
}

FormatResult format_files(const Context& context, const FormatRequest& request) {
  FormatResult result;
  std::vector<std::unique_ptr<StagedFile>> staged;
  bool refused = false;
  for (const std::string& operand : request.paths) {
    for (const std::string& path : policies_at(context, operand)) {
      const Input input = context.host.read(path, ReadRule::kAnyStream);
      const Source source(input.name, input.bytes);
      // A file over the limit has been read only in part, and writing that part back would truncate it.
      const auto text = input.bytes.size() > limits::kFileBytes ? std::nullopt : format_source(source);
      if (!text) {
        // The errors come from loading the whole policy, since that finds the credentials to hide in them.
        resolved_or_reported(context, PolicyLoader(context.host).load_text(input));
        refused = true;
        continue;
      }
      const bool piped = input.identity.empty();
      const bool differs = *text != source.text();
      if (!request.check_only && (piped || differs))
        staged.push_back(context.host.stage(piped ? "-" : path, saved_like(*text, input.bytes)));
      if (differs && (request.check_only || !piped)) result.changed.push_back(input.name);
    }
  }
  for (const auto& file : staged) file->commit();
  result.status = refused || (request.check_only && !result.changed.empty()) ? Status::kNo : Status::kYes;
  return result;
}

}  // namespace dshc::driver
