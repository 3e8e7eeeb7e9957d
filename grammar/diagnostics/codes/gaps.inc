// The codes that targets report: refusals to compile a policy, and gaps in how a target enforces one.
// all.inc describes the form of an entry. An entry's example is written for the first target that it lists.
DSHC_CODE(refusal, kWrongSystem, "wrong-system", {kWindows, kSeatbelt, kLandlock, kBwrap, kLinux, kSrt, kClaude, kCodex, kMxc},
    "the policy is not meant for the target's system",
    "Nothing has been proved about a system that `systems` leaves out.",
    "systems linux", "systems linux, windows")
DSHC_CODE(refusal, kUnconfinedMode, "unconfined-mode", {kSeatbelt, kLandlock, kBwrap, kWindows, kSrt, kClaude, kCodex, kMxc},
    "the mode to compile is unconfined",
    "There is nothing to enforce, and an artifact that enforced nothing would pass for a sandbox. Choose "
    "another mode with `--mode`.",
    "use \"preset/full-access-lab\"", "use \"preset/full-access-lab\"\ndefault mode workspace-write")
DSHC_CODE(refusal, kTargetLimit, "target-limit", {kWindows, kSeatbelt, kLandlock, kBwrap, kLinux, kSrt, kClaude, kCodex, kMxc},
    "the back end cannot take this policy or this name",
    "The artifact would pass a size limit of its back end, or has to name a path that the back end or the "
    "format cannot spell.",
    "deny read \"notes:draft\"", "when linux, macos { deny read \"notes:draft\" }")
DSHC_CODE(gap, kLatePath, "late-path", Verdict::kAtLaunch, {kBwrap, kLandlock, kLinux, kWindows, kSrt, kClaude, kCodex, kMxc},
    "a denied path inside an allowed tree appears, or is replaced from outside, after launch",
    "These back ends protect files, not names. Use `run --live`; or compile just before each launch, and keep "
    "secrets outside the trees that the program can read.",
    "allow read \"$WORKSPACE\"",
    "allow read \"$WORKSPACE\"\naccept late-path because \"nothing else writes during the build\"")
DSHC_CODE(gap, kCreatablePath, "creatable-path", Verdict::kAtLaunch, {kBwrap, kLinux, kWindows, kSrt, kClaude, kCodex, kMxc},
    "the program can create a write-denied name that does not exist yet",
    "A mount protects only an existing path, and dshc leaves no placeholders on the host. Create the path before "
    "launch, or use `run`, whose broker refuses such names. Accepting this makes the broker let them be made.",
    "allow write \"out\" except \"out/keep\"",
    "allow write \"out\" except \"out/keep\"\naccept creatable-path because \"out is thrown away\"")
DSHC_CODE(gap, kReplaceableLink, "replaceable-link", Verdict::kPartial, {kBwrap, kLinux},
    "a protected path is reached through a link that the program can replace",
    "The link's target is protected, but nothing can be mounted on a link itself. Put the real file or directory "
    "in its place, or deny writing the directory that holds the link.")
DSHC_CODE(gap, kMissingPath, "missing-path", Verdict::kStricter, {kWindows, kBwrap, kLandlock, kLinux},
    "an allowed path does not exist",
    "Only what exists can be granted, so a pattern grants only what it matches at launch. Create the path "
    "first, or allow its directory. The standard library's paths are not reported.",
    "allow write \"logs/*.log\"", "allow write \"logs\"")
DSHC_CODE(gap, kFixedFile, "fixed-file", Verdict::kStricter, {kBwrap, kLandlock, kLinux},
    "a writable file in a directory that is not writable can only be changed in place",
    "Most programs save by renaming a new file over the old one, which takes the right to change the directory. "
    "Keep the file in a directory of its own, and allow that.")
DSHC_CODE(gap, kIgnoredCase, "ignored-case", Verdict::kPartial, {kBwrap, kLandlock, kLinux},
    "a deny lies on a file system that ignores the case of names",
    "On exFAT, in a casefold directory, or on a drive that a Mac or Windows host shares, `.ENV` opens `.env`. The "
    "broker of `run` refuses writes in any case, but a denied file may be read under another spelling. Keep the "
    "project on a Linux file system.")
