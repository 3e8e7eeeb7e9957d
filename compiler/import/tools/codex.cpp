// Translates the sandbox settings in Codex's config.toml. The behaviour was checked against Codex 0.177.3.

#include "compiler/import/tools/codex.hpp"
#include "compiler/import/paths.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/items/glob.hpp"
#include "compiler/sets/budget.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

/// Collects the settings from `sandbox_mode` or from a permission profile, and then writes them as rules.
class CodexReader {
 public:
  CodexReader(Draft& draft, const Node& top) : draft_(draft), top_(top) {}

  /// `choice` is the value of `sandbox_mode`, or the name of a profile, or null.
  void write_sandbox(const Node& choice) {
    // Settings for the proxy are the defaults of every profile's.
    const Node& proxy = top_["features"]["network_proxy"];
    if (proxy.kind == Node::Kind::kMap) read_network(proxy);
    network_.erase("enabled");
    if (choice.is_null() || choice.key == "sandbox_mode") {
      read_sandbox_mode(choice);
    } else {
      read_profile(choice, 0);
    }
    if (!unconfined_) {
      write_files();
      write_network();
    }
  }

  void write_environment() { write_environment(top_["shell_environment_policy"]); }

 private:
  /// Gives `path` the access "read", "write" or "deny", replacing any earlier access for the same path.
  void set_access(const Entry& path, const std::string& access) {
    for (auto& [name, entries] : files_) {
      spend(3 * entries.size());
      std::erase_if(entries, [&](const Entry& earlier) { return earlier.text == path.text; });
    }
    files_[access].push_back(path);
  }

  /// Applies the built-in permission profile `name`, such as ":workspace". Returns false if there is no
  /// built-in profile of that name.
  bool built_in(const std::string& name, const Span& span) {
    if (name == ":danger-full-access") {
      unconfined_ = true;
      allow_everything(draft_, span, "commands run without a sandbox",
                       "choose `workspace-write` or a profile");
    }
    if (name == ":read-only" || name == ":workspace") set_access({"any", span}, "read");
    if (name == ":workspace") {
      for (const Entry& root : roots_)
        set_access({root.text, root.span.source != nullptr ? root.span : span}, "write");
      for (const char* temporary : {"$TMPDIR", "/tmp"}) set_access({temporary, span}, "write");
    }
    return name == ":read-only" || name == ":workspace" || unconfined_;
  }

  /// Reads the older form of the settings: `sandbox_mode` and the `sandbox_workspace_write` table.
  void read_sandbox_mode(const Node& mode) {
    const std::string name = mode.choice({"workspace-write", "read-only", "danger-full-access"});
    if (mode.is_null())
      draft_.omit({},
                  "the choice of a mode by the project's trust; the wider one, `workspace-write`, is taken");
    const Node& options = top_["sandbox_workspace_write"];
    draft_.check_keys(options, "writable_roots network_access exclude_tmpdir_env_var exclude_slash_tmp");
    if (name != "workspace-write") {
      built_in(":" + name, mode.span);
      return;
    }
    for (const Node& root : options["writable_roots"].elements())
      roots_.push_back(literal_path(root.string(), root.span));
    built_in(":workspace", mode.span);
    std::erase_if(files_["write"], [&](const Entry& entry) {
      return entry.span == mode.span &&
             ((entry.text == "$TMPDIR" && options["exclude_tmpdir_env_var"].flag(false)) ||
              (entry.text == "/tmp" && options["exclude_slash_tmp"].flag(false)));
    });
    if (const Node* access = options.find("network_access")) network_["enabled"] = access;
  }

  /// Converts a path in which Codex expands only `~`. A relative path starts at the file's `.codex`.
  Entry literal_path(const std::string& path, const Span& span) {
    if (path.starts_with('$') || path.find('*') != std::string::npos)
      draft_.warn(Code::kIgnoredRule, span, "the tool expands neither variables nor patterns here",
                  "write the whole path, or start it with `~`");
    if (draft_.files().owner_of(*span.source) == Owner::kProject && !path.starts_with('/') &&
        !path.starts_with('~'))
      return project_path_entry(draft_, ".codex/" + path, span, false, ".");
    if (!path.starts_with('/') && !path.starts_with('~')) return path_entry(path, span, false, "~/.codex");
    return path_entry(path, span, false);
  }

