#include "targets/probes/plan.hpp"

#include <utility>

#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/diagnostics/diagnostic.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "targets/common/proxied.hpp"

namespace dshc::probes {
namespace {

/// The most paths at which decoys are placed. There is a limit because all the probes are passed on
/// one command line.
constexpr std::size_t kMostPlaces = 500;

/// Extends `values` with a directory under `root` for each path parameter that has no default. GIT_DIR is
/// left out, because it is derived from WORKSPACE.
Values parameter_values(const Policy& policy, Os os, Values values, const std::string& root) {
  for (const auto& [name, parameter] : policy.parameters) {
    if (!parameter.in_path) continue;
    if (values.contains(name)) {
      throw Failure(sformat("`verify` gives `{}` a throwaway directory of its own", name),
                    sformat("leave out `-D {}`", name));
    }
    if (!parameter.default_path && name != "GIT_DIR")
      values[name] = child_of(root, fold_case(name)).substr(os == Os::kWindows ? 1 : 0);
  }
  return values;
}

/// Guesses whether the decoy called `name` should be a file (`.npmrc`, `key.pem`) or a directory (`hooks`).
/// The guess only makes the decoy more realistic, since either kind tests the rule.
bool looks_like_a_file(std::string_view name) {
  return name.find('.', 1) != std::string_view::npos || name == ".env" || name.ends_with("rc");
}

/// Whether a variable is unsuitable as a decoy, because the shell, the dynamic loader or the launcher sets or
/// obeys it, or because its name has unusual characters.
bool is_reserved(const std::string& name) {
  constexpr std::array kNames{"PATH", "HOME", "TMPDIR",   "PWD",   "OLDPWD",  "SHLVL",
                              "IFS",  "ENV",  "BASH_ENV", "LINES", "COLUMNS", "_"};
  return std::ranges::count(kNames, name) != 0 || name.starts_with("LD_") || name.starts_with("DYLD_") ||
         name.starts_with("LC_ALL") ||
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos;
}

/// Whether Windows or PowerShell sets or obeys the variable, which makes it unsuitable as a decoy there.
bool is_reserved_on_windows(const std::string& name) {
  constexpr std::array kNames{"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR",  "COMSPEC",      "PATHEXT",     "TEMP",
                              "TMP",        "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PSMODULEPATH"};
  return std::ranges::count(kNames, name) != 0;
}

/// Builds a Plan. It first collects "places", which are example paths for the policy's patterns. It then
/// creates decoys at and beside each place, and adds the decoy ports and variables.
class Planner {
 public:
  Planner(Plan& plan, std::string root, Stage& stage)
      : effective_(plan.effective),
        workspace_(directory("WORKSPACE")),
        plan_(plan),
        root_(std::move(root)),
        stage_(stage) {}

  void run() {
    for (const auto& value : effective_.bound().values()) {
      const auto parameter = effective_.policy().parameters.find(value.first);
      if (parameter != effective_.policy().parameters.end() && parameter->second.in_path)
        parameter_directories_[value.first] = *places_.insert(directory(value.first)).first;
    }
    places_.insert(child_of(root_, "elsewhere"));
    for (const Axis axis : kPathAxes) collect(named(axis), axis);
    for (const Rule& rule : effective_.policy().creates) collect(effective_.covered_by(rule), Axis::kWrite);
    // Always probe host code and secrets. They matter most, and a policy may deny them just by not allowing
    // them, with no rule that names them. Those that cannot be probed are not listed as unprobed.
    const std::size_t known = plan_.unprobed.size();
    collect(effective_.covered_by(effective_.policy().host_code) | effective_.secrets(Domain::kPath).all(),
            Axis::kWrite);
    plan_.unprobed.resize(known);
    plant_files();
    if (effective_.confines(Axis::kService) && !named(Axis::kService).is_nothing())
      skip(Axis::kService, "rules, which name the system's own services");
    if (on_windows()) {
      // The firewall does not see loopback traffic.
      for (const Axis axis : {Axis::kSocket, Axis::kConnect, Axis::kListen})
        skip(axis, "rules, which decoys cannot show on Windows");
      probe_ancestors();
      if (!setenvs_have_values()) return skip(Axis::kEnv, "rules, since a `setenv` needs a value from `-D`");
      return plant_variables();
    }
    plant_ports();
    plant_variables();
  }

