// JSON, YAML and TOML as one kind of tree, in which everything knows its place.
#pragma once

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// A file that cannot be read, or has something of the wrong kind in it.
struct BadDocument : Error {
  BadDocument(const Span& where, std::string message, std::string help, Code kind = Code::kInvalidSettings)
      : Error(std::move(message), std::move(help)), span(where), code(kind) {}

  [[nodiscard]] Diagnostic diagnostic() const { return {code, span, message(), help()}; }

  Span span;
  Code code;
};

/// Whatever takes a node for one kind throws BadDocument if it is another.
struct Node {
  enum class Kind { kNull, kBoolean, kNumber, kString, kList, kMap };

  Kind kind = Kind::kNull;
  Span span{};
  /// Of a scalar; `true` or `false` for a boolean.
  std::string text{};
  /// Of a member of a map.
  std::string key{};
  Span key_span{};
  /// YAML's, if one is written.
  std::string tag{};
  std::vector<Node> children{};

  /// A member of a map, or a null node without a place. Null counts as an empty map or list.
  [[nodiscard]] const Node& operator[](std::string_view name) const;
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Node>& members() const;
  [[nodiscard]] const std::vector<Node>& elements() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] unsigned number(unsigned least, unsigned most) const;
  [[nodiscard]] bool flag(bool otherwise) const;
  /// One of `choices`, or if null the first.
  [[nodiscard]] std::string choice(const std::vector<std::string>& choices) const;
  /// Throws if there is no such member.
  [[nodiscard]] const Node& required(std::string_view name) const;
  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }

  [[noreturn]] void refuse(std::string message, std::string help) const;
};

/// Each throws BadDocument, also for a key that is given twice and past the limits of the language.
Node read_json(const Source& source, bool comments = false);
Node read_yaml(const Source& source);
Node read_toml(const Source& source);

/// For those readers: builds a tree from a parser's events.
class NodeBuilder {
 public:
  /// A list or a map stays open until close(). In a map, every other node is a key.
  void add(Node node);
  void close();
  /// What was added or closed last, unless it was a key.
  [[nodiscard]] const Node& last() const { return open_.back().children.back(); }
  [[nodiscard]] bool expects_key() const { return open_.back().kind == Node::Kind::kMap && !key_; }
  Node finish(const Source& source);

 private:
  std::vector<Node> open_{1};
  std::optional<Node> key_;
  std::size_t count_ = 0;
};

}  // namespace dshc
