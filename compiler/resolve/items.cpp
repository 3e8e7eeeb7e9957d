#include "compiler/resolve/items.hpp"

#include <utility>

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc {
namespace {

using ItemKind = syntax::Item::Kind;

template <typename Map>
std::vector<std::string> keys_of(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

bool is_reserved(std::string_view name) {
  const std::string folded = fold_case(name);
  return folded == "any" || folded == "none" || folded == "secrets";
}

/// Parses an item of `env` or `service`. Only the names of variables ignore case.
Set name_patterns(const syntax::Word& word, Domain domain) {
  const Folding folding = domain == Domain::kVariable ? Folding::kCase : Folding::kNone;
  std::vector<Set> names;
  for (const Segment& name : parse_name_pattern(word.text)) {
    names.emplace_back(Pattern("", {name}, Reach::kExact, folding, word.span));
  }
  return Set::of(names);
}

}  // namespace

void ItemResolver::declare_set(const syntax::Statement& statement, const Scope& scope) {
  const syntax::Word& name = statement.name;
  if (is_reserved(name.text)) {
    return resolver_.report({Code::kInvalidName, name.span,
                             sformat("`{}` already has a meaning as an item", name.text),
                             "choose another name for the set"});
  }
  NamedSet& set = sets_[name.text];
  for (const Declaration& earlier : set.declarations) {
    if (!earlier.scope.overlaps(scope)) continue;
    return resolver_.report_clash(Code::kDuplicateName, sformat("set `{}` is declared twice", name.text),
                                  name.span, earlier.statement->name.span,
                                  "choose another name; a set may list other sets among its items");
  }
  set.declarations.push_back({&statement, scope});
}

std::vector<Item> ItemResolver::resolve(const std::vector<syntax::Item>& items, Domain domain,
                                        const Scope& scope) {
  std::vector<Item> resolved;
  for (const syntax::Item& item : items) {
    Expansion expansion{domain, item.word.span, resolved};
    expand(item, scope, expansion);
  }
  return resolved;
}

void ItemResolver::expand(const syntax::Item& item, const Scope& scope, Expansion& expansion) {
  const Span& span = item.word.span;
  if (!expansion.mention.standard()) count(1, expansion.mention);
  Item result;
  switch (item.kind) {
    case ItemKind::kNone:
      return;
    case ItemKind::kSet:
      return expand_set(item.word, scope, expansion);
    case ItemKind::kAny:
      result.kind = Item::Kind::kAny;
      break;
    case ItemKind::kSecrets:
      if (expansion.domain == Domain::kEndpoint) {
        return resolver_.report(
            {Code::kInvalidEndpoint, span, "no endpoint is a secret", "name hosts, `any` or `none`"});
      }
      result.kind = Item::Kind::kSecrets;
      break;
    case ItemKind::kString:
      const Systems windows = only(Os::kWindows);
      result = parse(item.word, expansion.domain,
                     scope.systems == windows || (scope.systems & resolver_.policy.systems) == windows);
      if (!result.paths && result.subjects.is_nothing()) return;
      if (result.paths) count(result.paths->size() - 1, span);
      if (!result.paths && expansion.domain != Domain::kEndpoint)
        count(result.subjects.members().size() - 1, span);
  }
  result.span = span;
  result.mention = expansion.mention;
  result.scope = scope;
  expansion.items.push_back(std::move(result));
}

ItemResolver::NamedSet* ItemResolver::find_set(const syntax::Word& name) {
  if (const auto found = sets_.find(name.text); found != sets_.end()) return &found->second;
  std::vector<std::string> known = keys_of(sets_);
  known.insert(known.end(), {"any", "none", "secrets"});
  if (closest(name.text, known)) {
    resolver_.report_unknown(Code::kUnknownSet, "set", name, known);
  } else {
    resolver_.report({Code::kUnknownSet, name.span, sformat("unknown set `{}`", abbreviated(name.text)),
                      find_axis(name.text) ? "separate axes with `,`"
                                           : sformat("declare the set, or put text in quotes: {}",
                                                     policy_string(abbreviated(name.text)))});
  }
  return nullptr;
}

void ItemResolver::expand_set(const syntax::Word& name, const Scope& scope, Expansion& expansion) {
  NamedSet* set = find_set(name);
  if (set == nullptr) return;
  set->used = true;
  if (std::ranges::count(expansion.open_sets, name.text) != 0) {
    return resolver_.report(
        {Code::kCycle, name.span, sformat("set `{}` contains itself", name.text), "remove this item"});
  }
  if (expansion.open_sets.size() == limits::kDepth) {
    resolver_.report({Code::kLimitExceeded, name.span,
                      sformat("sets nest deeper than the limit of {}", limits::kDepth),
                      "list the inner sets side by side"});
    throw ResolutionAborted{};
  }
  // Require a declaration in every mode in which the set is used. Otherwise a deny that names the set would
  // silently cover nothing in that mode.
  for (std::size_t mode = 0; mode < resolver_.policy.modes.size(); ++mode) {
    const auto reaches = [&](const Scope& s) { return !s.modes || s.modes->contains(mode); };
    if (!reaches(scope) || std::ranges::any_of(set->declarations, reaches, &Declaration::scope)) continue;
    return resolver_.report(
        {Code::kUnknownSet, name.span,
         sformat("set `{}` is not declared in mode `{}`", name.text, resolver_.policy.modes[mode].name),
         "declare it outside the mode's block"});
  }
  expansion.open_sets.push_back(name.text);
  for (const Declaration& declaration : set->declarations) {
    const Scope both = scope & declaration.scope;
    if (both.systems.none()) continue;
    for (const syntax::Item& member : declaration.statement->items) expand(member, both, expansion);
  }
  expansion.open_sets.pop_back();
}

/// Parses a string item. After reporting an error, it returns an item with neither paths nor subjects.
const Item& ItemResolver::parse(const syntax::Word& word, Domain domain, bool windows_only) {
  const auto [entry, fresh] = parsed_.try_emplace({word.span, domain, windows_only});
  Item& item = entry->second;
  if (!fresh) return item;
  try {
    if (word.text.size() > limits::kPatternBytes) {
      throw BadItem{sformat("this pattern is longer than the limit of {} bytes", limits::kPatternBytes),
                    "split it into several items", Code::kLimitExceeded};
    }
    if (domain != Domain::kEndpoint && !word.span.standard() && word.text.find('{') != std::string::npos) {
      for (const std::string& alternative : expand_braces(word.text)) count(0, word.span, alternative.size());
    }
    if (domain == Domain::kPath) {
      item.paths = std::make_shared<const std::vector<PathPattern>>(parse_paths(word, windows_only));
    } else {
      item.subjects =
          domain == Domain::kEndpoint ? parse_endpoint(word.text, word.span) : name_patterns(word, domain);
    }
  } catch (const BadItem& bad) {
    resolver_.report({bad.code, word.span, bad.message(), bad.help()});
  }
  return item;
}

std::vector<PathPattern> ItemResolver::parse_paths(const syntax::Word& word, bool windows_only) {
  std::vector<PathPattern> patterns = parse_path_pattern(word.text, windows_only);
  for (const PathPattern& pattern : patterns) {
    if (!pattern.parameter.empty()) use_parameter(pattern.parameter, true);
  }
  return patterns;
}

Text ItemResolver::resolve_text(const syntax::Word& word) {
  Text text{{}};
  std::string_view rest = word.text;
  const auto parameter = [&](const std::string& name, std::size_t length) {
    use_parameter(name, false);
    if (!word.span.standard()) count(weights_[name], word.span);
    text.insert(text.end(), {{name, true}, {}});
    rest.remove_prefix(length);
  };
  try {
    if (rest == "~" || rest.starts_with("~/")) parameter("HOME", 1);
    while (!rest.empty()) {
      if (rest.starts_with('$')) {
        const ParameterUse use = parse_parameter_use(rest);
        parameter(use.name, use.length);
      } else {
        const bool escaped = rest.starts_with("[$]");
        text.back().text += rest[escaped ? 1 : 0];
        rest.remove_prefix(escaped ? 3 : 1);
      }
    }
  } catch (const BadItem& bad) {
    resolver_.report({bad.code, word.span, bad.message(), bad.help()});
  }
  return text;
}

/// Marks a parameter as used in a path or in text. On the first use of each kind, parses the parameter's
/// default as that kind. Throws BadItem if the parameter is unknown, or if its default is cyclic or
/// nests too deeply.
void ItemResolver::use_parameter(const std::string& name, bool in_path) {
  auto& parameters = resolver_.policy.parameters;
  const auto found = parameters.find(name);
  if (found == parameters.end()) {
    const auto similar = closest(name, keys_of(parameters));
    throw BadItem{sformat("unknown parameter `${}`", abbreviated(name)),
                  similar ? sformat("did you mean `${}`?", *similar)
                          : sformat("declare it with `param {}`; a literal `$` is `[$]`",
                                    upper_case(abbreviated(name))),
                  Code::kUnknownParameter};
  }
  if (std::ranges::count(open_parameters_, name) != 0) {
    throw BadItem{sformat("the default of `{}` depends on itself", name), "start it at `/` or `~`",
                  Code::kCycle};
  }
  if (open_parameters_.size() == limits::kDepth) {
    throw BadItem{sformat("defaults nest deeper than the limit of {}", limits::kDepth),
                  "start it at `/` or `~`", Code::kLimitExceeded};
  }
  Parameter& parameter = found->second;
  const auto written = resolver_.defaults.find(name);
  if (std::exchange(in_path ? parameter.in_path : parameter.in_text, true) ||
      written == resolver_.defaults.end()) {
    return;
  }
  open_parameters_.push_back(name);
  if (!in_path) {
    parameter.default_text = resolve_text(written->second);
    for (const TextPart& part : *parameter.default_text)
      weights_[name] +=
          part.is_parameter ? 1 + weights_[part.text] : part.text.size() / limits::kPatternBytes;
  } else if (const auto paths =
                 parse(written->second, Domain::kPath, resolver_.policy.systems == only(Os::kWindows))
                     .paths) {
    if (paths->size() == 1 && paths->front().is_literal()) {
      parameter.default_path = paths->front();
    } else {
      resolver_.report({Code::kInvalidPattern, written->second.span,
                        "a parameter's default cannot have wildcards",
                        "name one directory; write a literal `*` as `[*]`"});
    }
  }
  open_parameters_.pop_back();
}

/// Adds to the size of the expanded policy. Past a limit, reports an error at `span` and aborts resolution.
void ItemResolver::count(std::size_t items, const Span& span, std::size_t bytes) {
  count_ += items;
  bytes_ += bytes;
  if (count_ <= limits::kItems && bytes_ <= limits::kFileBytes) return;
  resolver_.report({Code::kLimitExceeded, span,
                    "with its sets and braces expanded, the policy passes the limit of " +
                        (count_ > limits::kItems ? sformat("{} items", limits::kItems)
                                                 : sformat("{} MiB", limits::kFileBytes >> 20U)),
                    "replace lists of files with their directory or a pattern"});
  throw ResolutionAborted{};
}

/// Counts each mention of `secrets` in the user's rules as the number of items that it stands for. The first
/// limits::kModes mentions are free, so that every mode can deny the secrets once.
void ItemResolver::count_secrets() {
  std::map<Domain, std::size_t> secrets;
  for (const Rule& rule : resolver_.policy.secrets) secrets[domain_of(rule.axis)] += rule.items.size();
  std::size_t mentions = 0;
  for (const Rule& rule : resolver_.policy.rules) {
    for (const Item& item : rule.items) {
      if (item.kind == Item::Kind::kSecrets && !item.mention.standard() && ++mentions > limits::kModes)
        count(secrets[domain_of(rule.axis)], item.mention);
    }
  }
}

void ItemResolver::finish() {
  count_secrets();
  for (const auto& [name, set] : sets_) {
    if (!set.used) resolver_.policy.unused_sets.emplace(name, set.declarations.front().statement->span);
    for (const Declaration& declaration : set.declarations) {
      for (const syntax::Item& member : declaration.statement->items) {
        if (member.kind == ItemKind::kSet) find_set(member.word);
      }
    }
  }
}

}  // namespace dshc
