// The check `unused-name`: the user's files declare a set or a parameter that nothing uses.
#include "compiler/checks/analysis.hpp"

namespace dshc {

void check_unused_name(Analysis& analysis) {
  constexpr Code code = Code::kUnusedName;
  const auto report = [&](const Span& span, const std::string& message, const std::string& help) {
    if (span.source == nullptr || span.standard() || analysis.accepted(code, analysis.everywhere().front()))
      return;
    analysis.report({.code = code, .span = span, .message = message, .help = help, .fix = Fix{span, ""}});
  };
  for (const auto& [name, span] : analysis.policy().unused_sets) {
    report(span, sformat("set `{}` is never used", name), "remove it, or name it in a rule");
  }
  for (const auto& [name, parameter] : analysis.policy().parameters) {
    if (parameter.in_path || parameter.in_text) continue;
    report(parameter.span, sformat("parameter `{}` is never used", name),
           sformat("remove it, or write `${}` in a path or a `setenv`", name));
  }
}

}  // namespace dshc
