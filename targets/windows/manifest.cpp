// Writes the Windows manifest as JSON. docs/schemas/windows-acl.json describes the format.
#include "compiler/sets/solver.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "targets/common/network.hpp"
#include "targets/windows/windows.hpp"

namespace dshc::windows {
namespace {

/// Lets the account read a folder's attributes, but not list it. Node.js does that to every folder above a
/// file that it loads.
constexpr Ace kAllowAttributes{true, "", 0x00100080};

/// Adds `aces` to the object `json` in both of their notations.
Json with_aces(Json json, const std::vector<Ace>& aces) {
  std::vector<Json> listed;
  std::string sddl = "D:";
  for (const Ace& ace : aces) {
    const std::string mask = sformat("0x{:08x}", ace.mask);
    listed.push_back(
        Json::object({{"type", ace.allows ? "allow" : "deny"}, {"flags", ace.flags}, {"mask", mask}}));
    sddl += sformat("({};{};{};;;{{sid}})", ace.allows ? "A" : "D", ace.flags, mask);
  }
  return json.set("aces", std::move(listed)).set("sddl", sddl);
}

/// Converts the parts of a manifest to JSON, and collects the roots (drives and parameters) that
/// they refer to.
class Writer {
 public:
  Writer(const EffectivePolicy& effective, bool is_for_script)
      : effective_(effective), bound_(effective.bound()), is_for_script_(is_for_script) {
    for (const Rule& rule : effective.policy().creates) created_ = created_ | effective.covered_by(rule);
  }

  Json entry(const Entry& entry) {
    std::vector<std::string> rules;
    for (const Rule* rule : entry.rules) add_once(rules, place_of(rule->span));
    const std::string& base = entry.pattern.base();
    const bool literal = entry.pattern.is_literal();
    const bool created =
        literal && std::ranges::count(created_.members(), Set::beneath(base, bound_.folding())) != 0;
    const bool parameter =
        literal && !bound_.split(base).parameter.empty() && bound_.split(base).rest.empty();
    const bool protects = std::ranges::any_of(entry.aces, &Ace::protects);
    Json json = location(entry.pattern);
    json.set("kind", created || parameter || entry.pin_only ? "dir" : "any")
        .set("missing", created                                 ? "create"
                        : parameter && entry.aces.back().allows ? "fail"
                                                                : "skip")
        .set("scan", protects);
    if (entry.rights) {
      std::vector<std::string> rights;
      for (const Axis axis : *entry.rights) rights.push_back(name_of(axis));
      json.set("rights", rights);
    }
    if (entry.condition) json.set(entry.aces.front().allows ? "if" : "unless", name_of(*entry.condition));
    return with_aces(std::move(json), entry.aces).set("rules", rules);
  }

  /// Writes `set` as an expression of `any`, `all` and `not` over locations. The program that applies the
  /// manifest evaluates it to decide an entry's `if` or `unless` condition.
  Json expression(const Set& set) {
    if (set.kind() == Set::Kind::kPattern) return location(set.pattern());
    std::vector<Json> operands;
    const bool binary = set.kind() != Set::Kind::kUnion && !set.is_nothing();
    for (const Set& operand : binary ? set.operands() : set.grouped_members())
      operands.push_back(expression(operand));
    if (set.kind() == Set::Kind::kDifference) operands[1] = Json::object({{"not", std::move(operands[1])}});
    return Json::object({{binary ? "all" : "any", std::move(operands)}});
  }

  /// The default location of each `from env` parameter that was given no value. The entries assume these
  /// locations, so the launcher must refuse to run if the variable says otherwise.
  Json defaults() {
    Json json = Json::object();
    for (const auto& [name, parameter] : effective_.policy().parameters) {
      if (!parameter.from_env || !parameter.default_path || bound_.values().contains(name) ||
          !bound_.directory(name))
        continue;
      json.set(name, location(Pattern(*bound_.directory(name), {}, Reach::kExact, bound_.folding())));
    }
    return json;
  }

  /// Whether `parameter` is among the roots that have been referred to so far.
  [[nodiscard]] bool binds(const std::string& parameter) const { return roots_.contains(parameter); }

  /// The set `host-code` as an expression. A place under a parameter that nothing has referred to so far is
  /// left out, so that the launcher need not bind a parameter that the policy's rules do not use.
  Json host_code() {
    std::vector<Set> places;
    for (const Term& term : effective_.terms_of(effective_.policy().host_code)) {
      const std::string parameter = bound_.split(term.head.pattern().base()).parameter;
      if (parameter.empty() || binds(parameter)) places.push_back(term.head);
    }
    return expression(Set::of(places));
  }

