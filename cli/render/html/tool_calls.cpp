#include "cli/render/html/tool_calls.hpp"

#include "compiler/permissions/permissions.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

using permissions::CallRule, permissions::Ruling;

bool is_escape_of_kind(const CallRule& rule, std::string_view kind) {
  return !permissions::argument_of(kind, rule.patterns.front()).empty();
}

}  // namespace

PageData::Ref tool_calls(const Policy& policy, PageData& data, Excerpts& excerpts) {
  std::vector<PageData::Ref> lists;
  if (!policy.imported || !policy.imported->permissions) return data.list(lists);
  const auto add_list = [&](const std::string& title, const std::vector<PageData::Ref>& rules) {
    if (!rules.empty()) lists.push_back(data.object({{"title", title}, {"rules", data.list(rules)}}));
  };
  const auto whole = [&](const CallRule& rule) {
    return data.object({{"name", rule.name}, {"source", excerpts.of(rule.span)}});
  };
  // A page may be shared more widely than the file, so values, which may be passwords, stay out of it.
  const auto key_only = [&](const CallRule& rule) {
    return data.object({{"name", rule.name.substr(0, rule.name.find(' '))},
                        {"source", data.object({{"place", rule.span.place()}})}});
  };

  for (const auto& [scope, rules] : policy.imported->permissions->calls) {
    std::map<Ruling, std::vector<PageData::Ref>> by_ruling;
    for (const CallRule& rule : rules.rules()) by_ruling[rule.ruling].push_back(whole(rule));
    const std::string whose = scope.empty() ? "" : sformat(", for {}", scope);
    add_list("Runs without asking" + whose, by_ruling[Ruling::kAllow]);
    add_list("Asks first" + whose, by_ruling[Ruling::kAsk]);
    add_list("Refuses" + whose, by_ruling[Ruling::kDeny]);
  }

  std::vector<PageData::Ref> escapes;
  std::vector<PageData::Ref> servers;
  std::vector<PageData::Ref> opaque;
  for (const CallRule& rule : policy.imported->permissions->escapes.rules()) {
    if (is_escape_of_kind(rule, permissions::kServerEscape)) {
      servers.push_back(key_only(rule));
    } else if (is_escape_of_kind(rule, permissions::kOpaqueEscape)) {
      opaque.push_back(key_only(rule));
    } else if (rule.ruling == Ruling::kAllow) {
      escapes.push_back(whole(rule));
    }
  }
  add_list("Gets past the sandbox or the prompts", escapes);
  add_list("Servers, which run unconfined", servers);
  add_list("Settings whose effect dshc cannot tell", opaque);
  return data.list(lists);
}

}  // namespace dshc::cli
