#include "compiler/semantics/credential_uses.hpp"

#include "grammar/support/text.hpp"

namespace dshc {
namespace {

std::optional<std::string> key_file(const EffectivePolicy& effective, const Credential& credential) {
  if (!credential.secret_file) return std::nullopt;
  const std::vector<Set>& paths = effective.bound().bind(credential.secret_file->items.front());
  return paths.empty() ? "" : paths.front().pattern().base_path();
}

bool includes_use(const std::vector<CredentialUse>& uses, const std::string& text) {
  return std::ranges::count(uses, text, &CredentialUse::text) != 0;
}

}  // namespace

std::vector<CredentialUse> credential_uses(const EffectivePolicy& effective) {
  std::vector<CredentialUse> uses;
  for (const Credential& credential : effective.policy().credentials) {
    for (std::size_t index = 0; index < credential.origins.size(); ++index) {
      const Item& item = credential.endpoints.items[index];
      if (!effective.in_scope(item.scope)) continue;
      const WebOrigin& origin = credential.origins[index];
      const auto file = key_file(effective, credential);
      const std::string source = !file           ? ""
                                 : file->empty() ? " from a file of another system"
                                                 : " from " + effective.spell(Axis::kRead, *file);
      const std::string text = sformat("{}{} for {}", credential.variable, source, origin.url());
      if (!includes_use(uses, text)) uses.push_back({&credential, &item, origin, file, text});
    }
  }
  return uses;
}

std::vector<CredentialUse> further_credential_uses(const EffectivePolicy& wide,
                                                   const EffectivePolicy& narrow) {
  std::vector<CredentialUse> uses = credential_uses(wide);
  const std::vector<CredentialUse> known = credential_uses(narrow);
  std::erase_if(uses, [&](const CredentialUse& use) { return includes_use(known, use.text); });
  return uses;
}

}  // namespace dshc