  /// Reads a permission profile. The profile that it extends is applied first, so that its own settings win.
  void read_profile(const Node& name, unsigned depth) {
    if (built_in(name.string(), name.span)) return;
    const Node* profile = top_["permissions"].find(name.text);
    if (profile == nullptr || depth > 16)
      name.refuse(sformat("there is no profile `{}`, or it extends itself", abbreviated(name.text)),
                  "declare it as `[permissions.NAME]`");
    draft_.check_keys(*profile, "description extends workspace_roots filesystem network");
    for (const Node& root : (*profile)["workspace_roots"].members()) {
      if (root.flag(false)) roots_.push_back(literal_path(root.key, root.key_span));
    }
    if (const Node* parent = profile->find("extends")) read_profile(*parent, depth + 1);
    for (const Node& entry : (*profile)["filesystem"].members()) read_path(entry);
    read_network((*profile)["network"]);
  }

  void read_network(const Node& network) {
    draft_.check_keys(
        network,
        "enabled domains unix_sockets allow_local_binding mode proxy_url socks_url enable_socks5 "
        "enable_socks5_udp allow_upstream_proxy mitm dangerously_allow_non_loopback_proxy "
        "dangerously_allow_all_unix_sockets");
    for (const Node& setting : network.members()) network_[setting.key] = &setting;
    for (const Node& domain : network["domains"].members()) domains_[domain.key] = &domain;
  }

  /// The paths that a key of a profile's `filesystem` table stands for. The key is a path, or a special name
  /// such as `:workspace_roots`.
  Entries bases_of(const Node& entry) {
    const std::map<std::string, std::string> special{
        {":root", "any"},
        {":tmpdir", "$TMPDIR"},
        {":slash_tmp", "/tmp"},
        {":minimal", "/bin /sbin /usr /etc /lib /lib64 /nix/store /run/current-system/sw"}};
    Entries bases;
    if (entry.key == ":workspace_roots" || entry.key == ":project_roots") bases = roots_;
    for (const std::string& path :
         special.contains(entry.key) ? split(special.at(entry.key), ' ') : std::vector<std::string>{})
      bases.push_back({path});
    if (bases.empty() && entry.key.starts_with(':')) {
      draft_.warn(Code::kIgnoredRule, entry.key_span,
                  sformat("Codex ignores `{}`, which it does not know", abbreviated(entry.key)),
                  suggestion(entry.key, {":root", ":minimal", ":workspace_roots", ":tmpdir", ":slash_tmp"}));
      return {};
    }
    if (bases.empty() && !entry.key.starts_with('/') && !entry.key.starts_with('~'))
      throw BadDocument{entry.key_span, "a path here must be absolute, start with `~`, or be a known `:name`",
                        "put relative paths under `:workspace_roots`"};
    if (bases.empty()) bases.push_back(path_entry(entry.key, entry.key_span, true));
    for (Entry& base : bases) base.span = entry.key_span;
    return bases;
  }

  /// Reads one member of a `filesystem` table, whose value is an access or a table of relative paths.
  void read_path(const Node& entry) {
    if (entry.key == "glob_scan_max_depth")
      return draft_.warn(Code::kIgnoredRule, entry.key_span,
                         "on Linux, patterns deny nothing below this depth, though the policy has them do so",
                         "remove it");
    const auto add = [&](const Entry& path, const Node& value) {
      const std::string access = value.choice({"read", "write", "deny", "none"});
      if (access != "deny" && access != "none" && !pattern_of(path.text).is_literal())
        value.refuse("a pattern can only be denied", "name a directory");
      if (!pattern_of(path.text).is_literal() && !value.key.ends_with("/**")) note_files_only(value);
      set_access(path, access == "none" ? "deny" : access);
    };
    for (const Entry& base : bases_of(entry)) {
      if (entry.kind != Node::Kind::kMap) add(base, entry);
      for (const Node& inner : entry.kind == Node::Kind::kMap ? entry.members() : std::vector<Node>{})
        add(path_entry(inner.key, inner.key_span, true, base.text), inner);
    }
  }

  /// Reports that on Linux a denied pattern hides only files. This is a warning if the pattern looks like the
  /// name of a directory, and otherwise a note. Nothing is reported if the file also has the pattern with
  /// `/**`.
  void note_files_only(const Node& pattern) {
    if (pattern.span.source->text().find(pattern.key + "/**") != std::string::npos) return;
    if (name_of(pattern.key).find_first_of(".*_") != std::string_view::npos)
      return draft_.omit(
          pattern.key_span,
          "that on Linux a pattern hides only files; for directories it needs a twin that ends in `/**`");
    draft_.warn(Code::kIgnoredRule, pattern.key_span,
                "on Linux a pattern hides only files, and not a directory of this name",
                sformat("deny \"{}/**\" too", abbreviated(pattern.key)));
  }

