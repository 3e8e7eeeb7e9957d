// Errors in reading a policy. all.inc describes the form of an entry.
DSHC_CODE(reading, kInvalidText, "invalid-text",
    "the file is not UTF-8 or UTF-16 text",
    "A policy is UTF-8, or UTF-16 with a byte-order mark. dshc does not guess another encoding, since a "
    "wrong guess would change the paths that the rules name.")
DSHC_CODE(reading, kInvalidCharacter, "invalid-character",
    "a character is invisible, or only looks like a quote",
    "Control, bidirectional and invisible characters make a rule say something other than what a "
    "reviewer sees. Curly quotes usually come from a word processor.",
    "deny read “private”", "deny read \"private\"")
DSHC_CODE(reading, kSyntaxError, "syntax-error",
    "a statement is malformed",
    "The message names what was expected. Reading goes on at the next statement, so one run shows "
    "several mistakes.",
    "allow read \"docs\" \"src\"", "allow read \"docs\", \"src\"")
DSHC_CODE(reading, kUnknownWord, "unknown-word",
    "a keyword, axis, system or target is misspelt",
    "A word that dshc does not know is never skipped, because the rule would look active and not be.",
    "deny raed \"private\"", "deny read \"private\"")
DSHC_CODE(reading, kUnsupportedVersion, "unsupported-version",
    "the policy is written for another version of the language",
    "A later version may give a statement a meaning that this dshc would get wrong.",
    "dsh 2\nuse \"preset/ci-build\"", "dsh 1\nuse \"preset/ci-build\"")
DSHC_CODE(reading, kMisplacedStatement, "misplaced-statement",
    "a statement stands where it cannot apply",
    "`dsh` comes first. `use`, `systems`, `ceiling`, `param`, `mode`, `default mode`, `escalate` and "
    "`approval` stand at the top level. A `when` cannot contradict the block around it.",
    "when linux { use \"std/dns\" }", "use \"preset/ci-build\"\nuse \"std/dns\"")
DSHC_CODE(reading, kUnknownModule, "unknown-module",
    "the standard library has no such module",
    "Names that start with `std/` or `preset/` are built in. Write `./std/...` for a file of your own.",
    "use \"preset/ci-biuld\"", "use \"preset/ci-build\"")
DSHC_CODE(reading, kMissingFile, "missing-file",
    "a file that `use` or `ceiling` names cannot be read",
    "The path starts from the directory of the file that names it, or from one of the module path, and must "
    "lead to a regular file.",
    "use \"ci-build\"", "use \"preset/ci-build\"")
DSHC_CODE(reading, kAmbiguousModule, "ambiguous-module",
    "a file that `use` or `ceiling` names is found in two places",
    "It is looked for beside the file that names it, in `module-path` and in `DSHC_PATH`. None of them wins, or a "
    "planted file could replace the organisation's. Remove one, or write `./` for the one beside the policy.")
DSHC_CODE(reading, kCycle, "cycle",
    "something is defined by means of itself",
    "Files, ceilings, sets and parameters' defaults cannot refer back to themselves.",
    "set docs = \"docs\", docs\nallow read docs", "set docs = \"docs\"\nallow read docs")
DSHC_CODE(reading, kDuplicateName, "duplicate-name",
    "a set or mode is declared twice, or a built-in parameter again",
    "A set may be declared once for each system. A mode is declared once, and added to with `when mode`.",
    "mode build\nmode build { allow read \"src\" }", "mode build\nwhen mode build { allow read \"src\" }")
DSHC_CODE(reading, kConflict, "conflict",
    "two statements give one thing different values",
    "A file overrides the files it uses for a parameter's default, `default mode`, `systems` and "
    "`setenv`. Between statements of one file, or of unrelated files, dshc does not choose.",
    "setenv CI = \"1\"\nsetenv CI = \"true\"", "setenv CI = \"true\"")
