#include "compiler/policy/secret_rules.hpp"

namespace dshc {

std::vector<const Rule*> exposable_secrets(const Policy& policy) {
  std::vector<const Rule*> rules;
  for (const Rule& rule : policy.secrets) rules.push_back(&rule);
  if (!policy.relies_on_secret_dependencies()) return rules;
  for (const Rule& rule : policy.secrets_of_dependencies) rules.push_back(&rule);
  return rules;
}

std::vector<const Rule*> places_of_keys(const Policy& policy) {
  std::vector<const Rule*> rules;
  for (const Credential& credential : policy.credentials) {
    rules.push_back(&credential.secret_variable);
    if (credential.secret_file) rules.push_back(&*credential.secret_file);
  }
  return rules;
}

}  // namespace dshc
