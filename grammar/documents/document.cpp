#include "grammar/documents/document.hpp"

#include <charconv>
#include <set>
#include <utility>

#include "grammar/support/limits.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

void expect(const Node& node, Node::Kind kind, std::string_view what) {
  if (node.kind == kind) return;
  node.refuse(sformat("{} must be {}", node.key.empty() ? "this" : "`" + abbreviated(node.key) + "`", what),
              sformat("write {} here", what));
}

/// Returns how much `node` and its descendants count towards limits::kItems. A long string counts as many
/// values. A node that already has children, as the copy made for a YAML alias does, counts in full.
std::size_t size_of(const Node& node) {
  std::size_t size = 1 + node.text.size() / limits::kPatternBytes * 64;
  for (const Node& child : node.children) size += size_of(child);
  return size;
}

}  // namespace

void Node::refuse(std::string message, std::string help) const {
  throw BadDocument{span, std::move(message), std::move(help)};
}

const std::vector<Node>& Node::members() const {
  if (!is_null()) expect(*this, Kind::kMap, "a table of keys and values");
  return children;
}

const std::vector<Node>& Node::elements() const {
  if (!is_null()) expect(*this, Kind::kList, "a list");
  return children;
}

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(members(), name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node& Node::operator[](std::string_view name) const {
  static const Node kAbsent;
  const Node* found = find(name);
  return found != nullptr ? *found : kAbsent;
}

const Node& Node::required(std::string_view name) const {
  const Node* found = find(name);
  if (found == nullptr || found->is_null()) refuse(sformat("`{}` is missing here", name), "add it");
  return *found;
}

const std::string& Node::string() const {
  expect(*this, Kind::kString, "a string");
  if (text.find('\0') != std::string::npos) refuse("this string holds a NUL character", "remove it");
  return text;
}

unsigned Node::number(unsigned least, unsigned most) const {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (kind != Kind::kNumber || error != std::errc{} || end != text.data() + text.size() || value < least ||
      value > most)
    refuse(sformat("this must be a number from {} to {}", least, most), "write one, without quotes");
  return value;
}

bool Node::flag(bool otherwise) const {
  if (is_null()) return otherwise;
  expect(*this, Kind::kBoolean, "`true` or `false`");
  return text == "true";
}

std::string Node::choice(const std::vector<std::string>& choices) const {
  if (is_null()) return choices.front();
  if (std::ranges::count(choices, string()) == 0)
    refuse(sformat("unknown value `{}`", abbreviated(text)), suggestion(text, choices));
  return text;
}

std::string Node::flattened() const {
  if (!is_collection()) return text;
  std::vector<std::string> parts;
  parts.reserve(children.size());
  const auto delimited = [](const std::string& word) {
    return word.empty() || word.find_first_of(",:[]\"") != std::string::npos ? policy_string(word) : word;
  };
  for (const Node& child : children) {
    parts.push_back((child.key.empty() ? "" : delimited(child.key) + ": ") +
                    (child.is_collection() ? child.flattened() : delimited(child.text)));
  }
  return sformat("[{}]", join(parts, ", "));
}

void NodeBuilder::add(Node node) {
  if ((count_ += size_of(node)) > limits::kItems || open_.size() > limits::kDepth) {
    throw BadDocument{
        node.span,
        sformat("more than the limit of {} values, or of {} levels", limits::kItems, limits::kDepth),
        "split the file", Code::kLimitExceeded};
  }
  const bool is_collection = node.is_collection();
  if (expects_key()) {
    if (is_collection)
      node.refuse("this is not YAML of names and values: a bracket is left open, or a key is not a string",
                  "close the bracket, or write a name here");
    key_ = std::move(node);
    return;
  }
  node.key = key_ ? key_->text : "";
  node.key_span = key_ ? key_->span : node.span;
  // A null value may have no text of its own, as in YAML's `key:`, so point at its key instead.
  if (node.is_null()) node.span = node.key_span;
  key_.reset();
  (is_collection ? open_ : open_.back().children).push_back(std::move(node));
}

void NodeBuilder::close() {
  Node node = std::move(open_.back());
  open_.pop_back();
  std::set<std::string_view> keys;
  for (const Node& member : node.children) {
    if (node.kind == Node::Kind::kMap && !keys.insert(member.key).second)
      throw BadDocument{member.key_span, sformat("`{}` is given twice", abbreviated(member.key)),
                        "join the two"};
  }
  open_.back().children.push_back(std::move(node));
}

Node NodeBuilder::finish(const Source& source) {
  std::vector<Node>& documents = open_.front().children;
  if (documents.size() > 1 && !documents[1].is_null())
    documents[1].refuse("this is a second document", "keep one in a file");
  return documents.empty() ? Node{Node::Kind::kNull, {&source, 0, 0}} : std::move(documents.front());
}

}  // namespace dshc
