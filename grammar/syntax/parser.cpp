// The grammar of the policy language, as PEGTL rules, and the actions that build the syntax tree.
//
// Once a statement's first keyword has matched, the parser does not backtrack out of the statement. Each
// required part after the keyword is wrapped in `Need`, which either matches or throws `Abandoned`, so an
// action never has to be undone. `Recovering` catches that exception, reports the diagnostic that it carries,
// and skips to the next statement. Input is therefore never skipped without an error.
#include "grammar/syntax/parser.hpp"

#include <tao/pegtl.hpp>

#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/syntax_errors.hpp"

namespace dshc {
namespace {

namespace peg = tao::pegtl;
using peg::at, peg::not_at, peg::one, peg::opt, peg::seq, peg::sor, peg::star;
using syntax::Kind, syntax::Statement, syntax::Word;

/// Thrown to stop parsing the current statement or, if `fatal` is set, the whole file.
struct Abandoned : Error {
  explicit Abandoned(Diagnostic cause, bool ends_file = false)
      : Error(cause.message, cause.help), error(std::move(cause)), fatal(ends_file) {}

  Diagnostic error;
  bool fatal;
};

/// The state that the grammar's actions share: the tree built so far, and the counts for enforcing limits.
struct Builder {
  const Source& source;
  Diagnostics& diagnostics;
  /// The stack of unfinished statements. The first is a dummy whose body is the file's statements, then come
  /// the statements whose blocks are open, and the last is the statement being read.
  std::vector<Statement> open{1};
  /// The `{` of each open block, for reporting a block that is not closed.
  std::vector<Span> braces{};
  std::size_t items = 0;
  std::size_t statements = 0;
  std::size_t errors = 0;

  Statement& current() { return open.back(); }
  [[nodiscard]] std::size_t offset(const char* at) const {
    return static_cast<std::size_t>(at - source.text().data());
  }
  [[nodiscard]] Span span(std::string_view token) const {
    return {&source, offset(token.data()), offset(token.data()) + token.size()};
  }

  [[noreturn]] static void exceed(const Span& span, std::string message, std::string help) {
    throw Abandoned{{Code::kLimitExceeded, span, std::move(message), std::move(help)}, true};
  }

  void report(Diagnostic error) {
    if (++errors > limits::kErrors) {
      exceed(error.span, sformat("more than {} errors; the rest of the file was not read", limits::kErrors),
             "mend the errors above first");
    }
    diagnostics.push_back(std::move(error));
  }

  void count(std::size_t& counter, std::string_view token, std::string_view what) const {
    if (++counter <= limits::kItems) return;
    exceed(span(token), sformat("more than the limit of {} {}", limits::kItems, what),
           "replace lists of files with their directory or a pattern");
  }

  /// Makes a Word from a name or a string token. A string loses its enclosing quotes, and each doubled quote
  /// inside it becomes one.
  Word word(std::string_view token) {
    if (token.front() != '"' && token.front() != '\'') return {std::string(token), span(token)};
    if (auto error = string_error(span(token))) report(std::move(*error));
    if (token.find(token.front(), 1) + 1 == token.size())
      return {std::string(token.substr(1, token.size() - 2)), span(token)};
    Word result{"", span(token)};
    for (std::size_t i = 1; i + 1 < token.size(); i += token[i] == token.front() ? 2U : 1U) {
      result.text += token[i];
    }
    return result;
  }

