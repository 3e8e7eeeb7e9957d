#include "cli/lsp/server.hpp"

#include <filesystem>

#include "cli/discovery.hpp"
#include "cli/lsp/completion.hpp"
#include "cli/lsp/framing.hpp"
#include "cli/lsp/places.hpp"
#include "cli/lsp/symbols.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/checks/check.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "grammar/syntax/formatter.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc::lsp {
namespace {

enum ErrorCode {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kUnknownMethod = -32601,
  kInvalidParameters = -32602,
  kNotInitialised = -32002,
  kRequestFailed = -32803
};

struct Buffer {
  std::string text;
  cli::Loaded loaded{};
  /// Moved into this file, and free of credentials.
  Diagnostics findings{};
  /// Whether another policy uses it; looked for once for each save.
  std::optional<bool> is_used{};
};

Json text_edit(const Span& span, const std::string& text) {
  return Json::object({{"range", range_of(span)}, {"newText", text}});
}

Json lsp_diagnostic(const Diagnostic& finding) {
  return Json::object({{"range", range_of(finding.span)},
                       {"severity", 3 - static_cast<std::size_t>(finding.severity)},
                       {"code", finding.code},
                       {"source", "dshc"},
                       {"message", cli::full_message(finding)}});
}

/// A finding in a used file is shown at the line that uses it.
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
      if (expects_answer) refuse(id, id == "null" ? kParseError : kInvalidParameters, bad.message);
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
    const auto buffer = buffers_.find(parameters.required("textDocument").required("uri").string());
    if (buffer == buffers_.end()) return refuse(id, kInvalidParameters, "that document is not open");
    const Policy& policy = *buffer->second.loaded.policy;
    if (method.ends_with("formatting")) return answer(formatting(buffer->second));
    if (method.ends_with("codeAction"))
      return answer(quick_fixes(buffer->first, buffer->second, parameters.required("range")));
    const std::size_t offset = offset_of(policy.source(), parameters.required("position"));
    const Symbols symbols(policy);
    if (method.ends_with("hover")) return answer(symbols.hover(offset));
    if (method.ends_with("completion")) return answer(completions(symbols, offset));
    std::vector<Json> locations;
    for (const Span& span : symbols.definitions(offset)) locations.push_back(location_of(span));
    answer(locations);
  }

  static Json formatting(const Buffer& buffer) {
    const Source& source = buffer.loaded.policy->source();
    Diagnostics errors;
    const auto statements = parse(source, errors);
    if (!errors.empty()) return {};
    const std::string text = formatted(source, statements);
    return text == source.text() ? std::vector<Json>{}
                                 : std::vector{text_edit({&source, 0, source.text().size()}, text)};
  }

  static Json quick_fixes(const std::string& uri, const Buffer& buffer, const Node& range) {
    const Source& source = buffer.loaded.policy->source();
    const std::size_t first = source.position(offset_of(source, range.required("start"))).line;
    const std::size_t last = source.position(offset_of(source, range.required("end"))).line;
    std::vector<Json> actions;
    for (const Diagnostic& finding : buffer.findings) {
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
    if (method.ends_with("Open")) analyse(uri, buffers_[uri] = {parameters["textDocument"]["text"].text});
    if (!buffers_.contains(uri)) return;
    if (method.ends_with("Change") && !parameters["contentChanges"].elements().empty()) {
      buffers_[uri].text = parameters["contentChanges"].elements().back().required("text").text;
      analyse(uri, buffers_[uri]);
    } else if (method.ends_with("Close")) {
      publish(uri, {});
      buffers_.erase(uri);
    } else if (method.ends_with("Save")) {
      for (auto& [each, buffer] : buffers_) {
        buffer.is_used.reset();
        analyse(each, buffer);
      }
    }
  }

  static bool is_module(Buffer& buffer, const std::string& path) {
    if (path.empty() || !cli::is_incomplete(buffer.loaded)) return false;
    try {
      if (!buffer.is_used)
        buffer.is_used = !cli::users_of({buffer.loaded.policy->identity},
                                        std::filesystem::path(path).parent_path().string())
                              .empty();
    } catch (const Failure&) {
      buffer.is_used = false;
    }
    return *buffer.is_used;
  }

  static void analyse(const std::string& uri, Buffer& buffer) {
    const std::string path = path_of(uri);
    std::error_code ignored;
    buffer.findings.clear();
    buffer.loaded =
        cli::load(Input{path.empty() ? uri : path, buffer.text,
                        path.empty() ? "" : std::filesystem::weakly_canonical(path, ignored).string()});
    const Policy& policy = *buffer.loaded.policy;
    Diagnostics findings = buffer.loaded.errors;
    if (path.starts_with(library_directory())) {
      findings.clear();
    } else if (is_module(buffer, path)) {
      std::erase_if(findings, cli::is_left_to_others);
    } else if (findings.empty()) {
      check_policy(policy, {}, findings);
    }
    for (const Diagnostic& finding : findings)
      buffer.findings.push_back(in_own_file(policy, cli::without_credentials(policy, finding)));
    publish(uri, buffer.findings);
  }

  static void publish(const std::string& uri, const Diagnostics& findings) {
    std::vector<Json> diagnostics;
    std::ranges::transform(findings, std::back_inserter(diagnostics), lsp_diagnostic);
    send(R"("method":"textDocument/publishDiagnostics","params":)" +
         Json::object({{"uri", uri}, {"diagnostics", diagnostics}}).line());
  }

  std::map<std::string, Buffer> buffers_;
  bool started_ = false;
  bool stopping_ = false;
};

}  // namespace

Server make_server() {
  return [server = std::make_shared<LanguageServer>()](const std::string& content) {
    return server->handle(content);
  };
}

}  // namespace dshc::lsp
