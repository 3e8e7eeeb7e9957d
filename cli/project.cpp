#include "cli/project.hpp"

#include <filesystem>

#include "cli/compilation.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"

namespace dshc::cli {
namespace {

class ProjectReader {
 public:
  ProjectReader(const Source& source, Diagnostics& errors)
      : directory_(std::filesystem::path(source.name()).parent_path()), errors_(errors) {}

  std::vector<ProjectPolicy> read(const Node& top) {
    std::vector<ProjectPolicy> policies;
    if (!knows_keys(top, {"policies"})) return policies;
    for (const Node& entry : filled(top.required("policies")))
      attempt([&] { policies.push_back(policy(entry)); });
    return policies;
  }

 private:
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const BadDocument& bad) {
      errors_.push_back(bad.diagnostic());
    }
  }

  /// Building nothing must not pass for being up to date.
  static const std::vector<Node>& filled(const Node& list) {
    if (list.elements().empty())
      list.refuse(sformat("`{}` is empty", list.key), "add an entry, or remove this");
    return list.elements();
  }

  bool knows_keys(const Node& map, const std::vector<std::string>& known) {
    const std::size_t before = errors_.size();
    for (const Node& member : map.members()) {
      if (std::ranges::count(known, member.key) == 0) {
        errors_.push_back({"invalid-settings", member.key_span,
                           sformat("unknown key `{}`", abbreviated(member.key)),
                           suggestion(member.key, known)});
      } else if (member.is_null() || !member.tag.empty()) {
        errors_.push_back({"invalid-settings", member.span, sformat("`{}` needs a plain value", member.key),
                           "give it one, or remove it"});
      }
    }
    return errors_.size() == before;
  }

  [[nodiscard]] std::string path(const Node& node) const {
    if (node.string().empty()) node.refuse("this path is empty", "write it from this file's directory");
    const std::string joined = (directory_ / node.text).string();
    return joined == "-" ? "./-" : joined;
  }

  [[nodiscard]] Options output(const Node& node) const {
    Options options;
    options.targets = {node.required("target").string()};
    options.output = path(node.required("path"));
    if (const Node* mode = node.find("mode")) options.mode = mode->string();
    if (const Node* os = node.find("os")) options.os = os->string();
    if (const Node* format = node.find("format")) options.format = format->string();
    if (const Node* root = node.find("root")) options.root = path(*root);
    if (const Node* abi = node.find("abi")) options.abi = abi->number(1, kLatestLandlockAbi);
    if (const Node* port = node.find("proxy-port")) options.port = port->number(1, 65535);
    for (const Node& value : node["params"].members()) {
      if (!is_parameter_name(value.key))
        throw BadDocument{value.key_span, sformat("`{}` cannot name a parameter", abbreviated(value.key)),
                          "use capitals, digits and `_`"};
      options.definitions.push_back(value.key + "=" +
                                    (value.kind == Node::Kind::kNumber ? value.text : value.string()));
    }
    try {
      require_fitting_options(options);
    } catch (const Failure& failure) {
      node.refuse(failure.what(), failure.help());
    }
    if (target_named(options.targets.front()).needs_files && !options.root)
      node.refuse(
          sformat("target `{}` is right for one file system, so it needs `root`", options.targets.front()),
          "name an image's root, or `/` for this machine");
    return options;
  }

  ProjectPolicy policy(const Node& node) {
    if (!knows_keys(node, {"source", "ceiling", "outputs"})) return {};
    ProjectPolicy result{node.required("source").span, path(node["source"])};
    if (const Node* ceiling = node.find("ceiling")) {
      result.ceiling = path(*ceiling);
      result.ceiling_span = ceiling->span;
    }
    for (const Node& each : filled(node.required("outputs"))) {
      attempt([&] {
        if (knows_keys(each,
                       {"target", "path", "mode", "os", "format", "root", "params", "abi", "proxy-port"}))
          result.outputs.push_back({each.required("path").span, output(each)});
      });
    }
    return result;
  }

  std::filesystem::path directory_;
  Diagnostics& errors_;
};

}  // namespace

std::string find_project() {
  std::error_code ignored;
  const auto exists = [&](const std::string& path) {
    return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  };
  for (std::string above;; above += "../") {
    if (exists(above + "dshc.yaml")) return above + "dshc.yaml";
    if (exists(above + ".git") || std::filesystem::equivalent(above + ".", "/", ignored) || ignored)
      throw Failure("there is no `dshc.yaml` here or above",
                    "write one, as `dshc build --help` shows, or name it");
  }
}

std::vector<ProjectPolicy> read_project(const Source& source, Diagnostics& errors) {
  try {
    return ProjectReader(source, errors).read(read_yaml(source));
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
    return {};
  }
}

}  // namespace dshc::cli
