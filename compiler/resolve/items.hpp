// Turns the items of a statement into patterns, by expanding named sets and looking up parameters.
#pragma once

#include "compiler/resolve/resolver.hpp"

namespace dshc {

/// Resolves the items of one policy. It also counts what they expand to, and throws ResolutionAborted once
/// that passes a limit.
class ItemResolver {
 public:
  explicit ItemResolver(Resolver& resolver) : resolver_(resolver) {}

  /// Records a `set` statement. Call this for every set before resolving any item, because a statement may
  /// name a set that is declared after it.
  void declare_set(const syntax::Statement& statement, const Scope& scope);
  /// Expands the sets among `items` and parses each string as a pattern of `domain`. The result leaves out
  /// `none`, and any item for which an error was reported.
  std::vector<Item> resolve(const std::vector<syntax::Item>& items, Domain domain, const Scope& scope);
  /// Splits a string, such as the value of a `setenv`, into literal text and uses of parameters.
  Text resolve_text(const syntax::Word& word);
  /// Call this after the last item. It records the unused sets in the policy, reports unknown set names
  /// inside any set, and counts the expansions of `secrets` against the limit on items.
  void finish();

 private:
  struct Declaration {
    const syntax::Statement* statement;
    Scope scope;
  };
  /// A set may have several declarations, provided that their scopes do not overlap.
  struct NamedSet {
    std::vector<Declaration> declarations;
    bool used = false;
  };
  /// The state of expanding one item of a statement, which may name a set that names further sets.
  struct Expansion {
    Domain domain;
    /// Where the statement names the item that is being expanded.
    Span mention;
    /// Receives the resolved items.
    std::vector<Item>& items;
    /// The sets that are being expanded, outermost first, for detecting cycles.
    std::vector<std::string> open_sets{};
  };

  void expand(const syntax::Item& item, const Scope& scope, Expansion& expansion);
  void expand_set(const syntax::Word& name, const Scope& scope, Expansion& expansion);
  NamedSet* find_set(const syntax::Word& name);
  const Item& parse(const syntax::Word& word, Domain domain, bool windows_only);
  std::vector<PathPattern> parse_paths(const syntax::Word& word, bool windows_only);
  void use_parameter(const std::string& name, bool in_path);
  void count(std::size_t items, const Span& span, std::size_t bytes = 0);
  void count_secrets();

  Resolver& resolver_;
  std::map<std::string, NamedSet> sets_;
  /// Caches parse() by its arguments, so that a set's member is parsed once however often the set is used.
  std::map<std::tuple<Span, Domain, bool>, Item> parsed_;
  /// The parameters whose defaults are being resolved, outermost first, for detecting cycles.
  std::vector<std::string> open_parameters_;
  /// For each parameter that is used in text, the number of items that one use counts as. This grows with the
  /// parameters and text in its default, so that nested defaults cannot expand without limit.
  std::map<std::string, std::size_t> weights_;
  /// The items, and the bytes of brace alternatives, that the policy has expanded to so far.
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace dshc
