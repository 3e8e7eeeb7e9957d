// Implements add_standard_library() of scheme.hpp.
#include "compiler/import/sbpl/scheme.hpp"
#include "grammar/support/text.hpp"

namespace dshc::sbpl {
namespace {

/// The standard forms and procedures that are easier to define in Scheme than in C++.
constexpr std::string_view kDerivedForms = R"(
(define-macro (when test . body) `(if ,test (begin ,@body)))
(define-macro (unless test . body) `(if ,test #f (begin ,@body)))
(define-macro (case key . clauses)
  `(cond ,@(map (lambda (clause)
                  (if (eq? (car clause) 'else) clause `((member ,key ',(car clause)) ,@(cdr clause))))
                clauses)))
(define-macro (do variables end . body)
  `(let do-again ,(map (lambda (each) (list (car each) (cadr each))) variables)
     (if ,(car end) (begin ,@(cdr end))
         (begin ,@body (do-again ,@(map (lambda (each) (if (null? (cddr each)) (car each) (caddr each))) variables))))))
(define (list . items) items)
(define (zero? n) (= n 0))
(define (> a b) (< b a))
(define (<= a b) (not (< b a)))
(define (>= a b) (not (< a b)))
(define (null? x) (equal? x '()))
(define (pair? x) (and (list? x) (not (null? x))))
(define (cadr items) (car (cdr items)))
(define (cddr items) (cdr (cdr items)))
(define (caddr items) (car (cddr items)))
(define (list-ref items n) (if (= n 0) (car items) (list-ref (cdr items) (- n 1))))
(define (foldr f start items) (if (null? items) start (foldr f (f start (car items)) (cdr items))))
(define (reverse items) (foldr (lambda (done item) (cons item done)) '() items))
(define (filter keep? items) (apply append (map (lambda (item) (if (keep? item) (list item) '())) items)))
(define (member x items) (cond ((null? items) #f) ((equal? x (car items)) items) (else (member x (cdr items)))))
(define (assoc x items)
  (cond ((null? items) #f) ((equal? x (car (car items))) (car items)) (else (assoc x (cdr items)))))
(define (string . characters) (list->string characters))
(define (string->list text) (do-string->list text (string-length text) '()))
(define (do-string->list text n done)
  (if (= n 0) done (do-string->list text (- n 1) (cons (string-ref text (- n 1)) done))))
(define for-each map)
(define memq member)
(define eq? equal?) (define eqv? equal?) (define = equal?) (define char=? equal?) (define string=? equal?)
)";

/// Adds primitives whose result is unknown if an argument is, and that pay for the size of what they handle.
class Primitives {
 public:
  explicit Primitives(Scheme& scheme) : scheme_(scheme) {}

  void add(const std::string& name, std::size_t least, const std::function<Value(Arguments)>& compute) {
    scheme_.define_primitive(name,
                             [&scheme = scheme_, least, compute](Arguments arguments, const Span& call) {
                               if (arguments.size() < least) throw Invalid::wrong_arity(call);
                               for (const Value& argument : arguments) {
                                 if (argument.kind == Value::Kind::kUnknown) return argument;
                                 scheme.spend(argument.text.size() / 16, call);
                                 for (const Value& item : argument.list ? argument.items() : Arguments{})
                                   scheme.spend(1 + item.text.size() / 16, call);
                               }
                               return compute(arguments);
                             });
  }

  void add_test(const std::string& name, Value::Kind kind) {
    add(name, 1, [kind](Arguments given) { return Value::of_boolean(given[0].kind == kind); });
  }

 private:
  Scheme& scheme_;
};

/// `position` as an index from `least` to `most`.
std::size_t index_within(const Value& position, std::size_t least, std::size_t most) {
  const auto index = static_cast<std::size_t>(position.integer());
  if (position.integer() < 0 || index < least || index > most)
    throw Invalid{position.span, "this position is outside the string"};
  return index;
}

Arguments nonempty_list(const Value& list) {
  if (list.items().empty()) throw Invalid{list.span, "this list is empty"};
  return list.items();
}

void add_strings(Primitives& primitives) {
  primitives.add("string-append", 0, [](Arguments given) {
    std::string joined;
    for (const Value& part : given) joined += part.string();
    return Value::of_string(std::move(joined));
  });
  primitives.add("string-length", 1, [](Arguments given) {
    return Value::of_number(static_cast<std::int64_t>(given[0].string().size()));
  });
  primitives.add("string-ref", 2, [](Arguments given) {
    const std::string& text = given[0].string();
    return Value{Value::Kind::kCharacter, {}, text[index_within(given[1], 0, text.size())]};
  });
  primitives.add("substring", 2, [](Arguments given) {
    const std::string& text = given[0].string();
    const std::size_t begin = index_within(given[1], 0, text.size());
    const std::size_t end = given.size() > 2 ? index_within(given[2], begin, text.size()) : text.size();
    return Value::of_string(text.substr(begin, end - begin));
  });
  primitives.add("list->string", 1, [](Arguments given) {
    std::string text;
    for (const Value& character : given[0].items()) text += static_cast<char>(character.integer());
    return Value::of_string(std::move(text));
  });
  primitives.add("string->number", 1, [](Arguments given) {
    if (given[0].string().find(kAboveParameter) != std::string::npos) return Value{Value::Kind::kUnknown};
    const Value number = Value::of_datum({Datum::Kind::kSymbol, {}, given[0].text});
    return number.kind == Value::Kind::kNumber ? number : Value::of_boolean(false);
  });
  primitives.add("number->string", 1,
                 [](Arguments given) { return Value::of_string(std::to_string(given[0].integer())); });
  primitives.add("symbol->string", 1, [](Arguments given) { return Value::of_string(given[0].symbol()); });
  primitives.add("string->symbol", 1, [](Arguments given) {
    return Value{Value::Kind::kSymbol, {}, 0, given[0].string()};
  });
}

void add_numbers(Primitives& primitives) {
  // Each operand is cut to 32 bits, so that no result overflows.
  const auto operand = [](std::int64_t number) -> std::int64_t { return static_cast<std::int32_t>(number); };
  for (const std::string name : {"+", "-", "*"}) {
    primitives.add(name, 1, [name, operand](Arguments given) {
      std::int64_t result = operand(given[0].integer());
      for (const Value& each : given.subspan(1)) {
        const std::int64_t next = operand(each.integer());
        result = operand(name == "+" ? result + next : name == "-" ? result - next : result * next);
      }
      return Value::of_number(name == "-" && given.size() == 1 ? -result : result);
    });
  }
  primitives.add("<", 2,
                 [](Arguments given) { return Value::of_boolean(given[0].integer() < given[1].integer()); });
}

void add_lists(Primitives& primitives, Scheme& scheme) {
  primitives.add("car", 1, [](Arguments given) { return nonempty_list(given[0]).front(); });
  // A pair whose second half is no list is kept as the three items `(a . b)`.
  primitives.add("cdr", 1, [](Arguments given) {
    const Arguments rest = nonempty_list(given[0]).subspan(1);
    return rest.size() == 2 && rest[0].is_symbol(".") ? rest[1] : Value::of_list({rest.begin(), rest.end()});
  });
  primitives.add("cons", 2, [](Arguments given) {
    if (!given[1].list) return Value::of_list({given[0], {Value::Kind::kSymbol, {}, 0, "."}, given[1]});
    std::vector<Value> items{given[0]};
    std::ranges::copy(given[1].items(), std::back_inserter(items));
    return Value::of_list(std::move(items));
  });
  primitives.add("append", 0, [](Arguments given) {
    std::vector<Value> items;
    for (const Value& list : given) std::ranges::copy(list.items(), std::back_inserter(items));
    return Value::of_list(std::move(items));
  });
  primitives.add("length", 1, [](Arguments given) {
    return Value::of_number(static_cast<std::int64_t>(given[0].items().size()));
  });

  // These run code that may add rules, so an unknown argument is an error and not an unknown result.
  const auto add_caller = [&](const std::string& name, std::size_t least, const auto& run) {
    scheme.define_primitive(name, [least, run](Arguments given, const Span& call) {
      if (given.size() < least) throw Invalid::wrong_arity(call);
      return run(given, call);
    });
  };
  add_caller("map", 2, [&scheme](Arguments given, const Span& call) {
    if (given.size() != 2) throw Invalid{call, "only one list is understood here"};
    scheme.spend(given[1].items().size(), call);
    std::vector<Value> results;
    for (const Value& item : given[1].items()) {
      results.push_back(scheme.apply(given[0], {&item, 1}, item.span));
      if (item.span.source != nullptr) results.back().span = item.span;
    }
    return Value::of_list(std::move(results), call);
  });
  add_caller("apply", 2, [&scheme](Arguments given, const Span& call) {
    std::vector<Value> arguments(given.begin() + 1, given.end() - 1);
    std::ranges::copy(given.back().items(), std::back_inserter(arguments));
    scheme.spend(arguments.size(), call);
    return scheme.apply(given[0], arguments, call);
  });
  add_caller("eval", 1, [&scheme](Arguments given, const Span& call) {
    if (given[0].kind == Value::Kind::kUnknown) throw Invalid{call, "this code depends on a parameter"};
    return scheme.evaluate(given[0]);
  });
}

}  // namespace

void add_standard_library(Scheme& scheme) {
  Primitives primitives(scheme);
  add_strings(primitives);
  add_numbers(primitives);
  add_lists(primitives, scheme);
  primitives.add("not", 1, [](Arguments given) { return Value::of_boolean(given[0].is_false()); });
  primitives.add("equal?", 2, [&scheme](Arguments given) { return scheme.compare(given[0], given[1]); });
  primitives.add_test("string?", Value::Kind::kString);
  primitives.add_test("symbol?", Value::Kind::kSymbol);
  primitives.add_test("number?", Value::Kind::kNumber);
  primitives.add_test("list?", Value::Kind::kList);
  scheme.evaluate_library(kDerivedForms);
}

}  // namespace dshc::sbpl
