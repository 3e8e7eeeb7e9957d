// Findings of `dshc check`. all.inc describes the form of an entry.
DSHC_CODE(check, kAxisUncovered, "axis-uncovered", kError,
    "an axis has no rule in some mode or on some system",
    "What no rule allows is denied, but silence is more often an oversight than a decision. Every axis "
    "except `service` needs a rule that names it; `allow AXIS none` says \"nothing, on purpose\".",
    "use \"std/base\"", "use \"std/base\"\nallow connect, listen none")
DSHC_CODE(check, kSecretReadable, "secret-readable", kError,
    "a secret path can be read, or a secret socket or service reached",
    "`std/secrets` is in force in every policy, and `secret` adds to it. Deny the secrets, or name the one "
    "that the program needs with `expose`.",
    "use \"std/env\"\nallow read \"~/.config\"\nallow write, exec, socket, connect, listen none",
    "use \"std/env\"\nallow read \"~/.config\"\nallow write, exec, socket, connect, listen none\ndeny read secrets")
DSHC_CODE(check, kSecretPassed, "secret-passed", kError,
    "a secret variable can be passed",
    "A wildcard on `env` reaches credential-shaped names: `AWS_*` includes `AWS_SECRET_ACCESS_KEY`. For a key that is "
    "sent in HTTP headers, a `credential` lets the program use it without seeing it.",
    "use \"std/system\"\nallow env \"AWS_*\"\nallow write, socket, connect, listen none",
    "use \"std/system\"\nallow env \"AWS_REGION\"\nallow write, socket, connect, listen none", Axis::kEnv)
DSHC_CODE(check, kLiteralCredential, "literal-credential", kError,
    "the policy's own text holds a credential-shaped value",
    "Policies are committed and reviewed, so a credential in one is disclosed. Comments count. No output of "
    "dshc repeats the value.",
    "secret value \"^acme-[0-9]{8}$\"\nsetenv LICENCE = \"acme-20481632\"",
    "secret value \"^acme-[0-9]{8}$\"\nparam LICENCE from env\nsetenv LICENCE = \"$LICENCE\"")
DSHC_CODE(check, kHiddenSetting, "hidden-setting", kWarning,
    "the sandbox hides a setting that names a registry, or an agent's settings",
    "The tool then falls back on its default. For a package manager that is the public registry, where anyone can publish "
    "a package under a private one's name. Only `dshc run` looks for this.")
DSHC_CODE(check, kKeyInSettings, "key-in-settings", kWarning,
    "an agent's settings hold a credential, which its tool calls can read",
    "The agent has to read its settings, and what it starts has the same rights. Only `dshc run` looks for this. Where it "
    "is accepted, a stored login stays in the file.")
DSHC_CODE(check, kCredentialUnreachable, "credential-unreachable", kError,
    "a `credential` is for an endpoint that may not be reached",
    "A `credential` opens no connection. Allow the endpoint, or put the statement in a `when mode` block for the modes "
    "that do.",
    "credential API_KEY for \"https://api.example.com\"",
    "allow connect \"https://api.example.com\"\ncredential API_KEY for \"https://api.example.com\"", Axis::kConnect)
DSHC_CODE(check, kAssertionFailed, "assertion-failed", kError,
    "an `assert` does not hold",
    "Assertions are proved over all subjects, in every mode and on every system in their scope. One that "
    "covers nothing fails too, since it could never catch anything.",
    "allow read \"docs\"\nassert deny read \"docs/drafts\"",
    "allow read \"docs\" except \"docs/drafts\"\nassert deny read \"docs/drafts\"")
DSHC_CODE(check, kEscalationNotWider, "escalation-not-wider", kError,
    "an escalation's target lacks something its source has, or adds nothing",
    "Whoever approves an escalation is told that it grants more. That must be true on every axis.",
    "mode look { allow read \"docs\" }\nmode edit { allow read \"src\" }\nescalate look -> edit",
    "mode look { allow read \"docs\" }\nmode edit { allow read \"docs\", \"src\" }\nescalate look -> edit")
