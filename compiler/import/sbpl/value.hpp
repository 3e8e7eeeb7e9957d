// The values of the Scheme in which Seatbelt profiles are written.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>

#include "compiler/import/sbpl/reader.hpp"

namespace dshc::sbpl {

struct Filter;
struct Procedure;

/// A value, which may also be code.
struct Value {
  enum class Kind {
    kNothing,
    /// It depends on what the launcher passes for a parameter.
    kUnknown,
    kBoolean,
    kNumber,
    kCharacter,
    kString,
    /// Also the value of a name that is not defined, since operations and most filters' words are such names.
    kSymbol,
    kList,
    kProcedure,
    kFilter,
  };

  Kind kind = Kind::kNothing;
  /// Where the value was written. It has no source for a value of the built-in library.
  Span span{};
  /// Of a number, a character or a boolean; for a list, how deeply it nests.
  std::int64_t number = 0;
  /// Of a string or a symbol; for a number, its digits.
  std::string text{};
  std::shared_ptr<const std::vector<Value>> list{};
  std::shared_ptr<const Procedure> procedure{};
  std::shared_ptr<const Filter> filter{};

  static Value of_boolean(bool truth) { return {Kind::kBoolean, {}, truth ? 1 : 0}; }
  static Value of_number(std::int64_t number) { return {Kind::kNumber, {}, number, std::to_string(number)}; }
  static Value of_string(std::string text) { return {Kind::kString, {}, 0, std::move(text)}; }
  /// Throws Invalid if the list nests too deeply.
  static Value of_list(std::vector<Value> items, const Span& span = {});
  static Value of_datum(const Datum& datum);

  // These throw Invalid for a value of another kind.
  [[nodiscard]] std::span<const Value> items() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] const std::string& symbol() const;
  [[nodiscard]] std::int64_t integer() const;

  [[nodiscard]] bool is_symbol(std::string_view name) const { return kind == Kind::kSymbol && text == name; }
  [[nodiscard]] bool is_false() const { return kind == Kind::kBoolean && number == 0; }
};

using Arguments = std::span<const Value>;

/// The names that one procedure call or `let` binds.
struct Frame {
  Frame* outer;
  /// Frames are numbered in the order in which they were made.
  std::size_t age;
  std::map<std::string, Value> names{};
};

struct Procedure {
  /// Set for a built-in procedure, which has none of the other members.
  std::function<Value(Arguments arguments, const Span& call)> primitive{};
  /// A list of names, perhaps with `. rest`; or one name for all the arguments.
  Value parameters{};
  std::vector<Value> body{};
  Frame* frame = nullptr;
  bool is_macro = false;
};

/// The symbolic value of a parameter is kAboveParameter, the parameter's placeholder directory, and
/// kParameterEnd. kAboveParameter is a made-up parent directory. It makes the value a path two levels deep,
/// so that a profile which computes the value's parent does not get `/`.
inline constexpr std::string_view kAboveParameter = "/\U0010FFFC";
inline constexpr std::string_view kParameterEnd = "\U0010FFFB";

}  // namespace dshc::sbpl