  syntax::Item item(std::string_view token) {
    using ItemKind = syntax::Item::Kind;
    count(items, token, "items");
    if (token.front() == '"' || token.front() == '\'') return {ItemKind::kString, word(token)};
    const std::string keyword = fold_case(token);
    if (keyword == "any") return {ItemKind::kAny, word(token)};
    if (keyword == "none") return {ItemKind::kNone, word(token)};
    return {keyword == "secrets" ? ItemKind::kSecrets : ItemKind::kSet, word(token)};
  }
};

// Rules that have their own match() function.

/// Matches `Rule`, and then calls `Then` with the matched text. `Then` is not called during lookahead.
template <typename Rule, void (*Then)(Builder&, std::string_view)>
struct Act {
  template <peg::apply_mode A, peg::rewind_mode M, template <typename...> class Action,
            template <typename...> class Control, typename Input>
  static bool match(Input& in, Builder& builder) {
    const char* begin = in.current();
    if (!Control<Rule>::template match<A, M, Action, Control>(in, builder)) return false;
    if (A == peg::apply_mode::action) Then(builder, {begin, in.current()});
    return true;
  }
};

/// Abandons the statement with a syntax error which says that `What` was expected at this position.
template <Expected What>
struct Fail {
  template <peg::apply_mode, peg::rewind_mode, template <typename...> class, template <typename...> class,
            typename Input>
  static bool match(Input& in, Builder& builder) {
    throw Abandoned{syntax_error(builder.source, builder.offset(in.current()), What)};
  }
};

/// Matches one statement with `Rule`, and adds it to the innermost open block. If the statement is abandoned,
/// reports the error and matches `Skip` to pass over the rest of the statement.
template <typename Rule, typename Skip>
struct Recovering {
  template <peg::apply_mode A, peg::rewind_mode M, template <typename...> class Action,
            template <typename...> class Control, typename Input>
  static bool match(Input& in, Builder& builder) {
    const std::string_view first(in.current(), 1);
    builder.count(builder.statements, first, "statements");
    if (builder.open.size() > limits::kDepth + 1) {
      Builder::exceed(builder.span(first), sformat("blocks nest deeper than the limit of {}", limits::kDepth),
                      "join the nested `when` blocks");
    }
    builder.open.emplace_back();
    try {
      if (!Control<Rule>::template match<A, M, Action, Control>(in, builder)) {
        throw InternalError("a statement failed without an error");
      }
      builder.open[builder.open.size() - 2].body.push_back(std::move(builder.current()));
    } catch (Abandoned& abandoned) {
      if (abandoned.fatal) throw;
      // PEGTL may have rewound the input while the exception propagated. Move forward to the error again, so
      // that skipping starts there.
      const std::size_t mistake = abandoned.error.span.begin;
      in.bump(mistake - std::min(mistake, builder.offset(in.current())));
      builder.report(std::move(abandoned.error));
      static_cast<void>(Control<Skip>::template match<A, M, Action, Control>(in, builder));
    }
    builder.open.pop_back();
    return true;
  }
};

/// Matches one letter of any script.
struct Letter {
  template <typename Input>
  static bool match(Input& in) {
    if (in.empty()) return false;
    std::size_t size = 0;
    if (!is_letter(decode({in.current(), in.size()}, size))) return false;
    in.bump_in_this_line(size);
    return true;
  }
};

// Actions.

template <Kind K>
void set_kind(Builder& b, std::string_view /*token*/) {
  b.current().kind = K;
}
void set_span(Builder& b, std::string_view token) { b.current().span = b.span(token); }
void set_name(Builder& b, std::string_view token) { b.current().name = b.word(token); }
void set_value(Builder& b, std::string_view token) { b.current().value = b.word(token); }
void set_reason(Builder& b, std::string_view token) { b.current().reason = b.word(token); }
void set_from_env(Builder& b, std::string_view /*token*/) { b.current().from_env = true; }
void add_item(Builder& b, std::string_view token) { b.current().items.push_back(b.item(token)); }
void add_except(Builder& b, std::string_view token) { b.current().excepts.push_back(b.item(token)); }
void add_word(Builder& b, std::string_view token) {
  if (b.current().words.size() >= limits::kAlternatives) {
    Builder::exceed(b.span(token),
                    sformat("more than the limit of {} names in a list", limits::kAlternatives),
                    "split the statement");
  }
  b.current().words.push_back(b.word(token));
}
void check_comment(Builder& b, std::string_view token) {
  auto error = comment_error(b.span(token));
  // A comment is read twice if the parser looks past it for `except`, `for` or `because` and finds none.
  // Report its error only once.
  const auto same = [&](const Diagnostic& earlier) { return earlier.span == error->span; };
  if (error && std::ranges::none_of(b.diagnostics, same)) b.report(std::move(*error));
}
void stray_brace(Builder& b, std::string_view token) {
  b.report({Code::kSyntaxError, b.span(token), "this `}` closes no block", "delete it"});
}
void open_block(Builder& b, std::string_view token) { b.braces.push_back(b.span(token)); }
void close_block(Builder& b, std::string_view token) {
  if (token.empty())
    b.report({Code::kSyntaxError, b.braces.back(), "this block is not closed", "add `}` at its end"});
  b.braces.pop_back();
}

// Tokens.

#define KEYWORD(text) seq<TAO_PEGTL_ISTRING(text), not_at<NameRest>>

struct Space : star<sor<one<' ', '\t'>, peg::utf8::one<0xA0, 0x2007, 0x202F>>> {};
struct Comment : Act<seq<one<'#'>, star<peg::not_one<'\n'>>>, check_comment> {};
/// Any run of spaces, comments and newlines.
struct Lines : seq<Space, star<sor<Comment, one<'\n'>>, Space>> {};
/// A character of a name after the first. The `-` of `->` is not part of a name.
struct NameRest : sor<peg::alnum, one<'_'>, seq<one<'-'>, not_at<one<'>'>>>, Letter> {};
struct Name : seq<Letter, star<NameRest>> {};
template <char Q>
struct Quoted : seq<one<Q>, star<sor<peg::two<Q>, peg::not_one<Q, '\n'>>>, one<Q>> {};
struct String : sor<Quoted<'"'>, Quoted<'\''>> {};
struct ItemToken : sor<String, Name> {};
struct Ending : sor<one<'\n', ';', '}', '#'>, peg::eof> {};
/// The keywords that continue the previous line's statement when they start a line.
struct Continuation : sor<KEYWORD("except"), KEYWORD("for"), KEYWORD("because")> {};

// Phrases.

/// Skips spaces, and then either matches `Rule` or abandons the statement with the error that
/// `What` was expected.
template <typename Rule, Expected What>
struct Need : seq<Space, sor<Rule, Fail<What>>> {};
template <typename Rule, Expected What>
struct List : seq<Need<Rule, What>, star<Space, one<','>, Lines, Need<Rule, What>>> {};

template <typename Item>
struct Bracketed : seq<one<'['>, Lines,
                       star<not_at<one<']'>>, Need<Item, Expected::kItem>, Lines,
                            Need<sor<one<','>, at<one<']'>>>, Expected::kListEnd>, Lines>,
                       one<']'>> {};
template <void (*Add)(Builder&, std::string_view)>
struct ItemList
    : sor<seq<Space, Bracketed<Act<ItemToken, Add>>>, List<Act<ItemToken, Add>, Expected::kItem>> {};

struct Items : ItemList<add_item> {};
struct Except : opt<Lines, KEYWORD("except"), ItemList<add_except>> {};
struct TheName : Need<Act<Name, set_name>, Expected::kName> {};
struct Value : Need<Act<String, set_value>, Expected::kString> {};
struct Names : List<Act<Name, add_word>, Expected::kName> {};
struct Equals : Need<one<'='>, Expected::kEquals> {};
struct Because : seq<Need<seq<Lines, KEYWORD("because")>, Expected::kBecause>,
                     Need<Act<String, set_reason>, Expected::kString>> {};
struct RuleBody : seq<List<Act<Name, add_word>, Expected::kAxis>, Items, Except> {};
/// The optional `env` or `service` after `secret` and `expose`. The word is a qualifier only if an item
/// follows it. Otherwise it is itself the item: the name of a set.
struct Qualifier : opt<Space,
                       at<sor<KEYWORD("env"), KEYWORD("service")>, Space,
                          sor<one<'"', '\'', '['>, seq<not_at<Continuation>, Name>>>,
                       Act<Name, add_word>> {};
struct Variable : seq<sor<peg::alpha, one<'_'>>, star<sor<peg::alnum, one<'_'>>>> {};

// Statements.

/// One form of statement. Matching `Start` sets the statement's kind to `K`, and `Rest` must follow.
template <Kind K, typename Start, typename... Rest>
struct Form : seq<Act<Start, set_kind<K>>, Rest...> {};

struct Assertion : sor<Form<Kind::kAssertAllow, KEYWORD("allow")>, Form<Kind::kAssertDeny, KEYWORD("deny")>> {
};

// clang-format off
struct Simple : sor<
    Form<Kind::kAllow, KEYWORD("allow"), RuleBody>,
    Form<Kind::kDeny, KEYWORD("deny"), RuleBody>,
    Form<Kind::kSecretValue, seq<KEYWORD("secret"), Space, KEYWORD("value"), Space, at<one<'"', '\''>>>, Value>,
    Form<Kind::kSecret, KEYWORD("secret"), Qualifier, Items, Except>,
    Form<Kind::kUse, KEYWORD("use"), Value>,
    Form<Kind::kSet, KEYWORD("set"), TheName, Equals, Items>,
    Form<Kind::kVersion, KEYWORD("dsh"), Need<Act<peg::plus<peg::digit>, set_name>, Expected::kNumber>>,
    Form<Kind::kSystems, KEYWORD("systems"), Names>,
    Form<Kind::kCeiling, KEYWORD("ceiling"), Value>,
    Form<Kind::kParam, KEYWORD("param"), TheName,
         opt<Space, KEYWORD("from"), Need<Act<KEYWORD("env"), set_from_env>, Expected::kEnv>>,
         opt<Space, one<'='>, Value>>,
    Form<Kind::kExpose, KEYWORD("expose"), Qualifier, Items, Because>,
    Form<Kind::kSetenv, KEYWORD("setenv"), Need<Act<Variable, set_name>, Expected::kName>, Equals, Value>,
    Form<Kind::kCredential, KEYWORD("credential"), Need<Act<Variable, set_name>, Expected::kName>,
         opt<Space, KEYWORD("from"), Value>, Need<seq<Lines, KEYWORD("for")>, Expected::kFor>, Items>,
    Form<Kind::kCreate, KEYWORD("create"), Items>,
    Form<Kind::kDefaultMode, KEYWORD("default"), Need<KEYWORD("mode"), Expected::kMode>, TheName>,
    Form<Kind::kEscalate, KEYWORD("escalate"), TheName, Need<peg::string<'-', '>'>, Expected::kArrow>, Names>,
    Form<Kind::kApproval, KEYWORD("approval"), TheName>,
    seq<KEYWORD("assert"), Need<Assertion, Expected::kEffect>, RuleBody>,
    Form<Kind::kAccept, KEYWORD("accept"), TheName, opt<Space, KEYWORD("on"), Names>,
         opt<Lines, KEYWORD("for"), Items>, Because>,
    Form<Kind::kMode, seq<KEYWORD("mode"), at<Space, Name, Space, KEYWORD("unconfined")>>,
         TheName, Space, Name, Because>> {};

struct When : sor<
    Form<Kind::kWhenMode, seq<KEYWORD("when"), Space, KEYWORD("mode")>, Names>,
    Form<Kind::kWhenSystem, KEYWORD("when"), Names>> {};
// clang-format on

struct Statements;
struct Block : seq<Act<one<'{'>, open_block>, Statements, Act<opt<one<'}'>>, close_block>> {};

struct AnyStatement
    : seq<sor<Act<Simple, set_span>, seq<Act<When, set_span>, Need<Block, Expected::kBlock>>,
              seq<Act<Form<Kind::kMode, KEYWORD("mode"), TheName>, set_span>, opt<Space, Block>>,
              Fail<Expected::kStatement>>,
          Need<at<Ending>, Expected::kEnd>> {};

/// Error recovery. `Skip` passes over the rest of the line on which a statement failed, and over following
/// lines that cannot start a statement and so must belong to the failed one (`Leftover`). A block on those
/// lines is still parsed, so that the errors inside it are reported.
struct RestOfLine : star<sor<String, Block, seq<not_at<Ending>, peg::any>>> {};
struct Leftover : sor<one<'"', '\'', ']', '[', '{'>, Continuation, seq<Name, Space, one<',', ']'>>> {};
struct Skip : seq<RestOfLine, star<Lines, at<Leftover>, RestOfLine>> {};

struct Separators : seq<Lines, star<one<';'>, Lines>> {};
struct Statements
    : seq<Separators, star<not_at<sor<one<'}'>, peg::eof>>, Recovering<AnyStatement, Skip>, Separators>> {};
struct File : seq<Statements, star<Act<one<'}'>, stray_brace>, Statements>, peg::eof> {};

#undef KEYWORD

}  // namespace

std::vector<Statement> parse(const Source& source, Diagnostics& diagnostics) {
  if (auto error = encoding_error(source)) {
    diagnostics.push_back(std::move(*error));
    return {};
  }
  Builder builder{source, diagnostics};
  peg::memory_input<peg::tracking_mode::lazy> input(source.text(), "");
  try {
    if (!peg::parse<File>(input, builder)) throw InternalError("the grammar stopped without an error");
  } catch (Abandoned& abandoned) {
    diagnostics.push_back(std::move(abandoned.error));
  }
  return std::move(builder.open.front().body);
}

}  // namespace dshc
