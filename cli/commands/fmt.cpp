#include <list>

#include "cli/discovery.hpp"
#include "cli/render/diagnostics.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::cli {
namespace {

/// `text` with the line ends and the byte-order mark that `original` was saved with.
std::string saved_like(const std::string& text, const std::string& original) {
  const bool crlf =
      original.find("\r\n") != std::string::npos && original.find("\r\n") + 1 == original.find('\n');
  return (original.starts_with("\xEF\xBB\xBF") ? "\xEF\xBB\xBF" : "") +
         (crlf ? join(split(text, '\n'), "\r\n") : text);
}

}  // namespace

int fmt_command(const Options& options) {
  std::list<StagedFile> staged;
  std::string said;
  bool refused = false;
  for (const std::string& operand : options.operands) {
    for (const std::string& path : policies_at(operand)) {
      const Input input = read_input(path);
      const Source source(input.name, input.bytes);
      Diagnostics errors;
      const auto statements = parse(source, errors);
      if (!errors.empty() || is_from_the_future(statements) || input.bytes.size() > limits::kFileBytes) {
        const Loaded loaded = load(input);
        print_diagnostics(*loaded.policy, loaded.errors, Stream::kErr);
        refused = true;
        continue;
      }
      const std::string text = formatted(source, statements);
      const bool piped = input.identity.empty();
      if (!options.check_only && (piped || text != source.text()))
        staged.emplace_back(piped ? "-" : path, saved_like(text, input.bytes));
      if (text == source.text() || (piped && !options.check_only)) continue;
      said += printable(input.name) +
              (options.check_only ? ": not formatted; run `dshc fmt`\n" : ": formatted\n");
    }
  }
  for (StagedFile& file : staged) file.commit();
  if (options.check_only || !options.quiet) print(said, options.check_only ? Stream::kOut : Stream::kErr);
  return refused || (options.check_only && !said.empty()) ? kNo : kFine;
}

}  // namespace dshc::cli
