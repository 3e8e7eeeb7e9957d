#include "compiler/policy/credentials.hpp"

#include <algorithm>

#include "grammar/support/limits.hpp"

namespace dshc {

std::vector<std::string_view> find_credentials(const Policy& policy, std::string_view text) {
  std::vector<std::string_view> found;
  for (const SecretValue& value : policy.secret_values)
    std::ranges::copy(value.pattern.find_in(text), std::back_inserter(found));
  return found;
}

std::string scrubbed(const Policy& policy, std::string_view text, const std::vector<std::string>& known) {
  std::vector<bool> hidden(text.size());
  const auto hide = [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < std::min(end, text.size()); ++at) hidden[at] = true;
  };
  for (const std::string_view part : find_credentials(policy, text)) {
    const auto begin = static_cast<std::size_t>(part.data() - text.data());
    // A pattern matches only the `-----BEGIN` line of a PEM key, but the secret is in the lines after it. So
    // hide everything up to `-----END`, or to the end of the text if that marker is missing.
    hide(begin, part.find("-----BEGIN") != std::string_view::npos ? text.find("-----END", begin)
                                                                  : begin + part.size());
  }
  for (const std::string& value : known) {
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string_view::npos; ++at)
      hide(at, at + value.size());
  }
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) result += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) result += "[removed]";
  }
  return result;
}

Diagnostics credential_findings(const Policy& policy) {
  Diagnostics findings;
  for (const Span& value : policy.literal_credentials.spans()) {
    // A credential in another tool's file is hidden, but is an error only if the translation holds it too.
    if (policy.imported && value.source != &policy.source()) continue;
    if (findings.size() == limits::kErrors) break;
    findings.push_back({Code::kLiteralCredential,
                        value,
                        "this looks like a credential",
                        "remove it and have it revoked; pass such a value with `param NAME from env`",
                        Severity::kError,
                        std::nullopt,
                        {},
                        Fix{value, ""}});
  }
  return findings;
}

std::string redacted(const Policy& policy, std::string text) {
  for (const Policy* each : policy.with_ceilings())
    text = each->literal_credentials.hidden_in(std::move(text));
  return text;
}

std::string redacted_part(const Policy& policy, std::string_view text, std::size_t begin, std::size_t size) {
  // A credential that reaches into the part can be recognised only with the text around that.
  constexpr std::size_t kMargin = LiteralCredentials::kPieceBytes;
  const std::size_t before = std::min(begin, kMargin);
  return redacted(policy, std::string(text.substr(begin - before, before + size + kMargin)))
      .substr(before, size);
}

}  // namespace dshc
