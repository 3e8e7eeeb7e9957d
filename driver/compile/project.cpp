#include "driver/compile/project.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/documents/document.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

class ProjectReader {
 public:
  ProjectReader(const Host& host, const Source& source, Diagnostics& errors)
      : host_(host), directory_(directory_of(host.os(), source.name())), errors_(errors) {}

  std::vector<ProjectPolicy> read(const Node& top) {
    std::vector<ProjectPolicy> policies;
    if (!has_valid_keys(top, {"policies"})) return policies;
    for (const Node& entry : nonempty(top.required("policies")))
      attempt([&] { policies.push_back(policy(entry)); });
    return policies;
  }

 private:
  /// Runs `step`, and records a mistake in the file instead of letting it end the reading, so that one run
  /// shows several.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const BadDocument& bad) {
      errors_.push_back(bad.diagnostic());
    }
  }

  /// The elements of a list, which must have some: a build of nothing would pass for being up to date.
  static const std::vector<Node>& nonempty(const Node& list) {
    if (list.elements().empty())
      list.refuse(sformat("`{}` is empty", list.key), "add an entry, or remove this");
    return list.elements();
  }

  /// Records an error for each member of `map` that is not one of `known`, or has no plain value. Returns
  /// whether there was none.
  bool has_valid_keys(const Node& map, const std::vector<std::string>& known) {
    const std::size_t before = errors_.size();
    for (const Node& member : map.members()) {
      if (std::ranges::count(known, member.key) == 0) {
        errors_.push_back({Code::kInvalidSettings, member.key_span,
                           sformat("unknown key `{}`", abbreviated(member.key)),
                           suggestion(member.key, known)});
      } else if (member.is_null() || !member.tag.empty()) {
        errors_.push_back({Code::kInvalidSettings, member.span,
                           sformat("`{}` needs a plain value", member.key), "give it one, or remove it"});
      }
    }
    return errors_.size() == before;
  }

  [[nodiscard]] std::string path(const Node& node) const {
    if (node.string().empty()) node.refuse("this path is empty", "write it from this file's directory");
    const std::string joined = path_from(host_.os(), directory_, host_path(host_.os(), node.text));
    // In a project file "-" is an ordinary name, and not standard output.
    return joined == "-" ? "./-" : joined;
  }

  [[nodiscard]] ProjectPolicy::Output output(const Node& node) const {
    const Node& file = node.required("path");
    try {
      return {file.span, path(file), artifact(node)};
    } catch (const Failure& failure) {
      node.refuse(failure.message(), failure.help());
    }
  }

  /// Throws Failure for what `compile` would refuse as an option.
  [[nodiscard]] ArtifactRequest artifact(const Node& node) const {
    const Target& target = target_named(node.required("target").string());
    ArtifactRequest request{target.id};
    if (const Node* mode = node.find("mode")) request.choices.mode = mode->string();
    if (const Node* os = node.find("os")) request.choices.os = system_named(os->string());
    if (const Node* format = node.find("format")) request.format = format->string();
    if (const Node* root = node.find("root")) request.root = path(*root);
    if (const Node* abi = node.find("abi")) request.abi = abi->number(1, kLatestLandlockAbi);
    if (const Node* port = node.find("proxy-port")) request.proxy_port = port->number(1, 65535);
    for (const Node& value : node["params"].members()) {
      if (!is_parameter_name(value.key))
        throw BadDocument{value.key_span, sformat("`{}` cannot name a parameter", abbreviated(value.key)),
                          "use capitals, digits and `_`"};
      give_value(request.choices.values, value.key,
                 value.kind == Node::Kind::kNumber ? value.text : value.string());
    }
    require_fitting_options(host_, request);
    if (target.needs_files && !request.root) {
      throw Failure(sformat("target `{}` is right for one file system, so it needs `root`", target.name()),
                    "name an image's root, or `/` for this machine");
    }
    return request;
  }

  ProjectPolicy policy(const Node& node) {
    if (!has_valid_keys(node, {"source", "ceiling", "outputs"})) return {};
    ProjectPolicy result{node.required("source").span, path(node["source"])};
    if (const Node* ceiling = node.find("ceiling")) {
      result.ceiling = path(*ceiling);
      result.ceiling_span = ceiling->span;
    }
    for (const Node& each : nonempty(node.required("outputs"))) {
      attempt([&] {
        if (has_valid_keys(each,
                           {"target", "path", "mode", "os", "format", "root", "params", "abi", "proxy-port"}))
          result.outputs.push_back(output(each));
      });
    }
    return result;
  }

  const Host& host_;
  std::string directory_;
  Diagnostics& errors_;
};

}  // namespace

std::string find_project(const Host& host) {
  const auto exists = [&](const std::string& path) { return host.status(path, LastLink::kKeep).exists(); };
  for (std::string above;; above += "../") {
    if (exists(above + "dshc.yaml")) return above + "dshc.yaml";
    if (exists(above + ".git") || !exists(above + ".") || is_top_directory(host, above + "."))
      throw Failure("there is no `dshc.yaml` here or above",
                    "write one, as `dshc build --help` shows, or name it");
  }
}

std::vector<ProjectPolicy> read_project(const Host& host, const Source& source, Diagnostics& errors) {
  try {
    return ProjectReader(host, source, errors).read(read_yaml(source));
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
    return {};
  }
}

}  // namespace dshc::driver
