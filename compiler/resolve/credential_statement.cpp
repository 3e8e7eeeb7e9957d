#include "compiler/resolve/credential_statement.hpp"

#include "compiler/items/glob.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

/// A rule whose only item is the string `word`.
Rule rule_for(ItemResolver& items, const syntax::Word& word, Axis axis, const Span& span,
              const Scope& scope) {
  return {span, scope, axis, false,
          items.resolve({{syntax::Item::Kind::kString, word}}, domain_of(axis), scope)};
}

void add_endpoints(Resolver& resolver, std::vector<Item> endpoints, Credential& credential) {
  for (Item& item : endpoints) {
    const std::string_view quoted = item.span.text();
    try {
      const bool is_any = item.kind == Item::Kind::kAny;
      credential.origins.push_back(
          parse_web_origin(is_any ? "https://*" : quoted.substr(1, quoted.size() - 2)));
      credential.endpoints.items.push_back(std::move(item));
    } catch (const BadItem& bad) {
      resolver.report({bad.code, item.span, bad.message(), bad.help()});
    }
  }
}

void require_one_file(Resolver& resolver, const Rule& file) {
  for (const Item& item : file.items) {
    if (item.paths->size() == 1 && item.paths->front().is_literal()) continue;
    resolver.report({Code::kInvalidCredential, item.span, "a key cannot come from what a wildcard matches",
                     "name one file"});
  }
}

std::string_view file_as_written(const Credential& credential) {
  const auto& file = credential.secret_file;
  return file && !file->items.empty() ? file->items.front().span.text() : "";
}

bool differ_only_in_scheme(const Credential& left, const Credential& right) {
  return std::ranges::any_of(left.origins, [&](const WebOrigin& plain) {
    return !plain.has_tls && std::ranges::any_of(right.origins, [&](const WebOrigin& other) {
      return other.has_tls && other.port == plain.port && other.subject() == plain.subject();
    });
  });
}

/// Reports where `credential`, which is already in the policy, conflicts with a `setenv` or a credential.
void report_conflicts(Resolver& resolver, const Credential& credential) {
  const Rule& own = credential.endpoints;
  for (const Setenv& setenv : resolver.policy.setenvs) {
    if (fold_case(setenv.variable) != fold_case(credential.variable) || !setenv.scope.overlaps(own.scope))
      continue;
    resolver.report_clash(Code::kConflict, sformat("`{}` is both set and a credential", credential.variable),
                          own.span, setenv.span, "keep one of them");
  }
  for (const Credential& other : resolver.policy.credentials) {
    if (!other.endpoints.scope.overlaps(own.scope)) continue;
    if (other.variable == credential.variable && file_as_written(other) != file_as_written(credential)) {
      resolver.report_clash(
          Code::kConflict,
          sformat("two statements disagree about where `{}` comes from", credential.variable), own.span,
          other.endpoints.span, "keep one of them");
    }
    if (differ_only_in_scheme(credential, other) || differ_only_in_scheme(other, credential)) {
      resolver.report_clash(Code::kConflict, "one port is named with both `http://` and `https://`", own.span,
                            other.endpoints.span, "keep the one that the server speaks");
    }
  }
}

/// Aborts resolution if the credentials have too many endpoints. There is a limit because each pair of
/// statements is compared, and the proxy searches every reply for every key.
void require_few_endpoints(Resolver& resolver, const Span& span) {
  std::size_t count = 0;
  for (const Credential& each : resolver.policy.credentials)
    count += std::max<std::size_t>(each.origins.size(), 1);
  if (count <= limits::kCredentialEndpoints) return;
  resolver.report(
      {Code::kLimitExceeded, span,
       sformat("credentials are for more than the limit of {} endpoints", limits::kCredentialEndpoints),
       "keep those that the program uses"});
  throw ResolutionAborted{};
}

}  // namespace

void add_credential(Resolver& resolver, ItemResolver& items, const syntax::Statement& statement,
                    const Scope& scope) {
  const Span& span = statement.span;
  Credential& credential = resolver.policy.credentials.emplace_back(
      Credential{statement.name.text,
                 {span, scope, Axis::kConnect},
                 {},
                 rule_for(items, statement.name, Axis::kEnv, span, scope)});
  const std::size_t errors = resolver.diagnostics.size();
  add_endpoints(resolver, items.resolve(statement.items, Domain::kEndpoint, scope), credential);
  if (credential.origins.empty() && resolver.diagnostics.size() == errors) {
    resolver.report({Code::kInvalidCredential, span, "this credential is for no endpoint",
                     "name one, as in `for \"https://api.example.com\"`"});
  }
  if (statement.value) {
    credential.secret_file = rule_for(items, *statement.value, Axis::kRead, span, {scope.systems});
    require_one_file(resolver, *credential.secret_file);
  }
  require_few_endpoints(resolver, span);
  report_conflicts(resolver, credential);
}

}  // namespace dshc
