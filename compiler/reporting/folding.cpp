#include "compiler/reporting/folding.hpp"

#include <map>

#include "grammar/support/text.hpp"

namespace dshc {

Diagnostics folded(Diagnostics findings) {
  constexpr std::size_t kMostListed = 8;
  struct Group {
    std::size_t index;
    std::size_t others = 0;
  };
  std::map<std::pair<Code, std::string>, Group> groups;
  Diagnostics result;
  for (Diagnostic& finding : findings) {
    const auto [group, is_first] = groups.try_emplace({finding.code, finding.topic}, Group{result.size()});
    if (is_first || finding.topic.empty()) {
      result.push_back(std::move(finding));
    } else if (++group->second.others <= kMostListed) {
      const Span span = finding.span.as_written();
      const std::string_view text = span.text().substr(0, span.text().find('\n'));
      result[group->second.index].related.push_back(
          {span, "likewise: " + abbreviated(finding.witness ? *finding.witness : text)});
    }
  }
  for (const auto& [key, group] : groups) {
    if (group.others > kMostListed) {
      Diagnostic& first = result[group.index];
      first.related.back().message += sformat("; and {} more", group.others - kMostListed);
    }
  }
  return result;
}

}  // namespace dshc
