// A policy that is being written from another tool's file. Each piece remembers the place that it came from.
#pragma once

#include "compiler/policy/policy.hpp"
#include "grammar/documents/document.hpp"

namespace dshc::import {

/// An item. What a tool does without being told has a span of no source.
struct Entry {
  /// In the policy language, without quotes; `any` stands for the keyword.
  std::string text;
  Span span{};
};
using Entries = std::vector<Entry>;

inline Entries operator+(Entries a, const Entries& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Whatever cannot be understood is thrown as BadDocument.
class Draft {
 public:
  explicit Draft(std::shared_ptr<const Source> original) : original_(std::move(original)) {}

  [[nodiscard]] const Source& original() const { return *original_; }

  /// Starts a paragraph.
  void section(std::string_view comment = "");
  void statement(const std::string& text, Span origin = {});
  /// `heading` is an effect and its axes. Without items this adds nothing. It joins the rule before, if it
  /// can.
  void rule(const std::string& heading, const Entries& items, const Entries& excepts = {},
            Systems systems = kAllSystems);
  void setenv(const Node& variable);

  /// A trap: the file does not do what it seems to.
  void warn(Code code, const Span& span, std::string message, std::string help);
  /// Something that the policy has no words for.
  void omit(const Span& span, const std::string& what);
  /// A restriction that may be neither carried nor dropped.
  [[noreturn]] static void refuse(const Span& span, const std::string& what);
  /// Warns of members of `map` that look like one of `known`. Where all keys bear on the sandbox, as `strict`
  /// says, any other is omitted, or refused if it sounds like a restriction.
  void know(const Node& map, std::string_view known, bool strict = true);

  /// Every axis that has no rule gets `none`.
  [[nodiscard]] std::shared_ptr<const Source> finish();
  [[nodiscard]] const Diagnostics& findings() const { return findings_; }
  /// The home directory that the file spells out, if there is exactly one.
  [[nodiscard]] std::optional<std::string> home() const;

 private:
  struct Line {
    std::string heading;
    Span origin{};
    Entries items{};
    Entries excepts{};
    Systems systems = kAllSystems;
    std::set<std::string> texts{};
  };

  std::shared_ptr<const Source> original_;
  std::vector<Line> lines_;
  std::set<std::string> covered_;
  std::set<std::string> homes_;
  std::size_t items_ = 0;
  Diagnostics findings_;
};

}  // namespace dshc::import
