#include "runtime/linux/job.hpp"

#include <cstring>

#include "grammar/support/text.hpp"

namespace dshc::runtime {
namespace {

/// Writes a value's fields as bytes, or reads them back. Each field() overload serves both directions, so
/// that the two cannot disagree.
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
    if (size > input_.size()) throw Failure("a message between dshc's processes was cut short");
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
  void field(Confinement& confinement) {
    (*this)(confinement.is_none, confinement.ruleset, confinement.filter, confinement.kept,
            confinement.broker, confinement.watches_connections, confinement.listening_filter);
  }
  void field(OpenedNetwork& network) {
    (*this)(network.proxy, network.unavailable, network.is_private, network.problem, network.trust_variables);
  }
  void field(FailedConnection& failure) { (*this)(failure.endpoint, failure.is_refused, failure.reason); }
  void field(std::pair<std::string, std::string>& entry) { (*this)(entry.first, entry.second); }
  void field(Environment& variables) {
    std::vector<std::pair<std::string, std::string>> entries(variables.begin(), variables.end());
    field(entries);
    variables.insert(entries.begin(), entries.end());
  }
  void field(layers::Broker& broker) {
    (*this)(broker.permissions, broker.writes, broker.reads, broker.runs, broker.private_tmp,
            broker.spare_directories, broker.ruleset, broker.watch);
  }
  void field(layers::Watch& watch) {
    (*this)(watch.unremarkable, watch.is_thorough, watch.lasting, watch.usual);
  }
  void field(Mounts& mounts) {
    (*this)(mounts.layer.trees, mounts.layer.written_through, mounts.layer.read_through, mounts.options);
  }
  void field(layers::Permissions& permissions) {
    (*this)(permissions.readable, permissions.writable, permissions.runnable, permissions.connectable,
            permissions.pinned_links, permissions.unwritable_in_any_case, permissions.tops);
  }
  /// Sets share their parts, so each part is written once, and afterwards only by its number, from 1.
  void field(Set& set) {
    Set::Kind kind = set.kind();
    field(kind);
    if (kind == Set::Kind::kEmpty) return;
    const std::size_t known = count(reading_ ? 0 : set_numbers_[&set.operands()]);
    if (known != 0) {
      set = sets_.at(known - 1);
      return;
    }
    if (kind == Set::Kind::kPattern) {
      pattern_field(set);
    } else {
      std::vector<Set> operands = reading_ ? std::vector<Set>() : set.operands();
      field(operands);
      if (reading_) set = Set::combined(kind, operands);
    }
    sets_.push_back(set);
    if (!reading_) set_numbers_[&set.operands()] = sets_.size();
  }
  void pattern_field(Set& set) {
    const Pattern blank("", {}, Reach::kExact);
    const Pattern& pattern = reading_ ? blank : set.pattern();
    std::string base = pattern.base();
    Segments tail = pattern.tail();
    Reach reach = pattern.reach();
    Folding folding = pattern.folding();
    (*this)(base, reach, folding);
    tail.resize(count(tail.size()), Segment::deep());
    for (Segment& segment : tail) field(segment);
    if (reading_) set = Set(Pattern(base, tail, reach, folding));
  }
  void field(Segment& segment) {
    bool is_literal = segment.is_literal();
    std::string text = segment.text();
    std::vector<Piece> pieces = segment.pieces();
    (*this)(is_literal, text, pieces);
    if (!reading_) return;
    segment = is_literal ? Segment::literal(text) : pieces.empty() ? Segment::deep() : Segment::glob(pieces);
  }
  void field(Piece& piece) { (*this)(piece.kind, piece.character, piece.negated, piece.ranges); }
  void field(landlock::Ruleset& ruleset) {
    std::vector<std::array<landlock::Mask, 2>> ports;
    for (const auto& [port, access] : ruleset.ports) ports.push_back({port, access});
    (*this)(ruleset.abi, ruleset.handled_files, ruleset.handled_net, ruleset.scoped, ruleset.paths, ports);
    for (const auto& [port, access] : ports) ruleset.ports[static_cast<unsigned>(port)] = access;
  }
  void field(Job& job) {
    (*this)(job.arguments, job.environment, job.directory, job.search_path, job.is_probe, job.signal_mask);
  }
  /// Writes `size` and returns it, or when reading returns the size that was written.
  std::size_t count(std::size_t size) {
    field(size);
    return size;
  }

  bool reading_ = false;
  std::string_view input_;
  std::string output_;
  /// The sets so far and, when writing, their numbers by an address that copies of a set have in common.
  std::vector<Set> sets_;
  std::unordered_map<const void*, std::size_t> set_numbers_;
};

}  // namespace

std::vector<std::string> assignments(const std::map<std::string, std::string>& environment) {
  std::vector<std::string> all;
  all.reserve(environment.size());
  for (const auto& [name, value] : environment) all.push_back(sformat("{}={}", name, value));
  return all;
}

template <typename Value>
std::string serialised(Value value) {
  Archive archive;
  archive(value);
  return archive.output();
}

template <typename Value>
Value deserialised(std::string_view bytes) {
  Value value{};
  Archive{bytes}(value);
  return value;
}

template std::string serialised(Confinement);
template std::string serialised(Job);
template std::string serialised(Mounts);
template Mounts deserialised(std::string_view);
template Confinement deserialised(std::string_view);
template Job deserialised(std::string_view);
template std::string serialised(OpenedNetwork);
template OpenedNetwork deserialised(std::string_view);
template std::string serialised(std::vector<FailedConnection>);
template std::vector<FailedConnection> deserialised(std::string_view);

}  // namespace dshc::runtime