DSHC_CODE(gap, kUnsafeLink, "unsafe-link", Verdict::kStricter, {kBwrap, kLandlock, kLinux, kSeatbelt},
    "an allow leads through a link that the sandbox can write",
    "One run could point the link anywhere, and the next would be granted that. Allow the link's target by its "
    "real path.")
DSHC_CODE(gap, kUnreadableDirectory, "unreadable-directory", Verdict::kStricter, {kBwrap, kLandlock, kLinux},
    "a directory that a deny reaches into cannot be read, so all of it is denied",
    "dshc cannot tell whether it holds a denied file. Mend its permissions, or deny it in the policy.")
DSHC_CODE(gap, kMissingLoader, "missing-loader", Verdict::kStricter, {kLandlock, kBwrap, kLinux, kCodex},
    "the system's program loader may not be run",
    "A dynamically linked program starts only if its loader can be run and its libraries read. `std/system` "
    "allows both. Where `/lib64` is a link, Codex keeps it only if all of `/etc` may be read too.")
DSHC_CODE(gap, kUnknownLayout, "unknown-layout", Verdict::kStricter, {kWindows},
    "a right depends on where a parameter's directory is",
    "The manifest has to be right whether the workspace is inside the profile or outside, so it grants only "
    "what holds for both. Give the parameters values with `-D`.",
    "allow write \"$WORKSPACE\"\ndeny write host-code, \"~\"",
    "allow write \"$WORKSPACE\"\ndeny write host-code\ndeny write \"~\" except \"$WORKSPACE\"")
DSHC_CODE(gap, kBroadGrant, "broad-grant", Verdict::kStricter, {kWindows},
    "a grant on a drive or a whole profile is not made",
    "It would rewrite the permissions of every file beneath it, and make OpenSSH reject the user's keys. "
    "Name the folders that the program needs.",
    "allow read \"D:/\"", "allow read \"D:/datasets\"")
DSHC_CODE(gap, kSplitDirectory, "split-directory", Verdict::kStricter, {kLandlock, kLinux},
    "a deny inside an allow is met by granting its siblings",
    "Landlock has no deny rule. The directories above the denied path get no rights of their own, so nothing "
    "can be created, renamed or removed in them, which breaks `git add`. Use `run` or bwrap, or accept "
    "`nested-deny`.")
DSHC_CODE(gap, kNestedDeny, "nested-deny", Verdict::kWider, {kLandlock, kLinux},
    "a deny inside an allow is dropped",
    "dshc does this in place of `split-directory` only where the policy accepts it. Limit it with `for`, or "
    "secrets inside allowed trees lose their protection too.")
DSHC_CODE(gap, kNeedsFiles, "needs-files", Verdict::kWider, {kBwrap, kLandlock},
    "a portable list of options or rules cannot hold a deny inside an allow",
    "Only the machine's files tell what a pattern matches and how to hide it. Use bwrap's `sh` format, which looks "
    "at launch; or compile on the machine; or accept the gap `for` the paths that cannot matter there.")
DSHC_CODE(gap, kUnseenLayout, "unseen-layout", Verdict::kPartial, {kBwrap, kLandlock},
    "a portable list of options or rules knows neither the machine's links nor where the parameters lie",
    "An allow follows any link, even one that the program has planted, and a deny does not cover a link's target. "
    "Whatever fills in the parameters must keep them apart from secrets, and never at or above `HOME`. bwrap's "
    "`sh` format has no such gap.")
DSHC_CODE(gap, kProcessFiles, "process-files", Verdict::kWider, {kBwrap, kLandlock, kLinux},
    "a rule on a process's directory in `/proc` cannot be enforced",
    "Those directories do not exist until the program runs. Deny all of `/proc`, or none of its processes.",
    "when linux { deny read \"/proc/*/environ\" }", "when linux { deny read \"/proc\" }")
DSHC_CODE(gap, kExecFilter, "exec-filter", Verdict::kWider, {kBwrap, kLandlock, kSrt, kClaude, kCodex, kMxc},
    "something readable may not be executed",
    "bwrap has no way to mount a tree without execute permission, and the `landlock-run` format no flag for it.",
    "deny exec \"/usr/bin/curl\"", "deny read \"/usr/bin/curl\"")
