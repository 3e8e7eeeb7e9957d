// Builds the text of a policy from another tool's settings file. Each piece of the text records the place in
// that file that it came from, so that findings can point into the file that the user wrote.
#pragma once

#include "compiler/policy/policy.hpp"
#include "grammar/documents/document.hpp"

namespace dshc::import {

/// One item of a rule. For an item that the tool applies by default, the span has no source.
struct Entry {
  /// The item in the policy language, without quotes. The text `any` stands for the keyword, not
  /// for a string.
  std::string text;
  Span span{};
};
using Entries = std::vector<Entry>;

inline Entries operator+(Entries a, const Entries& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// A translation in progress. A tool's reader adds statements and findings, and finish() produces the text.
/// Methods throw BadDocument for a setting that cannot be translated.
class Draft {
 public:
  explicit Draft(std::shared_ptr<const Source> original) : original_(std::move(original)) {}

  [[nodiscard]] const Source& original() const { return *original_; }

  /// Starts a new paragraph of the policy, headed by `comment` if that is given.
  void section(std::string_view comment = "");
  /// Adds `text` to the policy unchanged. `origin` is the place in the original file that it translates.
  void statement(const std::string& text, Span origin = {});
  /// Adds a rule. `heading` is `allow` or `deny` followed by axes, such as "allow read, exec". If `items` is
  /// empty, nothing is added. The items are merged into the previous rule if that has the same heading,
  /// exceptions and systems, and both or neither come from the tool's defaults.
  void rule(const std::string& heading, const Entries& items, const Entries& excepts = {},
            Systems systems = kAllSystems);
  /// Adds a `setenv` for a member of a map of variables. If its name or value cannot be written as it stands,
  /// reports it through omit() instead.
  void setenv(const Node& variable);

  /// Records a finding about the original file, typically that a setting does not do what it appears to.
  void warn(Code code, const Span& span, std::string message, std::string help);
  /// Records a `not-carried` note: the translation leaves out the setting that `what` describes.
  void omit(const Span& span, const std::string& what);
  /// Throws BadDocument for a setting that a policy cannot express, and that cannot be left out without
  /// misrepresenting what the file allows.
  [[noreturn]] static void refuse(const Span& span, const std::string& what);
  /// Checks the keys of `map` against `known`, a list separated by spaces, and warns of any key that looks
  /// like a misspelling of a known one. Keys that start with `$`, `_` or `//` are ignored.
  ///
  /// Set `strict` if every key of the map concerns the sandbox. Any other unknown key is then refused if its
  /// name suggests a restriction, and otherwise reported through omit().
  void check_keys(const Node& map, std::string_view known, bool strict = true);

  /// Returns the text of the policy, with its mapping back to the original file. Adds `allow AXIS none` for
  /// each axis, other than `service`, that has no rule for all systems.
  [[nodiscard]] std::shared_ptr<const Source> finish();
  [[nodiscard]] const Diagnostics& findings() const { return findings_; }
  /// The home directory, such as /home/alice, that the file's absolute paths mention, if there
  /// is exactly one.
  [[nodiscard]] std::optional<std::string> home() const;

 private:
  /// A rule, another statement, or the start of a paragraph. Only a rule has items.
  struct Line {
    std::string heading;
    Span origin{};
    Entries items{};
    Entries excepts{};
    Systems systems = kAllSystems;
    /// The texts of `items`, for skipping duplicates.
    std::set<std::string> texts{};
  };

  std::shared_ptr<const Source> original_;
  std::vector<Line> lines_;
  /// The words in the headings of the rules that hold on all systems, which include the names of their axes.
  std::set<std::string> covered_;
  std::set<std::string> homes_;
  std::size_t items_ = 0;
  Diagnostics findings_;
};

}  // namespace dshc::import
