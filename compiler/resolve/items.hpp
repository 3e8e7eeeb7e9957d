// From the items of a statement to patterns: sets are expanded and parameters looked up.
#pragma once

#include "compiler/resolve/resolver.hpp"

namespace dshc {

class ItemResolver {
 public:
  explicit ItemResolver(Resolver& resolver) : resolver_(resolver) {}

  /// Every set is declared before anything is resolved, since order does not matter.
  void declare_set(const syntax::Statement& statement, const Scope& scope);
  /// `none` and items with errors are left out.
  std::vector<Item> resolve(const std::vector<syntax::Item>& items, Domain domain, const Scope& scope);
  /// A string with parameters in it.
  Text resolve_text(const syntax::Word& word);
  /// Records the sets that nothing used, checks the names in them, and counts what `secrets` stands for.
  void finish();

 private:
  struct Declaration {
    const syntax::Statement* statement;
    Scope scope;
  };
  struct NamedSet {
    std::vector<Declaration> declarations;
    bool used = false;
  };
  /// One item of a statement, on its way down through sets.
  struct Expansion {
    Domain domain;
    Span mention;
    std::vector<Item>& items;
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
  std::map<std::tuple<Span, Domain, bool>, Item> parsed_;
  std::vector<std::string> open_parameters_;
  /// How many parameters each one stands for in a text, with its default written out.
  std::map<std::string, std::size_t> weights_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace dshc