DSHC_CODE(gap, kNetworkFilter, "network-filter", Verdict::kWider, {kLandlock, kSeatbelt, kBwrap, kWindows, kLinux, kSrt, kClaude, kCodex, kMxc},
    "the back end cannot narrow the network as far as the rules do",
    "No artifact can filter by host, and bwrap cannot filter by port. The message says what accepting the gap "
    "opens. `dshc run` holds host rules with its proxy, except on `landlock`; `compile --proxy-port` leaves them to `dshc proxy`.",
    "allow connect \"example.com:443\"", "allow connect \"*:443\"", Axis::kConnect)
DSHC_CODE(gap, kExternalProxy, "external-proxy", Verdict::kPartial, {kSeatbelt, kLandlock, kBwrap, kWindows},
    "host rules are left to a proxy outside the artifact",
    "With `--proxy-port`, the artifact opens one loopback port, and cannot tell what listens there. Start `dshc "
    "proxy` with the same policy and mode first. A program that ignores the proxy variables reaches no host.",
    "", "", Axis::kConnect)
DSHC_CODE(gap, kProxyLimit, "proxy-limit", Verdict::kStricter, {kBwrap, kLinux},
    "the proxy cannot carry some allowed traffic",
    "`run` holds network rules with a private network. UDP and other protocols stay inside it. Long runs of "
    "`listen` ports, and listeners on one outside address, are not relayed. Where dshc cannot watch the command's "
    "calls, long runs of `connect` ports are reached only through the proxy variables.",
    "", "", Axis::kConnect)
DSHC_CODE(gap, kNoLookup, "no-lookup", Verdict::kStricter, {kLandlock, kLinux},
    "a port is open to every host, but names cannot be looked up",
    "On the host's own network, programs ask the name servers themselves, so the policy has to allow "
    "`udp://*:53`. Below Landlock ABI 10 that opens all UDP, which takes `accept old-kernel`.",
    "", "", Axis::kConnect)
DSHC_CODE(gap, kNoCredential, "no-credential", Verdict::kStricter, {kSeatbelt, kLandlock, kBwrap, kWindows, kSrt, kClaude, kCodex, kMxc},
    "an artifact cannot carry a `credential`",
    "Only `dshc run` has the proxy that adds the key. Under an artifact the variable is a secret like any other, and "
    "holds no placeholder.",
    "allow connect any\ncredential API_KEY for \"https://api.example.com\"",
    "allow connect any\ncredential API_KEY for \"https://api.example.com\"\naccept no-credential because \"only for run\"",
    Axis::kConnect)
DSHC_CODE(gap, kUpstreamProxy, "upstream-proxy", Verdict::kPartial, {kBwrap, kLinux, kSeatbelt},
    "an upstream proxy chooses the address behind an allowed name",
    "dshc refuses a name that resolves here to a private address, but the upstream may resolve it otherwise. "
    "Where the policy denies or excepts addresses on the port, dshc gives the upstream the address that it checked instead.",
    "", "", Axis::kConnect)
DSHC_CODE(gap, kOldKernel, "old-kernel", Verdict::kWider, {kLandlock, kLinux},
    "the Landlock ABI lacks a right that the policy needs",
    "Truncation needs ABI 3, TCP 4, abstract sockets 6, socket files 9 and UDP 10. Below those, the kernel "
    "allows them whatever the policy says.")
DSHC_CODE(gap, kNoReparenting, "no-reparenting", Verdict::kStricter, {kLandlock},
    "Landlock ABI 1 refuses every rename and link between directories",
    "Programs that do not fall back to copying fail. Linux 5.19 lifts this.")
DSHC_CODE(gap, kEnvironment, "environment", Verdict::kPartial, {kSeatbelt, kLandlock, kBwrap, kWindows, kSrt, kClaude, kCodex, kMxc},
    "the artifact cannot carry `env` rules",
    "Whatever starts the program must filter its environment and apply `setenv`, for instance with `env -i`.",
    "allow env \"CI\"", "allow env \"CI\"\naccept environment because \"the job starts it under env -i\"",
    Axis::kEnv)
DSHC_CODE(gap, kMetadata, "metadata", Verdict::kPartial, {kLandlock},
    "chmod, chown, times and extended attributes are not confined",
    "Landlock guards contents and directory entries. The program can still change the mode of any file that "
    "its user owns, except under the broker of `run`.",
    "allow read \"src\"", "allow read \"src\"\naccept metadata because \"the job's user owns nothing else\"")