  /// Writes the rules on files. In Codex the entry with the deepest path wins, except that a denied glob
  /// beats every other entry. In a policy a deny always wins, so the deeper entries become exceptions.
  void write_files() {
    draft_.section();
    draft_.rule("allow read", files_["read"]);
    for (const Entry& root : files_["write"])
      draft_.rule("allow write", {root}, lying_in(files_["read"], root, true));
    for (const Entry& root : files_["write"]) {
      // Codex keeps these directories read-only in each writable root, unless they are made writable by name.
      for (const char* name : {".git", ".codex", ".agents"}) {
        const Entry kept = path_entry(name, {}, false, root.text);
        if (root.text != "$TMPDIR" && root.text != "/tmp" && root.text != "any" &&
            std::ranges::count(files_["write"], kept.text, &Entry::text) == 0)
          draft_.rule("deny write", {kept}, lying_in(files_["write"], kept));
      }
    }
    for (const Entry& deny : files_["deny"]) {
      const Entries reopened = pattern_of(deny.text).is_literal()
                                   ? lying_in(files_["read"] + files_["write"], deny, true)
                                   : Entries{};
      draft_.rule("deny read", {deny}, reopened);
      for (const Entry& lost :
           pattern_of(deny.text).is_literal() ? lying_in(files_["read"], deny, true) : Entries{})
        draft_.warn(Code::kLostGrant, lost.span,
                    sformat("on Linux `{}` stays closed, since it lies in a denied directory", lost.text),
                    "deny its neighbours, not the directory");
    }
    draft_.section("What the tool adds by itself.");
    draft_.rule("allow exec", {{"any"}});
    draft_.rule("allow write", {{"/dev/{null,zero,full,random,urandom,tty}"}});
    draft_.rule("allow read", {{"/proc"}}, {}, only(Os::kLinux));
  }

  /// The network setting `name`, or a null node if it is not set.
  [[nodiscard]] const Node& setting(const std::string& name) const {
    return network_.contains(name) ? *network_.at(name) : top_[""];
  }

  void write_network() {
    draft_.section();
    const Node& feature = top_["features"]["network_proxy"];
    const bool proxied = (feature.kind == Node::Kind::kMap ? feature["enabled"] : feature).flag(false);
    const bool enabled = setting("enabled").flag(false);
    if (!domains_.empty() && (!enabled || !proxied)) {
      draft_.warn(Code::kInactiveDomains, setting("domains").key_span,
                  enabled ? "without the proxy this list is ignored, and every host is reached"
                          : "the network is off, so this list is ignored",
                  enabled ? "set `features.network_proxy = true`" : "enable the network, or remove the list");
    }
    if (!enabled) return;
    if (!proxied) return draft_.rule("allow socket, connect, listen", {{"any", setting("enabled").span}});
    if (setting("mode").choice({"full", "limited"}) == "limited")
      draft_.may_deny(
          doubt_of(setting("mode"), "a policy has no rules on single requests", {Axis::kConnect}));
    for (const bool allows : {true, false}) {
      for (const auto& domain : domains_) {
        const Node& entry = *domain.second;
        if ((entry.choice({"allow", "deny"}) == "allow") != allows) continue;
        draft_.attempt(entry, allows, {Axis::kConnect},
                       [&] { draft_.rule(allows ? "allow connect" : "deny connect", hosts_of(entry)); });
      }
    }
    if (const Node& local = setting("allow_local_binding"); local.flag(false))
      draft_.rule("allow connect, listen", {{"localhost", local.span}});
    if (const Node& all = setting("dangerously_allow_all_unix_sockets"); all.flag(false))
      draft_.rule("allow socket", {{"any", all.span}});
    for (const Node& socket : setting("unix_sockets").members()) {
      if (socket.string() == "allow")
        draft_.rule("allow socket", {literal_path(socket.key, socket.key_span)});
    }
  }

  /// The items for a key of the `domains` table. The prefix `**.` stands for a domain and all its subdomains.
  Entries hosts_of(const Node& domain) {
    std::string host = domain.key;
    const std::size_t colon = host.rfind(':');
    if (std::ranges::count(host, ':') == 1 ||
        (colon != std::string::npos && colon > 0 && host[colon - 1] == ']')) {
      host.erase(colon);
      draft_.warn(Code::kDroppedPort, domain.key_span,
                  "the tool drops the port, so this covers every port of the host",
                  "leave the port out, or filter it elsewhere");
    }
    host = bracketed(host);
    if (!host.starts_with("**.")) return {host_entry(host, domain.key_span)};
    return {host_entry(host.substr(3), domain.key_span), host_entry(host.substr(1), domain.key_span)};
  }