  /// The roots that have been referred to so far. Call this after everything else that writes a location.
  [[nodiscard]] Json roots() const {
    Json json = Json::object();
    for (const std::string& root : roots_) {
      json.set(root, Json::object({{"bind", root.ends_with(':') ? "drive" : "launch"}}));
    }
    return json;
  }

  /// The ports to leave open in the account's firewall rules for `axis`.
  [[nodiscard]] Json ports(Axis axis) const {
    std::vector<Json> rules;
    if (allows_all_traffic(effective_, axis))
      return std::vector{Json::object({{"protocol", "any"}, {"ports", "*"}})};
    for (const OpenPorts& run : open_ports(effective_, axis)) {
      const auto [first, last] = run.ports;
      rules.push_back(Json::object({{"protocol", run.protocol == Protocol::kTcp ? "tcp" : "udp"},
                                    {"ports", run.is_every_port() ? "*"
                                              : first == last     ? std::to_string(first)
                                                                  : sformat("{}-{}", first, last)}}));
    }
    if (is_subset(every_host(Protocol::kOther), effective_.allowed(axis)))
      rules.push_back(Json::object({{"protocol", "other"}, {"ports", "*"}}));
    return rules;
  }

 private:
  /// A rule's file and line. The directories of a user's file are left out, so that the manifest does not
  /// depend on where the policy was compiled. A script leaves out the line too, or adding one line to a
  /// policy would change the entries of every rule below it.
  [[nodiscard]] std::string place_of(const Span& span) const {
    const std::string place = is_for_script_ ? span.source->name() : span.place();
    return span.standard() ? place : std::string(name_of(place));
  }

  /// Writes a pattern as a root and the components beneath it. The root is a parameter, a drive, or `*`
  /// for every drive.
  Json location(const Pattern& pattern) {
    const std::string parameter = bound_.split(pattern.base()).parameter;
    Segments segments = bound_.segments_of(pattern);
    std::string root = parameter;
    if (root.empty()) {
      root = segments.front().is_literal() ? segments.front().text() : "*";
      segments.erase(segments.begin());
    }
    if (root != "*") roots_.insert(root);
    const bool glob = !std::ranges::all_of(segments, &Segment::is_literal);
    std::vector<std::string> path;
    for (const Segment& segment : segments) path.push_back(glob ? segment.spelling() : segment.text());
    Json json = Json::object({{"root", root}, {"path", path}});
    return glob ? json.set("glob", true) : json;
  }

  const EffectivePolicy& effective_;
  const BoundPolicy& bound_;
  bool is_for_script_;
  Set created_;
  std::set<std::string> roots_;
};

}  // namespace

std::string write_manifest(const Request& request, const std::vector<Entry>& entries, const Gaps& gaps) {
  const EffectivePolicy& effective = request.effective;
  Writer writer(effective, request.format == "ps1");
  std::vector<Json> written;
  written.reserve(entries.size());
  for (const Entry& entry : entries) written.push_back(writer.entry(entry));
  Json conditions = Json::object();
  for (const Axis axis : kFileAxes) {
    conditions.set(name_of(axis), writer.expression(effective.allowed(axis)));
  }
  const Json defaults = writer.defaults();
  const Json host_code = writer.host_code();
  const Variables variables = describe_variables(request, writer.binds("WORKSPACE"));
  std::vector<std::string> codes;
  for (const Gap& gap : gaps.merged()) {
    if (codes.empty() || codes.back() != name_of(gap.code)) codes.emplace_back(name_of(gap.code));
  }
  const Json network = Json::object({{"default", "deny"},
                                     {"enforcedBy", "launcher"},
                                     {"connect", writer.ports(Axis::kConnect)},
                                     {"listen", writer.ports(Axis::kListen)}});
  // Escape all non-ASCII characters, because Windows PowerShell reads a file without a byte-order mark in the
  // local code page.
  return Json::object({{"format", "dshc.windows-acl/1"},
                       {"model", "account"},
                       {"principal", Json::object({{"account", "dshc-sandbox"}})},
                       {"mode", effective.mode().name},
                       {"roots", writer.roots()},
                       {"defaults", defaults},
                       {"entries", std::move(written)},
                       {"ancestors", with_aces(Json::object(), {kAllowAttributes})},
                       {"conditions", std::move(conditions)},
                       {"hostCode", host_code},
                       {"network", network},
                       {"environment", variables.environment},
                       {"parameters", variables.parameters},
                       {"gaps", codes}})
      .document(true);
}

}  // namespace dshc::windows