DSHC_CODE(gap, kOtherProtocols, "other-protocols", Verdict::kPartial, {kLandlock, kLinux},
    "only plain TCP and UDP are confined",
    "Multipath TCP reaches any TCP port, `listen` without `bind` gets a port, and ICMP, SCTP and vsock pass. A "
    "seccomp filter or a network namespace closes these.",
    "allow connect \"*:443\"", "allow connect \"*:443\"\naccept other-protocols because \"a firewall backs it up\"",
    Axis::kConnect)
DSHC_CODE(gap, kSocketFile, "socket-file", Verdict::kPartial, {kBwrap, kLinux, kMxc},
    "socket files and named pipes in readable trees stay reachable",
    "A read-only mount stops neither `connect` nor writing to a pipe. Sockets that a deny names are masked if they exist at launch.",
    "allow read \"/run/app\"", "allow read \"/run/app\"\naccept socket-file because \"none of them grants anything\"")
DSHC_CODE(gap, kHiddenSocket, "hidden-socket", Verdict::kStricter, {kWindows, kBwrap, kLinux},
    "an allowed socket cannot be reached without granting more",
    "bwrap can show a single socket, but not the sockets of a directory whose files may not be read. On Windows "
    "connecting takes write access.",
    "allow socket \"~/run\"", "allow write, socket \"~/run\"")
DSHC_CODE(gap, kAbstractSocket, "abstract-socket", Verdict::kPartial, {kBwrap, kLinux},
    "sharing the network shares the host's abstract sockets",
    "They belong to the network namespace, and include the X server's on many desktops.",
    "allow connect, listen any", "allow connect, listen any\naccept abstract-socket because \"a headless runner\"")
DSHC_CODE(gap, kDeviceWrite, "device-write", Verdict::kPartial, {kBwrap},
    "a readable device is writable too",
    "A device on a read-only mount cannot be opened at all, so bwrap can only grant both or neither.",
    "use \"std/modes\"\nallow connect, listen none",
    "use \"std/modes\"\nallow connect, listen none\naccept device-write because \"writes to them go nowhere\"")
DSHC_CODE(gap, kMovableParent, "movable-parent", Verdict::kPartial, {kSeatbelt},
    "a directory that holds a denied file can be moved to where the deny does not reach",
    "Seatbelt judges a file by its present path, and `**` matches directories that cannot all be pinned. With "
    "`**/.env` denied in the workspace, `mv app $TMPDIR` carries `app/.env` out. Deny the name everywhere with "
    "`/**/`, or keep such files out of writable trees.",
    "allow write \"~/app\", \"~/out\"\ndeny read \"~/app/**/*.key\"",
    "allow write \"~/app\", \"~/out\"\ndeny read \"/**/*.key\"")
DSHC_CODE(gap, kLocalAddresses, "local-addresses", Verdict::kPartial, {kSeatbelt},
    "`localhost` means every address of the machine",
    "A server that listens on that port of another interface is reachable too.",
    "allow connect \"localhost:5432\"",
    "allow connect \"localhost:5432\"\naccept local-addresses because \"it is the same server\"", Axis::kConnect)
DSHC_CODE(gap, kSharedIpc, "shared-ipc", Verdict::kPartial, {kSeatbelt},
    "semaphores and some shared memory are shared with the user's other programs",
    "Python's multiprocessing, PyTorch, OpenMP and LMDB need them, and macOS gives a sandbox none of its own. The "
    "program can disturb another that uses the same names, and read what that one keeps in such memory.",
    "allow read \"src\"", "allow read \"src\"\naccept shared-ipc because \"nothing else runs on the runner\"")
DSHC_CODE(gap, kWithheldService, "withheld-service", Verdict::kStricter, {kSeatbelt},
    "hosts can be reached, but the daemons that look names up or check certificates cannot",
    "They can carry data to any host. A port that is open to every host brings them, unless a deny, an exception, an "
    "`assert deny` or a ceiling's deny rules them out. Behind the proxy, `use \"std/tls\"` allows the certificate checks "
    "of Go programs, gh and the system's curl; accept the gap to keep that way out closed.",
    "allow connect \"*:443\"\ndeny service any", "allow connect \"*:443\"", Axis::kConnect)