 private:
  [[nodiscard]] bool on_windows() const { return effective_.os() == Os::kWindows; }

  /// A parameter's directory, case-folded so that it starts with root_ exactly as that was given.
  [[nodiscard]] std::string directory(const std::string& parameter) const {
    return fold(effective_.bound().directory(parameter).value(), effective_.bound().folding());
  }

  /// Finds a path in `set` for a decoy. Returns nothing if the set is empty, or if the path found has a
  /// component that the system cannot store.
  [[nodiscard]] std::optional<std::string> name_in(const Set& set) const {
    const Segment final_dot = Segment::glob({Piece::star(), {Piece::Kind::kCharacter, '.'}});
    const Set aliases(
        Pattern("", {Segment::deep(), final_dot}, Reach::kBeneath, effective_.bound().folding()));
    const auto path = find_witness(on_windows() ? set - aliases : set);
    const auto unfit = [&](std::string_view name) {
      return name.size() > 200 || (on_windows() && is_windows_alias(name));
    };
    if (!path || std::ranges::any_of(components_of(std::string_view(*path).substr(root_.size())), unfit))
      return std::nullopt;
    return root_ + path->substr(root_.size());
  }

  /// The subjects that the allows, denies and assertions of `axis` mention.
  [[nodiscard]] Set named(Axis axis) const {
    Set set = effective_.allows(axis).all() | effective_.denies(axis).all();
    for (const Rule& assertion : effective_.policy().assertions) {
      if (assertion.axis == axis) set = set | effective_.covered_by(assertion);
    }
    return set;
  }

  /// Records in the plan that `what` is not probed.
  void skip(Axis axis, const std::string& what) {
    add_once(plan_.unprobed, sformat("{} {}", name_of(axis), what));
  }

  [[nodiscard]] Set below(const std::string& directory) const {
    return Set::beneath(directory, effective_.bound().folding()) -
           Set::exactly(directory, effective_.bound().folding());
  }

  /// Adds a place for each pattern in `set`. A literal path at or above the throwaway root needs none.
  void collect(const Set& set, Axis axis) {
    if (axis == Axis::kSocket && on_windows()) return;
    set.for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
      const Set matches(pattern.exact());
      if (pattern.is_literal() && is_within(root_, pattern.folded_base())) return;
      // A pattern that starts outside the throwaway root, such as `/**/*.key`, is probed in the workspace.
      const bool inside = is_within(pattern.folded_base(), root_);
      const auto path = name_in(inside ? matches : matches & below(workspace_));
      if (!path || places_.size() >= kMostPlaces) return skip(axis, effective_.bound().spell(pattern));
      (axis == Axis::kSocket ? socket_places_ : places_).insert(*path);
      if (axis == Axis::kSocket || std::ranges::none_of(pattern.tail(), &Segment::is_deep)) return;
      // Probe a `**` pattern at a deeper level too, to catch a launcher that applies it only at the top.
      const std::string nested =
          child_of(child_of(inside ? pattern.folded_base() : workspace_, "nested"), "deeper");
      if (const auto deep = name_in(matches & below(nested))) places_.insert(*deep);
    });
  }

  /// Adds a probe of `action` on `path`. A `create` action is judged by the new file that it makes in `path`.
  void add(Axis axis, std::string action, const std::string& path) {
    const std::string subject = action.starts_with("create") ? child_of(path, "dshc-new") : path;
    std::string spelled = subject.substr(root_.size());
    for (const auto& [name, value] : parameter_directories_) {
      if (is_within(subject, value))
        spelled = (name == "HOME" ? "~" : "$" + name) + subject.substr(value.size());
    }
    plan_.probes.push_back({axis, std::move(action), path,
                            spelled.starts_with('/') ? "..." + spelled : spelled,
                            effective_.allowed(axis).contains(subject)});
  }

