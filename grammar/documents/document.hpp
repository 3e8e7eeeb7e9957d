// Reads JSON, YAML and TOML files into one common kind of tree. Every node records its span in the file, so
// that an error can point at the value that caused it.
#pragma once

#include "grammar/diagnostics/diagnostic.hpp"

namespace dshc {

/// Thrown for a file that cannot be parsed, or that has a value of the wrong type or an invalid value.
struct BadDocument : Error {
  BadDocument(const Span& where, std::string message, std::string help, Code kind = Code::kInvalidSettings)
      : Error(std::move(message), std::move(help)), span(where), code(kind) {}

  [[nodiscard]] Diagnostic diagnostic() const { return {code, span, message(), help()}; }

  Span span;
  Code code;
};

/// One value of a document. Each accessor expects a certain kind of node, and throws BadDocument, pointing at
/// the node, if it is of another kind. A null node counts as an empty map or list.
struct Node {
  enum class Kind { kNull, kBoolean, kNumber, kString, kList, kMap };

  Kind kind = Kind::kNull;
  Span span{};
  /// The text of a scalar. For a boolean it is `true` or `false`.
  std::string text{};
  /// The node's key, if the node is a member of a map.
  std::string key{};
  Span key_span{};
  /// The node's YAML tag, or "" if it has no explicit tag.
  std::string tag{};
  std::vector<Node> children{};

  /// Looks up a member of a map. If there is no such member, operator[] returns a null node whose span has no
  /// source, and find() returns a null pointer.
  [[nodiscard]] const Node& operator[](std::string_view name) const;
  [[nodiscard]] const Node* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Node>& members() const;
  [[nodiscard]] const std::vector<Node>& elements() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] unsigned number(unsigned least, unsigned most) const;
  /// Returns the value of a boolean, or `otherwise` if the node is null.
  [[nodiscard]] bool flag(bool otherwise) const;
  /// Returns the node's string, which must be one of `choices`. A null node gives the first choice.
  [[nodiscard]] std::string choice(const std::vector<std::string>& choices) const;
  /// Returns the member `name` of a map. Throws BadDocument if the member is missing or null.
  [[nodiscard]] const Node& required(std::string_view name) const;
  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }
  [[nodiscard]] bool is_collection() const { return kind == Kind::kList || kind == Kind::kMap; }

  /// Prints the keys and values of this node and its descendants as one text, for comparing two versions of a
  /// setting.
  [[nodiscard]] std::string flattened() const;

  /// Throws a BadDocument that points at this node.
  [[noreturn]] void refuse(std::string message, std::string help) const;
};

/// The extensions of JSON to accept. kComments allows `//` and `/* */` comments. kCommas allows comments and
/// also trailing commas.
enum class JsonExtras { kNone, kComments, kCommas };

/// Each reader parses a whole file. It throws BadDocument for a syntax error, for a key that is given twice,
/// and for a file that exceeds a limit on size or depth.
Node read_json(const Source& source, JsonExtras extras = JsonExtras::kNone);
Node read_yaml(const Source& source);
Node read_toml(const Source& source);

/// Merges the TOML file `patch` into `source`, and returns the result as TOML. Where both set a key, `patch`
/// wins. Comments are lost. Throws as read_toml() does.
std::string patched_toml(const Source& source, const Source& patch);

/// Builds a tree of nodes from a parser's events, and enforces the limits on size and depth. The JSON, YAML
/// and TOML readers all use it.
class NodeBuilder {
 public:
  /// Adds a node to the innermost open list or map. If the node is itself a list or map, it stays open and
  /// receives the following nodes until close() is called. In a map, the nodes alternate between
  /// keys and values.
  void add(Node node);
  /// Ends the innermost open list or map. Throws BadDocument if a map has a duplicate key.
  void close();
  /// The value that was most recently completed in the innermost open list or map.
  [[nodiscard]] const Node& last() const { return open_.back().children.back(); }
  [[nodiscard]] bool expects_key() const { return open_.back().kind == Node::Kind::kMap && !key_; }
  /// Returns the root, which is a null node if the file was empty. Throws BadDocument if the file has a
  /// second document that is not empty.
  Node finish(const Source& source);

 private:
  /// The stack of open lists and maps. The bottom element is a dummy whose children are the file's documents.
  std::vector<Node> open_{1};
  /// The key that has been read and is waiting for its value.
  std::optional<Node> key_;
  std::size_t count_ = 0;
};

}  // namespace dshc