DSHC_CODE(check, kCeilingExceeded, "ceiling-exceeded", kError,
    "the policy allows something that its ceiling does not",
    "The ceiling is resolved on its own, so no `expose`, default or mode of the policy can loosen it. Each "
    "mode is compared with the ceiling's mode of that name, or else with its default mode.",
    "ceiling \"preset/ci-build\"\nallow read \"src\", \"/srv/data\"",
    "ceiling \"preset/ci-build\"\nallow read \"src\"")
DSHC_CODE(check, kAnalysisLimit, "analysis-limit", kError,
    "a question ran out of budget",
    "A few patterns take exponentially many states to compare, typically a `*` followed by a long run of "
    "`?`. A file with many thousands of overlapping rules can use up the budget of work too. "
    "An answer that dshc could not prove is never a pass.",
    "allow read \"logs/*[ab]????????????????????\"\n"
    "assert deny read \"logs\" except \"logs/*a????????????????????\", \"logs/*b????????????????????\"",
    "allow read \"logs/*.[ab]\"\nassert deny read \"logs\" except \"logs/*.a\", \"logs/*.b\"")
DSHC_CODE(check, kPersonalReadable, "personal-readable", kWarning,
    "documents, downloads, mail or browser data outside the workspace can be read",
    "The set `personal` of `std/secrets` names them. They are not credentials, but few programs need them.",
    "allow read \"~\"", "allow read \"~\" except personal")
DSHC_CODE(check, kHostCodeWritable, "host-code-writable", kWarning,
    "something that the host later runs unconfined can be written",
    "A git hook, a shell start-up file or an editor task written from inside the sandbox runs outside it. "
    "The set `host-code` of `std/secrets` names them.",
    "allow write \"$WORKSPACE\"", "allow write \"$WORKSPACE\"\ndeny write host-code")
DSHC_CODE(check, kDaemonReachable, "daemon-reachable", kWarning,
    "a rule names a container daemon's TCP port",
    "Whoever can reach ports 2375 or 2376 of a container daemon can start a container with the host's "
    "files in it.",
    "allow connect \"localhost:2000-3000\"", "allow connect \"localhost:2000-3000\" except \"*:2375-2376\"",
    Axis::kConnect)
DSHC_CODE(check, kTopLevelOnly, "top-level-only", kWarning,
    "a deny such as `*.pem` covers only the top of the workspace",
    "Unlike in `.gitignore`, a pattern without a slash does not match at every depth, and `deny exec \"curl\"` "
    "names a file in the workspace. Write `./` in front if that is what you mean.",
    "allow read \"$WORKSPACE\"\ndeny read \"*.pem\"", "allow read \"$WORKSPACE\"\ndeny read \"**/*.pem\"")
DSHC_CODE(check, kSecretPermissions, "secret-permissions", kWarning,
    "a secret file is open to other users, or has a second hard link",
    "Only `check --here` looks. No back end protects a file under another name, so a hard link in a readable "
    "place discloses it. Use `chmod go-rwx`, and replace the link with a copy.")
DSHC_CODE(check, kShadowedAllow, "shadowed-allow", kWarning,
    "denies cancel an allow entirely",
    "A deny beats every allow, however specific, and order never matters. Make room with `except` on the "
    "deny, or with `expose` for a secret.",
    "deny read \"data\"\nallow read \"data/public\"",
    "deny read \"data\" except \"data/public\"\nallow read \"data/public\"")
DSHC_CODE(check, kIneffectiveRule, "ineffective-rule", kWarning,
    "an `except`, `expose`, `exec` or `accept` touches nothing",
    "Such a rule looks active and is not. The same goes for a path that belongs to none of the policy's systems.",
    "allow read \"docs\" except \"drafts\"", "allow read \"docs\" except \"docs/drafts\"")
DSHC_CODE(check, kRedundantRule, "redundant-rule", kNote,
    "other rules of the same effect already cover a rule",
    "Removing it changes nothing in any mode or on any system. A note does not fail `--strict`.",
    "allow read \"docs\"\nallow read \"docs/api\"", "allow read \"docs\"")
DSHC_CODE(check, kUnusedName, "unused-name", kWarning,
    "a set or parameter is never used",
    "Declaring a set neither allows nor denies anything; a rule has to name it.",
    "set private = \"notes\", \"drafts\"", "set private = \"notes\", \"drafts\"\ndeny read private")
