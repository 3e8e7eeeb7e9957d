#include "cli/lsp/places.hpp"

#include "compiler/host/host_paths.hpp"
#include "driver/authoring/editor.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::lsp {
namespace {

std::size_t units_of(char32_t character) { return character > 0xFFFF ? 2 : 1; }

Json position_at(const Source& source, std::size_t offset) {
  std::size_t units = 0;
  for (auto at = static_cast<std::size_t>(source.line_at(offset).data() - source.text().data()); at < offset;)
    units += units_of(decode(source.text(), at));
  return Json::object({{"line", source.position(offset).line - 1}, {"character", units}});
}

}  // namespace

std::size_t offset_of(const Source& source, const Node& position) {
  const std::string& text = source.text();
  std::size_t at = 0;
  for (unsigned line = position.required("line").number(0, ~0U); line > 0 && at < text.size(); --line)
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  const std::size_t wanted = position.required("character").number(0, ~0U);
  for (std::size_t units = 0; units < wanted && at < text.size() && text[at] != '\n';)
    units += units_of(decode(text, at));
  return at;
}

Json range_of(const Span& span) {
  return Json::object(
      {{"start", position_at(*span.source, span.begin)}, {"end", position_at(*span.source, span.end)}});
}

Json location_of(const driver::Context& context, const Span& span) {
  std::string path = span.standard() ? driver::copy_of_module(context, *span.source) : span.source->name();
  // A file that a dshc.yaml or DSHC_PATH leads to may be named from the current directory.
  if (context.host.status(path, LastLink::kFollow).exists()) path = absolute_path(context.host, path);
  // The source of a buffer that has no file is named by its URI already.
  const std::string uri = has_root(context.host.os(), path) ? file_uri(context.host.os(), path) : path;
  return Json::object({{"uri", uri}, {"range", range_of(span)}});
}

}  // namespace dshc::lsp
