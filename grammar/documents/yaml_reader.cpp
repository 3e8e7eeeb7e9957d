// Implements read_yaml() of document.hpp with the event parser of yaml-cpp.
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/syntax_errors.hpp"

namespace dshc {
namespace {

/// Passes the parser's events to a NodeBuilder, and replaces each alias with a copy of the anchored node.
class YamlEvents : public YAML::EventHandler {
 public:
  explicit YamlEvents(const Source& source) : source_(source) {}

  /// Returns the span of a value that starts at `mark`. yaml-cpp reports only where a value starts, so the
  /// end is estimated from the value's length.
  [[nodiscard]] Span span_at(const YAML::Mark& mark, const std::string& value = "") const {
    const std::string& text = source_.text();
    const std::size_t begin = std::min(static_cast<std::size_t>(std::max(mark.pos, 0)), text.size());
    const bool quoted = begin < text.size() && (text[begin] == '"' || text[begin] == '\'');
    const std::size_t end = begin + std::max<std::size_t>(value.size() + (quoted ? 2 : 0), 1);
    return {&source_, begin, std::min(end, text.size())};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some malformed files yaml-cpp reports empty documents for ever. Stop at the third document.
    if (++documents_ > 2)
      throw BadDocument{span_at(mark), "this is not one document of YAML", "keep one in a file"};
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    leaf({Node::Kind::kNull, span_at(mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      throw BadDocument{span_at(mark), "this alias is inside what it refers to", "write the value out"};
    builder.add(found->second);
    if (found->second.is_collection()) builder.close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node{Node::Kind::kString, span_at(mark, value), value};
    // Without an explicit tag, yaml-cpp reports "?" for a plain scalar and "!" for a quoted one. Only a plain
    // scalar can be a number or a boolean.
    if (tag != "?" && tag != "!") node.tag = tag;
    if (tag == "?" && !value.empty() && value.find_first_not_of("0123456789") == std::string::npos)
      node.kind = Node::Kind::kNumber;
    if (tag == "?" && (fold_case(value) == "true" || fold_case(value) == "false"))
      node = {Node::Kind::kBoolean, node.span, fold_case(value)};
    leaf(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { OnMapEnd(); }
  void OnMapEnd() override {
    builder.close();
    if (anchors_.back() != YAML::NullAnchor) anchored_[anchors_.back()] = builder.last();
    anchors_.pop_back();
  }

  NodeBuilder builder;

 private:
  void leaf(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    builder.add(std::move(node));
  }

  void open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    builder.add({kind, span_at(mark), "", "", {}, tag == "?" || tag == "!" ? "" : tag});
    anchors_.push_back(anchor);
  }

  const Source& source_;
  std::map<YAML::anchor_t, Node> anchored_;
  /// The anchor of each open list or map, innermost last, or NullAnchor for those without one.
  std::vector<YAML::anchor_t> anchors_;
  unsigned documents_ = 0;
};

}  // namespace

Node read_yaml(const Source& source) {
  // Limit the file's size to bound memory. yaml-cpp queues all the tokens of a flow collection (`[...]` or
  // `{...}`) before it reports the first event, and each token takes on the order of a hundred bytes.
  constexpr std::size_t kMostBytes = std::size_t{1} << 20U;
  if (source.text().size() > kMostBytes)
    throw BadDocument{
        {&source}, "this file is larger than the limit of 1 MiB for YAML", "split it", Code::kLimitExceeded};
  if (const auto error = encoding_error(source))
    throw BadDocument{error->span, error->message, error->help, error->code};
  YamlEvents events(source);
  std::istringstream stream(source.text());
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(events);) continue;
  } catch (const YAML::Exception& error) {
    throw BadDocument{events.span_at(error.mark), "this is not YAML: " + abbreviated(error.msg),
                      "check the indentation, which takes spaces, and the quotes"};
  }
  return events.builder.finish(source);
}

}  // namespace dshc