DSHC_CODE(check, kUnconfinedDefault, "unconfined-default", kWarning,
    "the default mode is unconfined",
    "Whoever does not choose a mode then gets no sandbox. Without `default mode`, the first declared is the "
    "default.",
    "mode open unconfined because \"for debugging\"\nmode build",
    "mode open unconfined because \"for debugging\"\nmode build\ndefault mode build")

DSHC_CODE(check, kMisspeltKey, "misspelt-key", kWarning,
    "another tool's file has a key that the tool does not know",
    "These tools drop an unknown or misplaced key in silence, and with it the whole section.")
DSHC_CODE(check, kRejectedSetting, "rejected-setting", kError,
    "another tool refuses a setting",
    "It then does not start, or drops the rule or the whole file. The other findings suppose that this has been mended.")
DSHC_CODE(check, kIgnoredRule, "ignored-rule", kWarning,
    "another tool ignores a rule, or reads it otherwise than it seems",
    "The usual causes are a variable that is not expanded, a pattern that is skipped on Linux, a path that leads "
    "through a link, a pipe in a rule on commands, and a key that a project's file cannot set.")
DSHC_CODE(check, kLostGrant, "lost-grant", kWarning,
    "on Linux, another tool does not honour an allow",
    "One of its mounts covers another. The other findings count the allow, as macOS does and a later version may.")
DSHC_CODE(check, kDroppedPort, "dropped-port", kWarning,
    "Codex drops the port of a domain rule", "The rule covers every port of the host.")
DSHC_CODE(check, kInactiveDomains, "inactive-domains", kWarning,
    "Codex's list of domains is switched off",
    "It needs both `network.enabled` and `features.network_proxy`. With only the first, every host is reached.")
DSHC_CODE(check, kUnconfinedFallback, "unconfined-fallback", kWarning,
    "another tool may run a command without its sandbox",
    "The other findings describe the sandbox, and say nothing of a command that runs outside it.")
DSHC_CODE(check, kBeatenDeny, "beaten-deny", kWarning,
    "in another tool's file, a looser rule beats a deny",
    "In Seatbelt, a rule on `file-read-data` beats one on `file-read*`, and otherwise the last wins. In opencode the last "
    "match wins, and in Gemini CLI the highest priority.")
DSHC_CODE(check, kWriteOnly, "write-only", kWarning,
    "a Seatbelt profile denies reading a path, but not writing it",
    "The file can be replaced or deleted. In a policy, writing needs reading, so `import` allows neither.")
DSHC_CODE(check, kRootUnreadable, "root-unreadable", kWarning,
    "a Seatbelt profile does not let `/` be read",
    "The loader opens `/` before `main`, and aborts with status 134 if it cannot.")
DSHC_CODE(check, kRunsAnyProgram, "runs-any-program", kWarning,
    "an agent's allow runs any program, with no sandbox",
    "Programs such as `python3`, `npx` and `xargs` run what their arguments say, so no deny holds against them.")
DSHC_CODE(check, kLeavesSandbox, "leaves-sandbox", kWarning,
    "an agent runs a command outside its sandbox, with no prompt",
    "In Claude Code that is a command in both an allow and `excludedCommands`. In Codex it is every allowed command.")
DSHC_CODE(check, kRespeltDeny, "respelt-deny", kWarning,
    "an agent's deny misses another spelling of the command, which is allowed",
    "Rules match text. An option can be moved or written out, and a path can start with `./`.")
DSHC_CODE(check, kUnenforcedDeny, "unenforced-deny", kWarning,
    "an agent's denies on reading do not bind its commands",
    "They bind its own tools, and programs that it knows, such as `cat`. Only a sandbox binds a script.")
DSHC_CODE(check, kHookWritable, "hook-writable", kWarning,
    "an agent's hook runs a file that the agent can rewrite",
    "Hooks run outside the sandbox and without a prompt.")
DSHC_CODE(check, kPartlyRead, "partly-read", kNote,
    "dshc judges only a part of what another tool will load",
    "The file is a fragment, or has a rule that dshc cannot match as the tool does. Or it is a profile that dshc "
    "has compiled, whose warnings are left to its policy.")
DSHC_CODE(check, kNotCarried, "not-carried", kNote,
    "part of another tool's file has no counterpart in a policy",
    "It is left out, or carried only as the message says. `import` and `diff` report this, and `check` does not.")