DSHC_CODE(reading, kInvalidCredential, "invalid-credential",
    "a `credential` does not name one file and exact endpoints",
    "Each endpoint is `https://HOST` with an optional port, or `http://` on loopback. A wildcard could send the key to a "
    "host that someone else controls.",
    "allow connect \"*.example.com\"\ncredential API_KEY for \"https://*.example.com\"",
    "allow connect \"*.example.com\"\ncredential API_KEY for \"https://api.example.com\"")
DSHC_CODE(reading, kInvalidName, "invalid-name",
    "a name is not allowed for a set or parameter",
    "A parameter is named in capitals. `any`, `none` and `secrets` cannot name a set.",
    "param cache = \"~/.cache/build\"", "param CACHE = \"~/.cache/build\"\nallow write \"$CACHE\"")
DSHC_CODE(reading, kUnknownSet, "unknown-set",
    "an item names no set",
    "A bare word among items is a set's name. Paths and other text need quotes.",
    "allow read src", "allow read \"src\"")
DSHC_CODE(reading, kUnknownMode, "unknown-mode",
    "no mode has this name",
    "`when mode`, `default mode` and `escalate` refer to modes that a `mode` statement declares.",
    "mode build\ndefault mode biuld", "mode build\ndefault mode build")
DSHC_CODE(reading, kUnknownParameter, "unknown-parameter",
    "a `$NAME` is not declared",
    "Only `HOME`, `WORKSPACE`, `TMPDIR` and `GIT_DIR` are built in. Environment variables are not read "
    "unless a parameter says `from env`.",
    "allow read \"$SDK\"", "param SDK from env\nallow read \"$SDK\"")
DSHC_CODE(reading, kUnknownCode, "unknown-code",
    "`accept` names no warning or gap", "`dshc checks` lists the codes.",
    "accept late-paths because \"the tree is frozen\"", "accept late-path because \"the tree is frozen\"")
DSHC_CODE(reading, kNotAcceptable, "not-acceptable",
    "`accept` names an error",
    "Errors of the policy have to be mended. A secret that the program needs is named with `expose`.",
    "allow read \"~/.npmrc\"\naccept secret-readable because \"private packages\"",
    "allow read \"~/.npmrc\"\nexpose \"~/.npmrc\" because \"private packages\"")
DSHC_CODE(reading, kEmptyReason, "empty-reason",
    "a `because` is empty", "The reason is what a reviewer judges the exception by.",
    "accept metadata because \"\"", "accept metadata because \"the files belong to another user\"")
DSHC_CODE(reading, kInvalidPattern, "invalid-pattern",
    "a path, name or regular expression is malformed",
    "Forms that other tools read in different ways, such as `..`, `a**b` and `%NAME%`, are refused.",
    "deny read \"**.pem\"", "deny read \"**/*.pem\"")
DSHC_CODE(reading, kInvalidEndpoint, "invalid-endpoint",
    "an endpoint is malformed",
    "An endpoint is a host and a port. Nothing below HTTP could enforce a URL's path.",
    "allow connect \"https://example.com/api\"", "allow connect \"https://example.com\"")
DSHC_CODE(reading, kInvalidSettings, "invalid-settings",
    "`dshc.yaml`, or another tool's file, is malformed",
    "It is not JSON, YAML, TOML or SBPL, or it has a value of the wrong kind, or `dshc.yaml` has an unknown key.")
DSHC_CODE(reading, kUnsupportedSetting, "unsupported-setting",
    "another tool's file has a restriction that dshc cannot express or understand",
    "Dropping it would make the policy allow more than the file does, and the checks speak of another sandbox.")
DSHC_CODE(reading, kLimitExceeded, "limit-exceeded",
    "the policy passes a limit of the language",
    "The limits keep every command quick on any input. The message names the one that was passed.",
    "deny read \"{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b}\"",
    "deny read \"./[a-d][a-d][a-d][a-d][a-d][ab]\"")
