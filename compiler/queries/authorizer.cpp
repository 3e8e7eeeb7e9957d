#include "compiler/queries/authorizer.hpp"

#include "compiler/files/machine.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"

namespace dshc {
namespace {

/// `values`, with each absolute path replaced by the real path that it leads to.
Values with_real_paths(const Policy& policy, Values values, const Host& host) {
  for (const Policy* each : policy.with_ceilings()) {
    for (const auto& [name, parameter] : each->parameters) {
      const auto value = values.find(name);
      if (parameter.in_path && value != values.end() && has_root(host.os(), value->second))
        value->second = eventual_path(host, host_path(host.os(), value->second));
    }
  }
  return values;
}

}  // namespace

Authorizer::Authorizer(const Policy& policy, Os os, const Values& given, std::size_t mode,
                       const FileSystem* files, std::string directory)
    : directory_(std::move(directory)) {
  if (files != nullptr) files_ = files->fresh();
  // On Linux a view follows the rules through links. Elsewhere only the parameters are resolved, since a
  // subject's real path would miss a deny beneath another name for the workspace or the home directory.
  const bool has_view = files != nullptr && os == Os::kLinux;
  const Values values = files != nullptr && !has_view ? with_real_paths(policy, given, files->host()) : given;
  const auto add = [&](const EffectivePolicy& effective, const Ceiling* ceiling,
                       const std::shared_ptr<const BoundPolicy>& bound) {
    const bool on_files = files != nullptr && !effective.mode().unconfined;
    if (on_files) require_values(effective);
    layers_.push_back(
        {on_files && has_view ? view_of(effective, *files).effective : effective, ceiling, bound});
  };
  for (const auto& bound : bind_policy(policy, only(os), values)) {
    const EffectivePolicy effective(bound, mode);
    add(effective, nullptr, bound);
    for (const Ceiling& ceiling : policy.ceilings) add(effective.limit_of(ceiling), &ceiling, bound);
  }
  credentials_ = credential_uses(layers_.front().effective);
}

std::string Authorizer::absolute(const BoundPolicy& bound, std::string_view subject) const {
  const bool windows = bound.os() == Os::kWindows;
  if (windows ? starts_with_drive(subject) : subject.starts_with('/')) return std::string(subject);
  if (subject.starts_with('/') || starts_with_drive(subject) || (windows && subject.starts_with('\\'))) {
    throw BadItem{sformat("`{}` is not a path on {}", abbreviated(subject), name_of(bound.os())),
                  windows ? "start it with a drive, such as `C:/`" : "pass `--os windows`"};
  }
  const auto ends_root = [&](std::size_t at) {
    return at == subject.size() || subject[at] == '/' || (windows && subject[at] == '\\');
  };
  std::optional<std::string> root = directory_.empty() ? bound.directory("WORKSPACE") : directory_;
  if (subject.starts_with('~') && ends_root(1)) {
    root = bound.directory("HOME");
    subject.remove_prefix(1);
  } else if (subject.starts_with('$')) {
    const ParameterUse use = parse_parameter_use(subject);
    root = bound.policy().parameters.contains(use.name) && ends_root(use.length) ? bound.directory(use.name)
                                                                                 : std::nullopt;
    if (!root) {
      throw BadItem{sformat("`{}` does not start with a parameter of this policy", abbreviated(subject)),
                    "write `./` before a name that starts with `$`"};
    }
    subject.remove_prefix(use.length);
  }
  return sformat("{}/{}", std::string_view(root.value()).substr(windows ? 1 : 0), subject);
}

Answer Authorizer::ask_about_file(const PolicyLayer& layer, Axis axis, std::string_view subject) const {
  const EffectivePolicy& effective = layer.effective;
  const Os os = effective.os();
  const std::string spelled = absolute(*layer.bound, subject);
  const std::string textual = canonical_path(spelled, os).value();
  if (os == Os::kWindows &&
      std::ranges::any_of(components_of(std::string_view(textual).substr(3)), is_windows_alias)) {
    throw BadItem{
        sformat("on Windows `{}` may name a device, a stream or another file", abbreviated(subject)),
        "give the file's own name"};
  }
  if (!files_) return {decide(effective, axis, textual)};

  // Windows removes `..` from the text of a path before it follows any link.
  const auto real = files_->resolve(os == Os::kWindows ? textual : spelled);
  if (!real) throw BadItem{sformat("`{}` is a loop of links", abbreviated(subject)), "mend the links"};
  // Check the denies against the path as it is spelled at each link, as well as against the real path. A deny
  // must hold even for a link that was created after the view was built.
  std::vector<std::string> spellings = real->spellings;
  // A short name or a substituted drive is no link, but also gives a file a second name.
  if (os == Os::kWindows) spellings.push_back(textual);
  for (const std::string& each : spellings) {
    const std::string spelling = canonical_path(files_->spelled(each), os).value();
    if (effective.confines(axis) && effective.denying(axis, spelling) != nullptr)
      return {decide(effective, axis, spelling)};
  }
  std::string resolved = files_->spelled(real->path);
  // A file on Windows may also have a short name, such as SSH~1.
  if (os == Os::kWindows) resolved = eventual_path(files_->host(), resolved);
  const auto path = canonical_path(resolved, os);
  if (!path)
    throw BadItem{sformat("`{}` is on a network share", abbreviated(subject)),
                  "a policy can name only drives"};
  Answer answer{decide(effective, axis, *path)};
  if (!real->links.empty()) answer.resolved = resolved;
  return answer;
}

Answer Authorizer::ask(Axis axis, std::string_view subject) const {
  if (subject.empty() || subject.find('\0') != std::string_view::npos) {
    throw BadItem{"the subject is empty, or holds a NUL byte", "name a path, an endpoint or a name"};
  }
  if (files_) files_->clear_cache();
  const Domain domain = domain_of(axis);
  const std::string name = domain == Domain::kPath       ? ""
                           : domain == Domain::kEndpoint ? endpoint_subject(subject)
                                                         : name_subject(subject);
  std::optional<Answer> first;
  for (const PolicyLayer& layer : layers_) {
    Answer answer = domain == Domain::kPath ? ask_about_file(layer, axis, subject)
                                            : Answer{decide(layer.effective, axis, name)};
    answer.effective = &layer.effective;
    answer.ceiling = layer.ceiling;
    answer.depends_on_layout = layer.bound != layers_.front().bound;
    std::ranges::copy_if(credentials_, std::back_inserter(answer.credentials), [&](const CredentialUse& use) {
      return axis == Axis::kEnv
                 ? use.credential->variable == subject
                 : axis == Axis::kConnect && answer.decision.allowed && use.origin.is_at(subject);
    });
    if (!answer.decision.allowed) return answer;
    if (!first) first = std::move(answer);
  }
  return std::move(first).value();
}

}  // namespace dshc
