#include "cli/lsp/server.hpp"

#include "cli/exit_status.hpp"
#include "cli/lsp/completion.hpp"
#include "cli/lsp/framing.hpp"
#include "cli/lsp/places.hpp"
#include "cli/lsp/symbols.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/host/path_text.hpp"
#include "compiler/policy/catalogue.hpp"
#include "driver/authoring/editor.hpp"
#include "driver/authoring/format.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::lsp {
namespace {

/// The error codes of JSON-RPC and of the language server protocol.
enum ErrorCode {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParameters = -32602,
  kNotInitialised = -32002,
  kRequestFailed = -32803
};

/// An open document, and the result of its last check.
struct Document {
  driver::Buffer buffer;
  std::unique_ptr<const Policy> policy{};
  /// Each points into this document, and quotes no credential.
  Diagnostics findings{};
};

Json text_edit(const Span& span, const std::string& text) {
  return Json::object({{"range", range_of(span)}, {"newText", text}});
}

/// The protocol numbers severities from 1 for an error to 3 for a note, the reverse of Severity.
Json lsp_diagnostic(const Diagnostic& finding) {
  return Json::object({{"range", range_of(finding.span)},
                       {"severity", 3 - static_cast<std::size_t>(finding.severity)},
                       {"code", name_of(finding.code)},
                       {"source", "dshc"},
                       {"message", cli::full_message(finding)}});
}

/// Moves a finding in another file to the `use` that brought that file in, since an editor shows a document's
/// findings only within the document.
Diagnostic in_own_file(const Policy& policy, Diagnostic finding) {
  if (finding.span.source == &policy.source()) return finding;
  finding.related.insert(finding.related.begin(), {finding.span, "the finding is here"});
  const std::vector<Span> chain = policy.use_chain(finding.span);
  const auto use = std::ranges::find(chain, &policy.source(), &Span::source);
  finding.span = use != chain.end() ? *use : policy.start();
  return finding;
}

class LanguageServer {
 public:
  explicit LanguageServer(const driver::Context& context) : context_(context) {}

  /// See Server.
  std::optional<int> handle(const std::string& content) {
    const Source source("message", content);
    std::string id = "null";
    bool expects_answer = true;
    try {
      const Node message = read_json(source);
      expects_answer = message.find("id") != nullptr;
      if (expects_answer)
        id = message["id"].kind == Node::Kind::kString
                 ? json_string(message["id"].text)
                 : std::to_string(std::strtoll(message["id"].text.c_str(), nullptr, 10));
      if (message["method"].is_null()) return std::nullopt;
      const std::string& method = message["method"].string();
      if (method == "exit") return stopping_ ? cli::kFine : cli::kNo;
      if (expects_answer) {
        request(id, method, message["params"]);
      } else if (started_) {
        notification(method, message["params"]);
      }
    } catch (const BadDocument& bad) {
      if (expects_answer) refuse(id, id == "null" ? kParseError : kInvalidParameters, bad.message());
    } catch (const Failure& failure) {
      if (expects_answer) refuse(id, kRequestFailed, failure.what());
    }
    return std::nullopt;
  }

 private:
  static void send(const std::string& members) { cli::print(framed(R"({"jsonrpc":"2.0",)" + members + "}")); }

  static void refuse(const std::string& id, ErrorCode code, const std::string& message) {
    send(sformat(R"("id":{},"error":{{"code":{},"message":{}}})", id, static_cast<int>(code),
                 json_string(message)));
  }

  static Json capabilities() {
    const Json sync = Json::object({{"openClose", true}, {"change", std::size_t{1}}, {"save", true}});
    const Json completion = Json::object({{"triggerCharacters", std::vector<std::string>{"\"", "$", "/"}}});
    return Json::object({{"capabilities", Json::object({{"textDocumentSync", sync},
                                                        {"hoverProvider", true},
                                                        {"definitionProvider", true},
                                                        {"completionProvider", completion},
                                                        {"codeActionProvider", true},
                                                        {"documentFormattingProvider", true}})},
                         {"serverInfo", Json::object({{"name", "dshc"}, {"version", DSHC_VERSION}})}});
  }

