#include "driver/compile/outputs.hpp"

#include "compiler/host/host_paths.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

/// Throws Failure for what `compile` would refuse as an option.
ArtifactRequest read_request(const Host& host, const Node& node) {
  const Target& target = target_named(node.required("target").string());
  ArtifactRequest request{target.id};
  if (const Node* mode = node.find("mode")) request.choices.mode = mode->string();
  if (const Node* os = node.find("os")) request.choices.os = system_named(os->string());
  if (const Node* format = node.find("format")) request.format = format->string();
  if (const Node* root = node.find("root")) request.root = path_in(host, *root);
  if (const Node* abi = node.find("abi")) request.abi = abi->number(1, kLatestLandlockAbi);
  if (const Node* port = node.find("proxy-port")) request.proxy_port = port->number(1, 65535);
  for (const Node& value : node["params"].members()) {
    if (!is_parameter_name(value.key))
      throw BadDocument{value.key_span, sformat("`{}` cannot name a parameter", abbreviated(value.key)),
                        "use capitals, digits and `_`"};
    give_value(request.choices.values, value.key,
               value.kind == Node::Kind::kNumber ? value.text : value.string());
  }
  request.portable = !request.root;
  require_fitting_options(host, request);
  return request;
}

Output read_output(const Host& host, const Node& node) {
  const Node& file = node.required("path");
  try {
    return {file.span, path_in(host, file), read_request(host, node)};
  } catch (const Failure& failure) {
    node.refuse(failure.message(), failure.help());
  }
}

}  // namespace

std::vector<Output> read_outputs(const Host& host, const ProjectPolicy& entry, Diagnostics& errors) {
  const std::vector<std::string> keys{"target", "path",   "mode", "os",        "format",
                                      "root",   "params", "abi",  "proxy-port"};
  std::vector<Output> outputs;
  if (entry.outputs.is_null()) return outputs;
  collecting_mistakes(errors, [&] {
    for (const Node& each : nonempty(entry.outputs)) {
      collecting_mistakes(errors, [&] {
        if (has_valid_keys(each, keys, errors)) outputs.push_back(read_output(host, each));
      });
    }
  });
  return outputs;
}

void report_mistakes(const Context& context, const Project& project, const Diagnostics& errors) {
  // The observer renders diagnostics against a policy, so the project file stands in as an empty one.
  Policy stand_in;
  stand_in.files = {project.source};
  context.observer.findings(stand_in, errors);
}

ProcessContext process_for(const Host& host, const Project& project) {
  return {eventual_path(host, directory_of(host.os(), absolute_path(host, project.source->name()))),
          host.process().environment};
}

}  // namespace dshc::driver