DSHC_CODE(gap, kListedParents, "listed-parents", Verdict::kWider, {kSeatbelt},
    "the directories above the workspace can be listed",
    "Claude Code and programs built with Bun fail otherwise, and no rule can name those directories. dshc does this only "
    "where the policy accepts it, as the modules of those agents do. It shows names, not contents, and a deny or an `assert deny` beats it.")
DSHC_CODE(gap, kDetachedProcess, "detached-process", Verdict::kPartial, {kSeatbelt},
    "under `run`, a process that leaves the command's process group outlives the run",
    "macOS has no way to find all of a command's descendants. Such a process stays confined.")
DSHC_CODE(gap, kSharedProxy, "shared-proxy", Verdict::kPartial, {kSeatbelt},
    "under `run`, the machine's other programs can use the proxy",
    "It listens on the host's loopback, and asks for no password, which ssh could not send. They reach only what the "
    "policy allows, through the upstream proxy if there is one, and the audit log takes them for the command.",
    "", "", Axis::kConnect)
DSHC_CODE(gap, kApproximatePattern, "approximate-pattern", Verdict::kStricter, {kSeatbelt, kBwrap},
    "`?` or a bracket is exact for ASCII names only",
    "Whether Seatbelt's regular expressions count bytes or characters is not known, and bwrap's portable wrapper "
    "counts bytes. For other characters an allow matches less, and a deny more.",
    "allow read \"logs/day-?\"", "allow read \"logs/day-[0-9]\"")
DSHC_CODE(gap, kAmbientAccess, "ambient-access", Verdict::kPartial, {kWindows},
    "the account keeps what the system grants to every user",
    "That includes reading most of the system drive, writing `C:/ProgramData`, `C:/Users/Public` and folders "
    "directly under a drive, named pipes, loopback connections and the system's DNS. The account can also "
    "write its own profile, and read the attributes of the folders above a grant.",
    "allow read \"src\"", "allow read \"src\"\naccept ambient-access because \"the runner is discarded after the job\"")
DSHC_CODE(gap, kSharedSession, "shared-session", Verdict::kPartial, {kWindows},
    "the command can reach the other programs of the session that starts it",
    "Windows gives a secondary logon the caller's logon SID and desktop. The command can then read the memory of the "
    "user's other programs and end them, and use their windows, the keyboard and the clipboard. Start it from a session "
    "that holds nothing else, as on a runner.",
    "allow read \"src\"", "allow read \"src\"\naccept shared-session because \"nobody else uses the runner's session\"")
DSHC_CODE(gap, kUnsearchedLink, "unsearched-link", Verdict::kPartial, {kLinux, kBwrap},
    "`run --live` does not search for links that a deny matches",
    "What such a link leads to keeps the rights of its own name. A link does pass its deny on if it exists at launch, "
    "and is at the top of a tree or is named without `**`.")
DSHC_CODE(gap, kDroppedRule, "dropped-rule", Verdict::kWider, {kSrt, kClaude, kCodex, kMxc},
    "another tool's settings cannot say a rule",
    "None of these tools can deny writing by pattern on Linux, and mxc has no patterns at all. Name the paths "
    "themselves, or accept the gap `for` those that do not matter.",
    "allow write \"out\"\ndeny write \"out/**/*.keep\"", "allow write \"out\"\ndeny write \"out/keep\"")
DSHC_CODE(gap, kImplicitGrant, "implicit-grant", Verdict::kPartial, {kSrt, kClaude, kCodex, kMxc},
    "another tool allows something by itself",
    "Each has devices and a temporary directory that stay open, and on macOS a baseline of system files and services.",
    "allow read \"src\"", "allow read \"src\"\naccept implicit-grant because \"the tool's scratch space\"")
DSHC_CODE(gap, kLostAllow, "lost-allow", Verdict::kStricter, {kSrt, kClaude, kCodex, kMxc},
    "another tool denies something that the policy allows",
    "Its settings cannot grant it, or the tool protects it by itself. The standard library's allows are not reported.",
    "allow connect \"192.0.2.0/24\"", "allow connect \"192.0.2.7\"")