  void request(const std::string& id, const std::string& method, const Node& parameters) {
    const auto answer = [&](const Json& result) {
      send(sformat(R"("id":{},"result":{})", id, result.line()));
    };
    if (stopping_) return refuse(id, kInvalidRequest, "the server is shutting down");
    started_ |= method == "initialize";
    if (!started_) return refuse(id, kNotInitialised, "send `initialize` first");
    if (method == "initialize") return answer(capabilities());
    stopping_ = method == "shutdown";
    if (stopping_) return answer({});
    constexpr std::array kMethods{"textDocument/hover", "textDocument/definition", "textDocument/completion",
                                  "textDocument/codeAction", "textDocument/formatting"};
    if (std::ranges::count(kMethods, method) == 0) return refuse(id, kUnknownMethod, "unknown method");
    const auto document = documents_.find(parameters.required("textDocument").required("uri").string());
    if (document == documents_.end()) return refuse(id, kInvalidParameters, "that document is not open");
    if (!document->second.policy) return refuse(id, kRequestFailed, "that document could not be read");
    const Policy& policy = *document->second.policy;
    if (method.ends_with("formatting")) return answer(formatting(policy.source()));
    if (method.ends_with("codeAction"))
      return answer(quick_fixes(document->first, document->second, parameters.required("range")));
    const std::size_t offset = offset_of(policy.source(), parameters.required("position"));
    const Symbols symbols(context_.host, policy);
    if (method.ends_with("hover")) return answer(symbols.hover(offset));
    if (method.ends_with("completion")) return answer(completions(symbols, offset));
    std::vector<Json> locations;
    for (const Span& span : symbols.definitions(offset)) locations.push_back(location_of(context_, span));
    answer(locations);
  }

  static Json formatting(const Source& source) {
    const auto text = driver::format_source(source);
    if (!text) return {};
    return *text == source.text() ? std::vector<Json>{}
                                  : std::vector{text_edit({&source, 0, source.text().size()}, *text)};
  }

  static Json quick_fixes(const std::string& uri, const Document& document, const Node& range) {
    const Source& source = document.policy->source();
    const std::size_t first = source.position(offset_of(source, range.required("start"))).line;
    const std::size_t last = source.position(offset_of(source, range.required("end"))).line;
    std::vector<Json> actions;
    for (const Diagnostic& finding : document.findings) {
      if (!finding.fix || finding.fix->span.source != &source || finding.span.position().line > last ||
          source.position(finding.span.end).line < first)
        continue;
      const Json changes =
          Json::object({{uri, std::vector{text_edit(finding.fix->span, finding.fix->text)}}});
      actions.push_back(Json::object({{"title", printable(finding.help)},
                                      {"kind", "quickfix"},
                                      {"diagnostics", std::vector{lsp_diagnostic(finding)}},
                                      {"edit", Json::object({{"changes", changes}})}}));
    }
    return actions;
  }

  void notification(const std::string& method, const Node& parameters) {
    if (!method.starts_with("textDocument/did")) return;
    const std::string& uri = parameters.required("textDocument").required("uri").string();
    if (method.ends_with("Open")) {
      const std::string path = path_of_uri(context_.host.os(), uri);
      analyse(uri, documents_[uri] = {{path.empty() ? uri : path, parameters["textDocument"]["text"].text}});
    }
    if (!documents_.contains(uri)) return;
    if (method.ends_with("Change") && !parameters["contentChanges"].elements().empty()) {
      documents_[uri].buffer.text = parameters["contentChanges"].elements().back().required("text").text;
      analyse(uri, documents_[uri]);
    } else if (method.ends_with("Close")) {
      publish(uri, {});
      documents_.erase(uri);
    } else if (method.ends_with("Save")) {
      // Any open document may use the saved file, or have come to be used by it.
      for (auto& [each, document] : documents_) {
        document.buffer.is_used.reset();
        analyse(each, document);
      }
    }
  }

  void analyse(const std::string& uri, Document& document) const {
    driver::CheckedBuffer checked = driver::check_buffer(context_, document.buffer);
    document.findings.clear();
    document.policy = std::move(checked.policy);
    for (const Diagnostic& finding : checked.findings)
      document.findings.push_back(
          in_own_file(*document.policy, without_credentials(*document.policy, finding)));
    publish(uri, document.findings);
  }

  static void publish(const std::string& uri, const Diagnostics& findings) {
    std::vector<Json> diagnostics;
    std::ranges::transform(findings, std::back_inserter(diagnostics), lsp_diagnostic);
    send(R"("method":"textDocument/publishDiagnostics","params":)" +
         Json::object({{"uri", uri}, {"diagnostics", diagnostics}}).line());
  }

  const driver::Context& context_;
  /// By URI.
  std::map<std::string, Document> documents_;
  bool started_ = false;
  bool stopping_ = false;
};

}  // namespace

Server make_server(const driver::Context& context) {
  return [server = std::make_shared<LanguageServer>(context)](const std::string& content) {
    return server->handle(content);
  };
}

}  // namespace dshc::lsp
