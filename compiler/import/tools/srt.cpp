// The behaviour of srt that this file models was checked against sandbox-runtime 0.0.84.
#include "compiler/import/tools/srt.hpp"

#include "compiler/import/paths.hpp"
#include "compiler/import/tools/calls.hpp"
#include "compiler/import/tools/tools.hpp"
#include "compiler/items/endpoint.hpp"
#include "compiler/sets/budget.hpp"
#include "grammar/support/text.hpp"

namespace dshc::import {
namespace {

/// The paths that srt protects from writing by default, as items relative to the workspace.
constexpr std::array kSrtProtects{".{gitconfig,gitmodules,bashrc,bash_profile,zshrc,zprofile,profile}",
                                  ".{ripgreprc,mcp.json,vscode,idea}", ".claude/{commands,agents}",
                                  ".git/hooks"};

constexpr const char* kPublicKeys = "~/.ssh/{known_hosts,allowed_signers,*.pub}";

}  // namespace

void SrtRules::add_path(List list, const Node& entry) {
  const bool marked = entry.kind == Node::Kind::kMap;
  const Node& path = marked ? entry.required("path") : entry;
  add_path(list, path.string(), path, base_of_(path.span), !marked || !entry["literal"].flag(false));
}

void SrtRules::add_path(List list, const std::string& path, const Node& setting, const std::string& base,
                        bool globs) {
  const Span& span = setting.span;
  if (globs && (path.starts_with('$') || path.starts_with('%') || path.find("/$") != std::string::npos)) {
    draft_.warn(Code::kIgnoredRule, span,
                "the tool expands no variable, so this names a directory with `$` or `%` in its name",
                "write `~` for the home directory, or the whole path");
  }
  draft_.attempt(setting, list == kAllowRead || list == kAllowWrite,
                 {list == kAllowRead || list == kDenyRead ? Axis::kRead : Axis::kWrite},
                 [&] { add_entry(list, project_path_entry(draft_, path, span, globs, base)); });
}

void SrtRules::add_entry(List list, const Entry& entry) {
  const Pattern pattern = pattern_of(entry.text);
  const bool skipped =
      !pattern.is_literal() && (list == kAllowWrite || list == kDenyWrite || pattern.base().empty());
  if (skipped) {
    draft_.warn(Code::kIgnoredRule, entry.span,
                pattern.base().empty()
                    ? "on Linux the tool skips a pattern that has a wildcard in its first component"
                    : "on Linux the tool skips patterns in its lists for writing",
                "name the paths themselves, or for reading start at a directory");
  }
  paths_.at(list).push_back({entry, skipped});
}

void SrtRules::add_host(bool allows, const std::string& host, const Node& setting) {
  draft_.attempt(setting, allows, {Axis::kConnect}, [&] {
    (allows ? allowed_hosts_ : denied_hosts_).push_back(host_entry(host, setting.span));
  });
}

void SrtRules::add_implicit(List list, std::string_view items) {
  for (const std::string& item : split(items, ' ')) paths_.at(list).push_back({{item}, false});
}

void SrtRules::read_filesystem(const Node& filesystem) {
  constexpr std::array kNames{"denyRead", "allowRead", "allowWrite", "denyWrite"};
  for (const List list : {kDenyRead, kAllowRead, kAllowWrite, kDenyWrite}) {
    for (const Node& entry : filesystem[kNames.at(list)].elements()) add_path(list, entry);
  }
  git_config_ = filesystem["allowGitConfig"].flag(false);
  if (filesystem["disabled"].flag(false)) files_unconfined_ = filesystem["disabled"].span;
}

void SrtRules::read_network(const Node& network) {
  for (const Node& host : network["allowedDomains"].elements()) add_host(true, host.string(), host);
  for (const Node& host : network["deniedDomains"].elements()) add_host(false, host.string(), host);
  for (const Node& block : network["deniedResolvedAddresses"].elements()) {
    const std::string text = bracketed(block.string());
    extras_.emplace_back("deny connect", Entries{host_entry(text, block.span)}, kAllSystems);
  }
  for (const char* key : {"httpProxyPort", "socksProxyPort", "mitmProxy"}) {
    if (network.find(key) == nullptr) continue;
    draft_.may_allow(
        doubt_of(network[key], "another proxy decides which hosts are reached", {Axis::kConnect}));
    has_other_proxy_ = true;
  }
  const auto extra = [&](const std::string& heading, const Entry& item) {
    extras_.emplace_back(heading, Entries{item}, only(Os::kMacos));
  };
  for (const Node& path : network["allowUnixSockets"].elements())
    extra("allow socket", path_entry(path.string(), path.span, false, base_of_(path.span)));
  for (const Node& name : network["allowMachLookup"].elements())
    extra("allow service", {name.string(), name.span});
  for (const Node& port : network["allowLocalPorts"].elements())
    extra("allow connect", {sformat("localhost:{}", port.number(1, 65535)), port.span});
  if (const Node& binding = network["allowLocalBinding"]; binding.flag(false)) {
    extra("allow connect", {"localhost", binding.span});
    extra("allow listen", {"any", binding.span});
  }
  if (const Node& all = network["allowAllUnixSockets"]; all.flag(false))
    extras_.emplace_back("allow socket", Entries{{"any", all.span}}, kAllSystems);
}

void SrtRules::read_credentials(const Node& credentials) {
  for (const char* kind : {"files", "envVars"}) {
    for (const Node& entry : credentials[kind].elements()) {
      // srt's `mask` mode hides only the part that its `extract` matches. A policy cannot express that, so
      // the whole file or variable is denied.
      if (entry.required("mode").choice({"deny", "mask"}) == "mask") {
        draft_.omit(entry.span, "masking; the policy denies all of this");
        add_escape(draft_, "switch", entry, entry.flattened());
      }
      const Node& subject = entry.required(kind == std::string_view("files") ? "path" : "name");
      if (subject.key == "name") {
        denied_variables_.push_back({Segment::literal(subject.string()).spelling(), subject.span});
        continue;
      }
      add_path(kDenyRead, subject);
      credential_files_.push_back({subject.text, subject.span});
    }
  }
}

void SrtRules::read_weakenings(const Node& settings) {
  for (const char* key : {"enableWeakerNestedSandbox", "enableWeakerNetworkIsolation",
                          "allowNestedUserNamespaces", "allowAppleEvents"}) {
    add_switch(draft_, settings, key, "true");
    if (settings[key].flag(false))
      draft_.warn(Code::kUnconfinedFallback, settings[key].key_span,
                  sformat("`{}` gives a command a way round the rules", key), "turn it off");
  }
  // Make any change to the remaining settings count as a gain. They include the paths of the programs that
  // build the sandbox.
  add_other_settings(
      draft_, settings,
      R"(default|ignoreViolations|allowPty|enableWeakerNestedSandbox|enableWeakerNetworkIsolation)"
      R"(|allowNestedUserNamespaces|allowAppleEvents|enabled|failIfUnavailable|allowUnsandboxedCommands)"
      R"(|autoAllowBashIfSandboxed|excludedCommands|credentials\.(preset|files|envVars))"
      R"(|(filesystem|network)\.(allow|ask|deny)(Read|Write)?|filesystem\.(default|disabled|allowGitConfig))"
      R"(|network\.((allowed|denied)Domains|denied(DomainReasons|ResolvedAddresses)|strictAllowlist)"
      R"(|allow(UnixSockets|AllUnixSockets|LocalBinding|LocalPorts|MachLookup)))");
  if (settings["allowPty"].flag(false))
    extras_.emplace_back("allow write", Entries{{"/dev/{ptmx,ttys*}", settings["allowPty"].span}},
                         only(Os::kMacos));
}

Entries SrtRules::entries(List list, bool macos) const {
  Entries found;
  for (const Path& path : paths_.at(list)) {
    if (path.macos_only == macos) found.push_back(path.entry);
  }
  return found;
}

/// Writes the rules on reading. srt allows reading everywhere except in `denyRead`. A path in `allowRead` or
/// `allowWrite` overrides a deny that it lies in, and so becomes an exception of that deny. A deny that lies
/// deeper than such a path still holds.
void SrtRules::write_reads() {
  const Entries own = Entries{{"$TMPDIR"}, {"/tmp/claude"}, {"/dev"}, {"/proc"}};
  const Entries on_macos_only = entries(kAllowRead, true);
  const Entries reopening = entries(kAllowRead, false) + entries(kAllowWrite, false);
  draft_.rule("allow read, exec", {{"any"}});
  if (spares_public_keys_ && std::ranges::count(entries(kDenyRead, false), "~/.ssh", &Entry::text) == 1)
    draft_.statement(sformat("expose \"{}\" because \"these are public\"", kPublicKeys));
  for (const bool macos : {false, true}) {
    for (const Entry& deny : entries(kDenyRead, macos)) {
      spend(2 * credential_files_.size());
      const bool is_credential = std::ranges::count(credential_files_, deny.span, &Entry::span) != 0;
      Entries excepts =
          is_credential ? Entries{} : lying_in(reopening, deny) + (deny.text == "any" ? own : Entries{});
      const bool is_built_in = deny.span.source == nullptr;
      if (is_built_in && deny.text == "~/.ssh" && spares_public_keys_) excepts.push_back({kPublicKeys});
      if (!is_built_in && std::ranges::count(excepts, deny.text, &Entry::text) != 0)
        draft_.warn(Code::kIgnoredRule, deny.span,
                    sformat("an allow of `{}` itself cancels this deny", deny.text), "remove one of the two");
      const Entries on_macos = is_credential ? Entries{} : lying_in(on_macos_only, deny);
      if (!macos && !on_macos.empty()) draft_.rule("deny read", {deny}, excepts, only(Os::kLinux));
      draft_.rule("deny read", {deny}, excepts + on_macos,
                  macos || !on_macos.empty() ? only(Os::kMacos) : kAllSystems);
    }
  }
}

/// Writes the rules on writing: the lists from the settings, and then the paths that srt allows and
/// protects by default.
void SrtRules::write_writes() {
  draft_.rule("allow write",
              writable_anywhere_ ? Entries{{"any", *writable_anywhere_}} : entries(kAllowWrite, false));
  draft_.rule("deny write", entries(kDenyWrite, false));
  draft_.rule("allow write", entries(kAllowWrite, true), {}, only(Os::kMacos));
  draft_.rule("deny write", entries(kDenyWrite, true), {}, only(Os::kMacos));
  if (writable_anywhere_) return;
  draft_.section("What the tool adds by itself. On Linux it looks for these names only a few levels down.");
  draft_.rule("allow write",
              {{"$TMPDIR"}, {"/tmp/claude"}, {"/dev/{null,tty}"}, {"~/.npm/_logs"}, {"~/.claude/debug"}});
  Entries names;
  for (const char* name : kSrtProtects) names.push_back({name});
  if (!git_config_) names.push_back({".git/config"});
  draft_.rule("deny write", names);
  for (Entry& name : names) name.text.insert(0, "**/");
  draft_.rule("deny write", names, {}, only(Os::kMacos));
}

/// Warns of writable paths that end up read-only on Linux. Inside a denied directory, srt mounts the writable
/// paths first and the readable paths over them, so a readable parent hides a writable child.
void SrtRules::warn_of_covered_writes() {
  const Entries writable = entries(kAllowWrite, false);
  const Entries denied = entries(kDenyRead, false);
  const auto within = [](const Entry& inner, const Entries& outers) {
    return std::ranges::any_of(outers, [&](const Entry& outer) { return lies_in(inner, outer); });
  };
  for (const Entry& readable : entries(kAllowRead, false)) {
    if (!within(readable, denied) || within(readable, writable)) continue;
    for (const Entry& covered : lying_in(writable, readable, true)) {
      // A project may lie in the home directory, but hardly in one such as /bin.
      const bool is_unlikely = readable.text.starts_with('/') && !covered.text.starts_with('/') &&
                               !readable.text.starts_with("/home") && !readable.text.starts_with("/Users");
      if (covered.span.source == nullptr || is_unlikely) continue;
      draft_.warn(
          Code::kLostGrant, covered.span,
          sformat("on Linux `{}` is read-only where it lies in `{}`, which reopens a denied directory",
                  covered.text, readable.text),
          "list the neighbours of the writable path for reading, not the directory above it", "all");
    }
  }
}

void SrtRules::write() {
  draft_.section();
  if (files_unconfined_) {
    draft_.warn(Code::kUnconfinedFallback, *files_unconfined_, "this turns every rule on files off",
                "remove it");
    draft_.rule("allow read, write, exec", {{"any", *files_unconfined_}});
  } else {
    write_reads();
    write_writes();
    warn_of_covered_writes();
  }
  draft_.section();
  if (!has_other_proxy_) {
    draft_.rule("allow connect", allowed_hosts_);
    draft_.rule("deny connect", denied_hosts_);
  }
  for (const auto& [heading, items, systems] : extras_) draft_.rule(heading, items, {}, systems);
  draft_.rule("allow env", {{"any"}}, denied_variables_);
}

void read_srt(Draft& draft) {
  const Node top = read_json(draft.original());
  draft.check_keys(
      top,
      "default network filesystem credentials ignoreViolations enableWeakerNestedSandbox "
      "allowNestedUserNamespaces enableWeakerNetworkIsolation allowAppleEvents ripgrep "
      "mandatoryDenySearchDepth allowPty seccomp bwrapPath socatPath javaAgentJarPath windows git");
  const Node& filesystem = top["filesystem"];
  const Node& network = top["network"];
  draft.check_keys(filesystem, "default disabled denyRead allowRead allowWrite denyWrite allowGitConfig");
  draft.check_keys(
      network,
      "default allowedDomains deniedDomains deniedDomainReasons allowRead allowWrite askRead askWrite "
      "denyRead denyWrite strictAllowlist deniedResolvedAddresses allowUnixSockets "
      "allowAllUnixSockets allowLocalBinding allowLocalPorts allowMachLookup httpProxyPort "
      "socksProxyPort mitmProxy allowPlaintextHeaderSet stripResponseHeaders refuseOpaqueTunnels "
      "requireHostMatch ambiguousRequestTarget tlsTerminate parentProxy");
  draft.check_keys(top["credentials"], "files envVars allowPlaintextInject awsPairs sigv4");
  if (top["default"].choice({"deny", "allow"}) == "allow")
    Draft::refuse(top["default"].span, "a default of `allow` works on macOS only, by rules of its own");

  SrtRules rules(draft, [](const Span& /*span*/) { return "."; });
  const bool writes_all = filesystem["default"].choice({"deny", "allow"}) == "allow";
  if (writes_all) rules.write_anywhere(filesystem["default"].span);
  // srt refuses to start without these keys, so a missing one is an error. If some key has been reported as
  // misspelt, that warning is given instead.
  for (const auto& [section, key] : {std::pair{"network", "allowedDomains"},
                                     {"network", "deniedDomains"},
                                     {"filesystem", "denyRead"},
                                     {"filesystem", "allowWrite"},
                                     {"filesystem", "denyWrite"}}) {
    if (top[section].find(key) != nullptr || (writes_all && key == std::string_view("allowWrite"))) continue;
    if (std::ranges::count(draft.findings(), Code::kMisspeltKey, &Diagnostic::code) == 0)
      (top.find(section) != nullptr ? top[section] : top)
          .refuse(sformat("srt needs `{}.{}`", section, key), "add it; an empty list will do");
  }
  for (const char* key : {"allowRead", "allowWrite", "askRead", "askWrite", "denyRead", "denyWrite"}) {
    if (network[key].elements().empty()) continue;
    const Doubt doubt = doubt_of(network[key], "a policy has no rules on single requests", {Axis::kConnect});
    if (!std::string_view(key).starts_with("deny")) draft.may_allow(doubt);
    if (!std::string_view(key).starts_with("allow")) draft.may_deny(doubt);
  }
  rules.read_filesystem(filesystem);
  rules.read_network(network);
  rules.read_credentials(top["credentials"]);
  rules.read_weakenings(top);
  rules.write();
}

}  // namespace dshc::import