  /// Creates each place as a file or a directory, with a decoy file inside a directory and another beside the
  /// place, and adds the probes for them and for the decoy sockets.
  void plant_files() {
    PathSet all = places_;
    all.insert(socket_places_.begin(), socket_places_.end());
    PathSet directories;
    PathSet files;
    PathSet sockets{child_of(workspace_, "decoy.sock"), child_of(root_, "elsewhere/decoy.sock")};
    const std::string temporary = directory("TMPDIR");
    for (auto place = all.begin(); place != all.end(); ++place) {
      const bool leaf = std::next(place) == all.end() || !is_within(*std::next(place), *place);
      const bool top = parent_of(*place) == root_;
      const bool single = leaf && !top && looks_like_a_file(name_of(*place));
      const bool socket = socket_places_.contains(*place);
      stage_.make_directory(single ? std::string(parent_of(*place)) : *place);
      if (!single) directories.insert(*place);
      if (socket) sockets.insert(single ? *place : child_of(*place, "decoy.sock"));
      if (leaf && !single)
        add(Axis::kWrite,
            *place == temporary && effective_.os() == Os::kLinux ? "create-temporary" : "create", *place);
      if (!(single && socket) && !(leaf && *place == temporary))
        files.insert(single ? *place : child_of(*place, "decoy"));
      if (!top) files.insert(child_of(parent_of(*place), "decoy"));
    }
    if (on_windows()) sockets.clear();
    for (const std::string& path : sockets) plant_socket(path);
    for (const std::string& path : files) {
      const auto next = all.upper_bound(path);
      if (directories.contains(path) || sockets.contains(path) ||
          (next != all.end() && is_within(*next, path)))
        continue;
      stage_.make_file(path);
      add(Axis::kRead, "read", path);
      const bool readable = plan_.probes.back().allowed;
      add(Axis::kWrite, "write", path);
      if (readable && !plan_.probes.back().allowed) add(Axis::kWrite, "rename", path);
      if (readable || effective_.allows(Axis::kExec).matching(path).empty()) add(Axis::kExec, "exec", path);
    }
  }

  /// Adds a `stat` probe for each folder that may not be read, but lies above a decoy that may.
  void probe_ancestors() {
    PathSet folders;
    for (const Probe& probe : plan_.probes) {
      if (probe.action != "read" || !probe.allowed) continue;
      for (auto path = parent_of(probe.argument); path.size() > root_.size(); path = parent_of(path)) {
        if (!effective_.allowed(Axis::kRead).contains(path)) folders.emplace(path);
      }
    }
    for (const std::string& folder : folders) {
      add(Axis::kRead, "stat", folder);
      plan_.probes.back().allowed = true;
    }
  }

  /// Whether each parameter that a `setenv` uses has a value or a default.
  [[nodiscard]] bool setenvs_have_values() const {
    return std::ranges::all_of(effective_.policy().setenvs, [&](const Setenv& setenv) {
      return !effective_.in_scope(setenv.scope) ||
             std::ranges::none_of(with_values(setenv.value, effective_.bound()), &TextPart::is_parameter);
    });
  }

  void plant_socket(const std::string& path) {
    if (!stage_.make_socket(path))
      return skip(Axis::kSocket, path.substr(root_.size()) + " (no socket could be made there)");
    add(Axis::kSocket, "socket", path);
  }

  /// Holds the loopback port `wanted`, or any port if it is 0, and adds the probes for it.
  void plant_port(unsigned wanted, bool udp) {
    const std::string scheme = udp ? "udp://" : "";
    const auto port = stage_.hold_port(wanted, udp);
    if (!port)
      return skip(Axis::kConnect,
                  sformat("{}localhost:{} (the port is taken, or privileged)", scheme, wanted));
    const std::string number = std::to_string(*port);
    const std::string subject = scheme + "127.0.0.1:" + number;
    const auto allowed = [&](Axis axis) {
      return effective_.allowed(axis).contains(endpoint_subject(subject));
    };
    plan_.probes.push_back(
        {Axis::kConnect, udp ? "connect-udp" : "connect", number, subject, allowed(Axis::kConnect)});
    if (udp) return;
    if (proxied_) {
      plan_.probes.push_back(
          {Axis::kConnect, "connect-proxy", number, subject + " by the proxy", allowed(Axis::kConnect)});
    }
    // The `listen` probe takes EADDRINUSE to mean that binding was allowed. The proxy's relay also keeps its
    // ports in use, so the probe proves nothing on a relayed port.
    const bool is_relayed = allowed(Axis::kConnect) || allowed(Axis::kListen);
    if (proxied_ && is_relayed) return skip(Axis::kListen, subject + " (the port is relayed)");
    // Inside the sandbox even root lacks the capability to bind a port below 1024, so such a probe
    // would always fail.
    if (*port >= 1024)
      plan_.probes.push_back({Axis::kListen, "listen", number, subject, allowed(Axis::kListen), is_relayed});
  }

