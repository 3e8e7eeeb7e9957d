#include "driver/policies/project.hpp"

#include <algorithm>

#include "compiler/files/git/repository.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/policy/catalogue.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

ProjectPolicy read_entry(const Host& host, const Node& node) {
  const std::string source = path_in(host, node.required("source"));
  ProjectPolicy entry{node["source"].span, source, eventual_path(host, source)};
  if (const Node* ceiling = node.find("ceiling")) {
    entry.ceiling = path_in(host, *ceiling);
    entry.ceiling_span = ceiling->span;
  }
  entry.outputs = entry.ceiling ? node["outputs"] : node.required("outputs");
  return entry;
}

ProjectAcceptance read_acceptance(const Host& host, const Node& node) {
  const Node& name = node.required("code");
  const auto code = find_code(name.string());
  if (!code)
    throw BadDocument{name.span, sformat("unknown code `{}`", abbreviated(name.text)),
                      "copy the name in the finding's square brackets", Code::kUnknownCode};
  // Another tool's file has no `expose`, so a secret that a program needs is accepted too.
  const bool is_secret = *code == Code::kSecretReadable || *code == Code::kSecretPassed;
  if (!is_secret && !info_of(*code).is_acceptable())
    throw BadDocument{name.span, sformat("`{}` cannot be accepted", name.text), "mend the file",
                      Code::kNotAcceptable};
  const Node& reason = node.required("because");
  if (reason.string().find_first_not_of(" \t\n") == std::string::npos)
    throw BadDocument{reason.span, "this reason is empty", "say why the finding does no harm",
                      Code::kEmptyReason};
  return {name.span, eventual_path(host, path_in(host, node.required("file"))), *code,
          node["rule"].is_null() ? "" : node["rule"].string(), reason.text};
}

/// An entry of `exclude`. It must lie beneath the project file, so that one project cannot hide another's
/// files.
std::string read_exclusion(const Host& host, const Node& node) {
  const Os os = host.os();
  const std::string path = normalized(os, host_path(os, node.string()));
  if (path == "." || path.starts_with('/') || has_root(os, path) || (path + "/").starts_with("../"))
    node.refuse("this path is not beneath this file's directory", "write it from there, without `..`");
  if (path.find('*') != std::string::npos)
    node.refuse("`exclude` takes no patterns", "name each file or directory");
  return path_in(host, node);
}

void read_top(const Host& host, const Node& top, Project& project) {
  if (!has_valid_keys(top, {"module-path", "policies", "accept", "exclude"}, project.errors)) return;
  for (const Node& entry : top["accept"].elements()) {
    collecting_mistakes(project.errors, [&] {
      if (has_valid_keys(entry, {"file", "code", "rule", "because"}, project.errors))
        project.acceptances.push_back(read_acceptance(host, entry));
    });
  }
  for (const Node& entry : top["exclude"].elements())
    collecting_mistakes(project.errors, [&] { project.excluded.push_back(read_exclusion(host, entry)); });
  if (const Node* directories = top.find("module-path")) {
    for (const Node& each :
         directories->kind == Node::Kind::kList ? nonempty(*directories) : std::vector<Node>{*directories})
      project.module_path.push_back(path_in(host, each));
  }
  if (top.find("policies") == nullptr && !top.members().empty()) return;
  for (const Node& entry : nonempty(top.required("policies"))) {
    collecting_mistakes(project.errors, [&] {
      if (has_valid_keys(entry, {"source", "ceiling", "outputs"}, project.errors))
        project.policies.push_back(read_entry(host, entry));
    });
  }
}

bool is_present(const Host& host, const std::string& path) {
  return host.status(path, LastLink::kKeep).exists();
}

}  // namespace

Project read_project(const Host& host, const Input& input) {
  Project project{std::make_shared<const Source>(input.name, input.bytes), input.identity};
  collecting_mistakes(project.errors, [&] { read_top(host, read_yaml(*project.source), project); });
  return project;
}

std::string find_project(const Host& host) {
  for (std::string above;; above += "../") {
    if (is_present(host, above + kProjectFile)) return above + kProjectFile;
    if (is_present(host, above + ".git") || !is_present(host, above + ".") ||
        is_top_directory(host, above + "."))
      throw Failure("there is no `dshc.yaml` here or above",
                    "write one, as `dshc build --help` shows, or name it");
  }
}

ProjectsAbove projects_above(const Host& host, const std::string& directory) {
  const FileSystem files(host);
  ProjectsAbove found;
  std::optional<ProjectsAbove> in_repository;
  bool is_outer = false;
  for (std::string above = directory;; above = directory_of(host.os(), above)) {
    const std::string file = path_from(host.os(), above, kProjectFile);
    if (is_present(host, file)) (is_outer ? found.outer : found.own).push_back(file);
    if (is_present(host, path_from(host.os(), above, ".git"))) {
      in_repository = found;
      const auto top = files.from_host(above);
      is_outer |= top && git::main_repository(files, *top);
    }
    if (above == root_of(host.os(), above)) return in_repository.value_or(found);
  }
}

void collecting_mistakes(Diagnostics& errors, const std::function<void()>& step) {
  try {
    step();
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
  }
}

const std::vector<Node>& nonempty(const Node& list) {
  if (list.elements().empty())
    list.refuse(sformat("`{}` is empty", list.key), "add an entry, or remove this");
  return list.elements();
}

bool has_valid_keys(const Node& map, const std::vector<std::string>& known, Diagnostics& errors) {
  const std::size_t before = errors.size();
  for (const Node& member : map.members()) {
    if (std::ranges::count(known, member.key) == 0) {
      errors.push_back({Code::kInvalidSettings, member.key_span,
                        sformat("unknown key `{}`", abbreviated(member.key)), suggestion(member.key, known)});
    } else if (member.is_null() || !member.tag.empty()) {
      errors.push_back({Code::kInvalidSettings, member.span, sformat("`{}` needs a plain value", member.key),
                        "give it one, or remove it"});
    }
  }
  return errors.size() == before;
}

std::string path_in(const Host& host, const Node& node) {
  if (node.string().empty()) node.refuse("this path is empty", "write it from this file's directory");
  const Os os = host.os();
  const std::string joined =
      path_from(os, directory_of(os, node.span.source->name()), host_path(os, node.text));
  // In a project file "-" is an ordinary name, and not standard output.
  return joined == "-" ? "./-" : joined;
}

}  // namespace dshc::driver