  /// Converts a Codex pattern for the names of variables, in which only `*` and `?` are special,
  /// into an item.
  static Entry variable(const std::string& pattern, const Span& span) {
    std::string text;
    for (const char c : pattern) text += glob_escaped(c, "[{}");
    return {text == "any" ? "ANY" : text, span};
  }

  /// Whether an entry that variable() has made covers the variable `name`. Codex ignores case.
  static bool covers(const Entry& entry, const std::string& name) {
    // To Codex a run of stars is one star, while a glob of the policy language may not hold such a run.
    std::string glob = upper_case(entry.text);
    glob.erase(std::unique(glob.begin(), glob.end(), [](char a, char b) { return a == '*' && b == '*'; }),
               glob.end());
    try {
      return parse_glob(glob).matches(upper_case(name));
    } catch (const BadItem& bad) {
      Draft::refuse(entry.span, bad.message());
    }
  }

  /// Translates the `shell_environment_policy` table into `env` rules and `setenv` statements.
  void write_environment(const Node& policy) {
    draft_.check_keys(
        policy, "inherit ignore_default_excludes exclude set include_only filters experimental_use_profile");
    draft_.section();
    Entries only_these;
    Entries excluded;
    for (const Node& name : policy["include_only"].elements())
      only_these.push_back(variable(name.string(), name.span));
    for (const Node& name : policy["exclude"].elements())
      excluded.push_back(variable(name.string(), name.span));
    for (const Node& filter : policy["filters"].members())
      (filter.choice({"include", "exclude"}) == "include" ? only_these : excluded)
          .push_back(variable(filter.key, filter.key_span));
    if (!policy["ignore_default_excludes"].flag(true))
      excluded.push_back({"*{KEY,SECRET,TOKEN}*", policy["ignore_default_excludes"].span});
    const std::string inherit = policy["inherit"].choice({"all", "core", "none"});
    const Entries core{{"{HOME,LOGNAME,PATH,SHELL,USER,USERNAME,TMPDIR,TEMP,TMP,LANG,LC_ALL,LC_CTYPE}",
                        policy["inherit"].span}};
    if (inherit == "all")
      draft_.rule("allow env", only_these.empty() ? Entries{{"any", policy["inherit"].span}} : only_these,
                  excluded);
    if (inherit == "core") draft_.rule("allow env", core, excluded);
    if (inherit == "core" && !only_these.empty())
      draft_.rule("deny env", {{"any", only_these.front().span}}, only_these);
    for (const Node& value : policy["set"].members()) {
      const auto keeps = [&](const Entry& name) { return covers(name, value.key); };
      if (only_these.empty() || std::ranges::any_of(only_these, keeps)) {
        draft_.setenv(value);
      } else {
        draft_.warn(Code::kIgnoredRule, value.key_span, "`include_only` removes this variable again",
                    "list it there too");
      }
    }
  }

  Draft& draft_;
  const Node& top_;
  /// The workspace roots, which the built-in profile `:workspace` makes writable.
  Entries roots_{{"$WORKSPACE"}};
  /// The paths for each access: "read", "write" or "deny". A path is in at most one of the lists.
  std::map<std::string, Entries> files_;
  std::map<std::string, const Node*> network_;
  std::map<std::string, const Node*> domains_;
  bool unconfined_ = false;
};

}  // namespace

void read_codex(Draft& draft) {
  const CodexSettings settings = read_codex_settings(draft);
  const Node& top = settings.top;
  if (settings.choice.is_null()) draft.leave_sandbox_to_others();
  // Each profile that a flag could choose becomes a mode.
  std::vector<Node> others;
  for (const Node& profile : top["permissions"].members()) {
    if (profile.key != settings.choice.text)
      others.push_back({Node::Kind::kString, profile.key_span, profile.key});
  }
  const auto write = [&](const Node& choice) { CodexReader(draft, top).write_sandbox(choice); };
  if (others.empty()) {
    write(settings.choice);
  } else {
    draft.mode("default", settings.choice.span, [&] { write(settings.choice); });
  }
  std::set<std::string> names{"default"};
  for (const Node& profile : others) {
    std::string name = fold_case(profile.text);
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    while (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
           !names.insert(name).second)
      name.insert(0, "profile-");
    draft.mode(name, profile.span, [&] { write(profile); });
  }
  CodexReader(draft, top).write_environment();
}

}  // namespace dshc::import
