#include "runtime/linux/job.hpp"

#include <cstring>

#include "grammar/support/text.hpp"

namespace dshc::runtime {
namespace {

/// Writes a job's fields as bytes, or reads them back. Each field() overload serves both directions, so that
/// the two cannot disagree.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view input) : reading_(true), input_(input) {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (field(fields), ...);
  }
  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  void bytes(void* data, std::size_t size) {
    if (!reading_) {
      output_.append(static_cast<const char*>(data), size);
      return;
    }
    if (size > input_.size()) throw Failure("the description of the command was cut short");
    std::memcpy(data, input_.data(), size);
    input_.remove_prefix(size);
  }

  template <typename Plain>
  void field(Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    bytes(&value, sizeof value);
  }
  void field(std::string& text) {
    text.resize(count(text.size()));
    bytes(text.data(), text.size());
  }
  template <typename Element>
  void field(std::vector<Element>& elements) {
    elements.resize(count(elements.size()));
    for (Element& element : elements) field(element);
  }
  template <typename Value>
  void field(std::optional<Value>& value) {
    if (count(value ? 1 : 0) != 0) field(value ? *value : value.emplace());
  }
  void field(landlock::PathRule& rule) { (*this)(rule.path, rule.access, rule.directory); }
  void field(Confinement& confinement) { (*this)(confinement.ruleset, confinement.filter); }
  void field(landlock::Ruleset& ruleset) {
    std::vector<std::array<landlock::Mask, 2>> ports;
    for (const auto& [port, access] : ruleset.ports) ports.push_back({port, access});
    (*this)(ruleset.abi, ruleset.handled_files, ruleset.handled_net, ruleset.scoped, ruleset.paths, ports);
    for (const auto& [port, access] : ports) ruleset.ports[static_cast<unsigned>(port)] = access;
  }
  void field(Job& job) {
    (*this)(job.arguments, job.environment, job.directory, job.search_path, job.is_probe, job.unconfined,
            job.confinement, job.signal_mask);
  }
  /// Writes `size` and returns it, or when reading returns the size that was written.
  std::size_t count(std::size_t size) {
    field(size);
    return size;
  }

  bool reading_ = false;
  std::string_view input_;
  std::string output_;
};

}  // namespace

std::vector<std::string> assignments(const std::map<std::string, std::string>& environment) {
  std::vector<std::string> all;
  all.reserve(environment.size());
  for (const auto& [name, value] : environment) all.push_back(sformat("{}={}", name, value));
  return all;
}

std::string serialised(Job job) {
  Archive archive;
  archive(job);
  return archive.output();
}

Job deserialised(std::string_view bytes) {
  Job job{};
  Archive{bytes}(job);
  return job;
}

}  // namespace dshc::runtime