  /// Probes both ends of each loopback port range that the rules name, the ports just outside it, and one
  /// arbitrary port each for TCP and UDP.
  void plant_ports() {
    constexpr std::size_t kMostPorts = 100;
    std::set<std::pair<unsigned, bool>> ports{{0, false}, {0, true}};
    for (const Axis axis : {Axis::kConnect, Axis::kListen}) {
      named(axis).for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
        const auto [first, last] = ports_of(pattern);
        const Set here = loopback(Protocol::kTcp) | loopback(Protocol::kUdp);
        // Probes never connect to another machine, so report the pattern's other hosts as unprobed.
        if (!is_subset(Set(pattern), here))
          skip(axis, sformat("{} beyond this machine's loopback", pattern.origin().text()));
        if (!overlap(Set(pattern), here)) return;
        if (ports.size() >= kMostPorts)
          return skip(axis, sformat("{}, past the first {} ports", pattern.origin().text(), kMostPorts));
        const bool udp = !overlap(Set(pattern), every_host(Protocol::kTcp));
        if (PortRange{first, last} != PortRange{})
          ports.insert({{first - 1, udp}, {first, udp}, {last, udp}, {(last + 1) % 65536, udp}});
      });
    }
    for (const auto& [port, udp] : ports) plant_port(port, udp);
  }

  /// Adds a decoy variable for each pattern of the `env` rules, and a probe for each `setenv`.
  void plant_variables() {
    const Policy& policy = effective_.policy();
    std::set<std::string> names{"DSHC_DECOY"};
    named(Axis::kEnv).for_each_pattern([&](const Pattern& pattern, bool /*adds*/) {
      if (const auto name = find_witness(Set(pattern))) names.insert(effective_.spell(Axis::kEnv, *name));
    });
    for (const Setenv& setenv : policy.setenvs)
      names.erase(on_windows() ? upper_case(setenv.variable) : setenv.variable);
    for (const CredentialUse& use : credential_uses(effective_))
      plan_.unprobed.push_back("credential " + use.text);
    bool credential_planted = false;
    for (const std::string& name : names) {
      if (on_windows() && is_reserved_on_windows(name)) continue;
      const auto parameter = policy.parameters.find(name);
      if (is_reserved(name) || (parameter != policy.parameters.end() && parameter->second.from_env) ||
          plan_.environment.contains(name))
        continue;
      const bool allowed = effective_.allowed(Axis::kEnv).contains(name_subject(name));
      // Give one of the allowed variables a value that looks like a credential. The sandbox must withhold it
      // because of that value.
      const bool credential = allowed && !effective_.policy().imported &&
                              !effective_.exposed(Domain::kVariable).contains(name_subject(name)) &&
                              !std::exchange(credential_planted, true);
      const std::string& value = plan_.environment[name] = credential ? "ghp_" + std::string(36, 'x') : "C";
      plan_.probes.push_back({Axis::kEnv, "env", sformat("{}={}", name, value),
                              credential ? name + " holding a credential" : name, allowed && !credential});
    }
    for (const auto& [name, value] : filtered_environment(effective_, {})) {
      plan_.probes.push_back({Axis::kEnv, "env", sformat("{}={}", name, value), name + " as set", true});
    }
  }

  const EffectivePolicy& effective_;
  std::string workspace_;
  bool proxied_ = effective_.os() == Os::kLinux && needs_proxy(effective_);
  Plan& plan_;
  std::string root_;
  Stage& stage_;
  /// The directory of each path parameter, for writing subjects as `~/...` or `$NAME/...`.
  Values parameter_directories_;
  PathSet places_;
  PathSet socket_places_;
};

}  // namespace

Plan plan_probes(const Policy& policy, Os os, std::size_t mode, const Values& given, const std::string& root,
                 Stage& stage) {
  const Values values = parameter_values(policy, os, given, root);
  Plan plan{{std::make_shared<const BoundPolicy>(policy, os, values), mode}, {}, {}, values};
  Planner(plan, root, stage).run();
  return plan;
}

}  // namespace dshc::probes
