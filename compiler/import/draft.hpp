// Builds the text of a policy from another tool's settings file. Each piece of the text records the place in
// that file that it came from, so that findings can point into the file that the user wrote.
#pragma once

#include "compiler/import/files.hpp"
#include "compiler/permissions/permissions.hpp"
#include "compiler/policy/policy.hpp"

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

/// Which way a translation errs where it cannot be exact: it allows at least what the file does, or at most
/// that.
enum class Bound { kUpper, kLower };

/// The doubt about the value of `setting`, for the reason `what`.
inline Doubt doubt_of(const Node& setting, std::string what, std::vector<Axis> axes) {
  return {setting.key_span, std::move(what), std::move(axes), setting.key + '=' + setting.flattened()};
}

/// A translation in progress. A tool's reader adds statements and findings, and finish() produces the text.
/// Methods throw BadDocument for a setting that cannot be translated.
class Draft {
 public:
  Draft(SettingsFiles& files, Bound bound, bool is_for_writing)
      : files_(files), bound_(bound), is_for_writing_(is_for_writing) {}

  [[nodiscard]] SettingsFiles& files() const { return files_; }
  [[nodiscard]] const Source& original() const { return files_.named(); }
  [[nodiscard]] Bound bound() const { return bound_; }
  /// Whether this draft is for Imported::writing, a second translation that describes only what can be
  /// written. A reader asks for that translation by calling need_writing(), and is then run again with this
  /// set.
  [[nodiscard]] bool is_for_writing() const { return is_for_writing_; }
  void need_writing() { needs_writing_ = true; }
  [[nodiscard]] bool needs_writing() const { return needs_writing_; }

  /// Starts a new paragraph of the policy, headed by `comment` if that is given.
  void section(std::string_view comment = "");
  /// Adds `text` to the policy unchanged. `origin` is the place in the original file that it translates.
  void statement(const std::string& text, Span origin = {});
  /// Adds a rule. `heading` is `allow` or `deny` followed by axes, such as "allow read, exec". If `items` is
  /// empty, nothing is added. The items are merged into the previous rule if that has the same heading,
  /// exceptions and systems, and both or neither come from the tool's defaults.
  void rule(const std::string& heading, const Entries& items, const Entries& excepts = {},
            Systems systems = kAllSystems);
  /// Puts the rules that `write` adds into a mode.
  void mode(const std::string& name, const Span& origin, const std::function<void()>& write);
  /// Adds a `setenv` for a member of a map of variables. If its name or value cannot be written as it stands,
  /// reports it through omit() instead.
  void setenv(const Node& variable);

  /// Records a finding about the original file, typically that a setting does not do what it appears to. It
  /// gets the severity of its code, and if it has no topic, its message as one.
  void report(Diagnostic finding);
  void warn(Code code, const Span& span, std::string message, std::string help, std::string topic = "");
  /// Warns if `map` has `key`, which the tool reads only as the setting `place`.
  void misplaced(const Node& map, std::string_view key, const std::string& place);
  /// Records a `not-carried` note: the translation leaves out the setting that `what` describes.
  void omit(const Span& span, const std::string& what);
  /// Throws BadDocument for a setting that a policy cannot express, and that cannot be left out without
  /// misrepresenting what the file allows.
  [[noreturn]] static void refuse(const Span& span, const std::string& what);
  /// Records that a setting could not be translated exactly, and that the reader has approximated it in the
  /// direction of bound().
  void doubt(Doubt doubt);
  /// These two record a doubt about a setting that may allow, or may deny, anything on the doubt's axes.
  /// may_allow() also writes `allow AXES any` in the upper bound, and may_deny() writes `deny AXES any` in
  /// the lower bound.
  void may_allow(Doubt doubt);
  void may_deny(Doubt doubt);
  /// Records a doubt about a switch that limits reading to the project and to some places that dshc does not
  /// know. The lower bound denies reading the home directory. `exempt` is the text of the setting that lists
  /// further readable paths, so that a change to it counts as a change to the doubt.
  void may_deny_reading_home(const Node& setting, const std::string& exempt);
  /// Runs `translate`. If that calls refuse(), the file is not rejected. Instead `setting` becomes a doubt on
  /// `axes`, through may_allow() if `allows` is set, and otherwise through may_deny().
  void attempt(const Node& setting, bool allows, std::vector<Axis> axes,
               const std::function<void()>& translate);

  /// Checks the keys of `map` against `known`, a list separated by spaces, and warns of any key that looks
  /// like a misspelling of a known one. Keys that start with `$`, `_` or `//` are ignored.
  ///
  /// Set `strict` if every key of the map concerns the sandbox. Any other unknown key then casts doubt on the
  /// table's axes if its name suggests a restriction, and is otherwise reported through omit().
  void check_keys(const Node& map, std::string_view known, bool strict = true);

  /// Returns the text of the policy, with its mapping back to the original file. Adds `allow AXIS none` for
  /// each axis, other than `service`, that has no rule for all systems.
  [[nodiscard]] std::shared_ptr<const Source> finish();
  [[nodiscard]] const Diagnostics& findings() const { return result_.findings; }
  /// Returns the findings, doubts, permissions and other results apart from the text. They are moved out of
  /// the draft, so call this only once.
  [[nodiscard]] Imported result();

  /// Sets the rules on tool calls. Leave Permissions::escapes empty: result() fills it from escapes().
  void set_permissions(permissions::Permissions permissions) { permissions_ = std::move(permissions); }
  std::vector<permissions::CallRule>& escapes() { return escapes_; }
  /// Says that the file does not choose the sandbox. See Imported::chooses_sandbox.
  void leave_sandbox_to_others() { result_.chooses_sandbox = false; }
  /// See Imported::is_compiled.
  void mark_as_compiled() { result_.is_compiled = true; }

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

  SettingsFiles& files_;
  Bound bound_;
  bool is_for_writing_;
  bool needs_writing_ = false;
  std::vector<Line> lines_;
  /// The words in the headings of the rules that hold on all systems, which include the names of their axes.
  std::set<std::string> covered_;
  /// The home directories, such as /home/alice, that absolute paths mention. One with wildcards has the name
  /// `*`.
  std::set<std::string> homes_;
  std::size_t items_ = 0;
  Imported result_;
  permissions::Permissions permissions_;
  std::vector<permissions::CallRule> escapes_;
  /// The keys that misplaced() has reported.
  std::set<Span> misplaced_;
  /// The places and messages of the findings, and the places and settings of the doubts with their indexes.
  std::set<std::pair<Span, std::string>> reported_;
  std::map<std::pair<Span, std::string>, std::size_t> doubted_;
};

}  // namespace dshc::import
