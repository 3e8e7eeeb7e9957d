#include "tests/support/policy.hpp"

#include "compiler/policy/catalogue.hpp"
#include "compiler/queries/authorizer.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/native_host.hpp"

namespace test {

using namespace dshc;

Loaded::Loaded(const std::string& text)
    : policy_(std::make_unique<Policy>(
          load_policy({"policy.dsh", text}, platform::native_host().get(), errors_))) {}

void Loaded::require_resolved() const {
  if (!errors_.empty())
    throw std::runtime_error(errors_.front().span.place() + ": " + errors_.front().message);
}

Diagnostics Loaded::findings() const {
  Diagnostics findings = errors_;
  if (findings.empty()) check_policy(*policy_, {}, findings);
  return findings;
}

EffectivePolicy Loaded::effective(Os os, const Values& values, const std::string& mode) const {
  require_resolved();
  return {std::make_shared<const BoundPolicy>(*policy_, os, values), policy_->mode_or_default(mode)};
}

bool Loaded::allows(Axis axis, const std::string& subject, Os os, const Values& values,
                    const std::string& mode) const {
  require_resolved();
  return Authorizer(*policy_, os, values, policy_->mode_or_default(mode)).ask(axis, subject).decision.allowed;
}

std::string codes_of(const Diagnostics& diagnostics) {
  std::string codes;
  for (const Diagnostic& diagnostic : diagnostics)
    codes += (codes.empty() ? "" : " ") + std::string(name_of(diagnostic.code));
  return codes;
}

std::string fixed(std::string text, const Diagnostic& finding) {
  const Fix& fix = finding.fix.value();
  return text.replace(fix.span.begin, fix.span.end - fix.span.begin, fix.text);
}

std::string numbered(std::string_view pattern, std::size_t count) {
  std::string text;
  for (std::size_t number = 0; number < count; ++number)
    text += replaced(replaced(pattern, "#", std::to_string(number)), "+", std::to_string(number + 1));
  return text;
}

}  // namespace test
