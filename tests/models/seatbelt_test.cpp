// Compiles policies to Seatbelt profiles, and asks a model of macOS what each profile allows.
#include <doctest/doctest.h>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "tests/models/lowered.hpp"
#include "tests/models/modelled_profile.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

TEST_CASE("random path policies decide alike, with parameters bound and unbound") {
  for (unsigned seed = 0; seed < rounds(2000); ++seed) {
    twin::Dice dice(seed);
    // The workspace may turn out to be anywhere, even around the home directory.
    const Values values{{"HOME", "/a/b"}, {"WORKSPACE", dice.pick({"/b", "/a", "/a/b/a"})}};
    twin::Policy policy = dice.policy(path_axes(), 6, [&] {
      const std::string pattern = random_path_pattern(dice);
      return pattern == "any" ? pattern
                              : dice.pick({"", values.at("HOME"), values.at("WORKSPACE")}) +
                                    (dice.one_in(5) ? "/." : pattern);
    });
    const Loaded loaded(policy.text({{values.at("HOME"), "~"}, {values.at("WORKSPACE"), "$WORKSPACE"}}));
    policy.ignore_case = true;
    for (twin::Rule& rule : policy.rules) {
      for (Words* items : {&rule.items, &rule.excepts}) {
        for (std::string& item : *items) item.resize(item.size() - (item.ends_with("/.") ? 2 : 0));
      }
    }
    Words subjects;
    for (int i = 0; i < 25; ++i)
      subjects.push_back(dice.pattern({"", "/a/b", values.at("WORKSPACE")},
                                      {"a", "b", "A", "ab", "aB", ".a", "c", "bb"}, 3));
    const bool with_values = seed % 2 == 0;
    const Lowered lowered(loaded.effective(Os::kMacos, with_values ? values : Values{}), "seatbelt");
    INFO("seed ", seed, "\n", loaded.policy().source().text(), lowered.artifact);
    const ModelledProfile profile(lowered.artifact, with_values ? Values{} : values,
                                  {seed % 3 == 0, seed % 5 != 0});
    REQUIRE(profile.departure(path_axes(), subjects, oracle_of(policy), true) == "");
    // If a parameter's value is given only at launch, and differs in letter case from a path, the profile may
    // deny too much. The check above showed that it never allows too much; the exact one below skips such
    // paths.
    std::erase_if(subjects, [&](const std::string& subject) {
      return std::ranges::any_of(values, [&](const auto& v) {
        return !with_values && fold_case(subject).starts_with(v.second) && !subject.starts_with(v.second);
      });
    });
    REQUIRE(profile.departure(path_axes(), subjects, oracle_of(policy)) == "");
  }
}

TEST_CASE("a profile denies the secrets that no `secret` statement names") {
  const Loaded loaded(R"(use "preset/coding-agent"
    allow connect "*:443"
    credential API_KEY from "keys/api.yaml" for "https://api.test"
    expose "keys" because "a test"
    assert deny read "**/.env")");
  const Values values{{"HOME", "/h"}, {"WORKSPACE", "/w"}, {"TMPDIR", "/t"}};
  const ModelledProfile profile(Lowered(loaded.effective(Os::kMacos, values), "seatbelt").artifact, {}, {});
  const auto oracle = [](const std::string& /*axis*/, const std::string& path) {
    return path.ends_with("other");
  };
  CHECK(profile.departure(
            {"read", "write"},
            {"/w/keys/api.yaml", "/w/keys/other", "/w/node_modules/a/.env", "/w/node_modules/a/other"},
            oracle) == "");
}

TEST_CASE("random network and service policies decide alike, unless a gap says otherwise") {
  unsigned compared = 0;
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    twin::Dice dice(seed);
    const bool network = seed % 2 == 0;
    const Words axes = network ? Words{"connect", "listen"} : Words{"service"};
    const twin::Policy policy = dice.policy(axes, 3, [&] {
      if (!network) return random_name(dice);
      return dice.one_in(5)
                 ? random_endpoint(dice)
                 : dice.pick({"*", "any", "*:80", "*:443-444", "*:81-65535", "udp://*:80", "localhost:80"});
    });
    const Loaded loaded(policy.text());
    const Lowered lowered(loaded.effective(Os::kMacos), "seatbelt");
    if (lowered.gaps.contains("network-filter")) continue;
    ++compared;
    Words subjects = network ? sample_endpoints() : Words{"A", "B", "a", "b", "AB", "CB", "A_", "B_C", "CCC"};
    std::erase_if(subjects, [](const std::string& subject) {
      return has(subject, ".a.test") || has(subject, "192.0.2.");
    });
    INFO("seed ", seed, "\n", policy.text(), lowered.artifact);
    REQUIRE(ModelledProfile(lowered.artifact, {}).departure(axes, subjects, oracle_of(policy)) == "");
  }
  CHECK(compared > rounds(200));
}

/// Compiles the policy `text`, applies `change` to the profile, and returns the first access that the profile
/// decides differently from the policy, or "". `with_values` gives the parameters at compile time, not at
/// launch.
std::string golden_departure(const std::string& text, bool with_values,
                             const std::function<void(std::string&)>& change = {}) {
  const Loaded loaded(text);
  Values values = mac_values();
  const EffectivePolicy effective = loaded.effective(Os::kMacos, values);
  std::string profile = Lowered(with_values ? effective : loaded.effective(Os::kMacos), "seatbelt").artifact;
  if (change) change(profile);
  const std::set<std::string> paths = paths_around(effective);
  Words subjects(paths.begin(), paths.end());
  subjects.insert(subjects.end(),
                  {values["WORKSPACE"] + "/xenv", "/x" + values["WORKSPACE"] + "/.env.example/.env",
                   "/private/tmp/t" + values["WORKSPACE"] + "/.env"});
  return ModelledProfile(profile, with_values ? Values{} : values)
      .departure(path_axes(), subjects, [&](const std::string& axis, const std::string& path) {
        return effective.allowed(find_axis(axis).value()).contains(canonical_path(path, Os::kMacos).value());
      });
}

TEST_CASE("every golden policy decides alike") {
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    for (const bool with_values : {true, false})
      CHECK_MESSAGE(golden_departure(policy, with_values) == "", policy);
  }
}

TEST_CASE("the comparison notices a dropped exclusion, anchor or escape") {
  const std::vector<std::pair<std::string, std::string>> mutations{
      {R"((workspace "/.mcp.json"))", ""},
      {"(require-not\n", "(require-any\n"},
      {R"("^" (regex-quote)", "(regex-quote"},
      {"(/|$)", ""},
      {R"(\\.[eE])", ".[eE]"},
      {"(regex-quote ", "(string-append "},
      {"(/[^/]+)*", "(?:/[^/]+)*"},
  };
  for (const auto& mutation : mutations) {
    const auto change = [&](std::string& text) { text = replaced(text, mutation.first, mutation.second); };
    CHECK_MESSAGE(golden_departure(read_file(source_path("docs/examples/agent.dsh")), false, change) != "",
                  mutation.first);
  }
}

TEST_CASE("awkward characters stay text, and beyond ASCII a profile errs only towards denying") {
  const Words names{"a\"b", "a\\b", "(x)|y", "é",    "É", "e\u0301", "]", "^",
                    "-",    "a.b",  "axb",   "测试", "$", "ü1",      "u1"};
  Words subjects;
  for (const std::string& name : names) subjects.push_back("/d/" + name);
  for (const std::string pattern :
       {R"(a""b*)", R"(a[\]?)", "(x)|y*", "É*", "[]^-]", "[!é]", "?", "??", "a.b*", "[测ü]*", "[$]*"}) {
    for (const std::string& policy :
         {"allow read \"/d/" + pattern + "\"", "allow read \"/d\"\ndeny read \"/d/" + pattern + "\""}) {
      const Loaded loaded(policy);
      const Lowered lowered(loaded.effective(Os::kMacos), "seatbelt");
      for (const bool bytes : {true, false}) {
        INFO(policy, "\n", lowered.artifact);
        CHECK(ModelledProfile(lowered.artifact, {}, {false, bytes})
                  .departure(
                      {"read"}, subjects,
                      [&](const auto&, const auto& path) {
                        return loaded.allows(Axis::kRead, path, Os::kMacos);
                      },
                      lowered.gaps.contains("approximate-pattern")) == "");
      }
    }
  }
}

TEST_CASE("directories above a protected path are pinned, and others are not") {
  const Loaded loaded(read_file(source_path("docs/examples/agent.dsh")));
  const ModelledProfile profile(Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact, mac_values());
  const std::string workspace = mac_values().at("WORKSPACE");
  for (const char* operation : {"file-write-unlink", "file-write-create"}) {
    INFO(operation);
    const auto allowed = [&](const std::string& path) {
      return profile.allows({operation, workspace + path, {{"vnode-type", "DIRECTORY"}}});
    };
    for (const char* pinned : {"", "/.git", "/.GIT", "/sub/.git", "/.git/hooks", "/.claude"})
      CHECK_MESSAGE(!allowed(pinned), pinned);
    for (const char* free : {"/scratch", "/sub/deep", "/.git/objects/ab", "/.git/index.lock"})
      CHECK_MESSAGE(allowed(free), free);
  }
}

TEST_CASE("a program can walk to what is allowed, and learns nothing of denied paths or of other files") {
  const Loaded loaded(read_file(source_path("docs/examples/agent.dsh")));
  const ModelledProfile profile(Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact, mac_values());
  const auto examines = [&](const std::string& path, const char* type) {
    return profile.allows({"file-read-metadata", path, {{"vnode-type", type}}});
  };
  for (const char* parent : {"/Users", "/Users/u", "/Users/u/.ssh", "/private/tmp", "/opt/elsewhere/bin"})
    CHECK_MESSAGE(examines(parent, "DIRECTORY"), parent);
  CHECK(examines("/tmp", "SYMLINK"));
  CHECK_FALSE(examines("/Users/u/.ssh/id_rsa", "REGULAR-FILE"));
  CHECK_FALSE(examines("/Users/u/.ssh/id_rsa", "SYMLINK"));
  CHECK_FALSE(examines("/Users/u/.aws/sso", "DIRECTORY"));
  CHECK_FALSE(examines("/Users/u/notes.txt", "REGULAR-FILE"));
  CHECK_FALSE(profile.allows({"file-read-data", "/opt/elsewhere/bin", {{"vnode-type", "DIRECTORY"}}}));
}

TEST_CASE("every profile has the baseline, and nothing dangerous") {
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    INFO(policy);
    const Loaded loaded(policy);
    const std::string text = Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact;
    const ModelledProfile profile(text, mac_values());
    for (const Access& needed : std::vector<Access>{{"file-read-data", "/"},
                                                    {"process-fork"},
                                                    {"signal", "", {{"target", "same-sandbox"}}},
                                                    {"process-info-pidinfo", "", {{"target", "self"}}},
                                                    {"sysctl-read", "", {{"sysctl-name", "hw.ncpu"}}}}) {
      CHECK_MESSAGE(profile.allows(needed), needed.operation);
    }
    if (has(policy, "std/") || has(policy, "preset/")) {
      CHECK(profile.allows({"file-map-executable", "/usr/lib/dyld"}));
      CHECK_FALSE(profile.allows({"file-read-data", "/dev/ttys007"}));
    }
    std::vector<Access> dangerous{
        {"lsopen"},
        {"appleevent-send"},
        {"hid-control"},
        {"nvram*"},
        {"iokit-get-properties"},
        {"user-preference-read"},
        {"signal", "", {{"target", "others"}}},
        {"process-info-pidinfo", "", {{"target", "others"}}},
        {"sysctl-read", "", {{"sysctl-name", "kern.procargs2"}}},
        {"sysctl-read", "", {{"sysctl-name", "kern.proc.all"}}},
        {"ipc-posix-shm-read-data", "", {{"ipc-posix-name", "/another-program"}}},
        {"iokit-open", "", {{"iokit-registry-entry-class", "IOHIDParamUserClient"}}},
        {"system-fcntl", "", {{"fcntl-command", "80"}}},
        {"file-clone", "/Users/u", {{"vnode-type", "DIRECTORY"}}},
        {"file-ioctl", "/dev/tty", {{"ioctl-command", "2147578994"}}},
        {"network-outbound", "/private/var/run/docker.sock"}};
    for (const char* service :
         {"SecurityServer", "pasteboard.1", "coreservices.launchservicesd", "cfprefsd.daemon"}) {
      dangerous.push_back({"mach-lookup", "", {{"global-name", "com.apple." + std::string(service)}}});
    }
    for (const Access& access : dangerous) CHECK_MESSAGE(!profile.allows(access), access.operation);
    for (const char* forbidden : {"no-sandbox", "#\"", "(import"}) CHECK_FALSE(has(text, forbidden));
  }
}

TEST_CASE("TinyScheme reads the strings that the policy meant") {
  if (!installed("tinyscheme")) return;
  const std::string path =
      "/w/\"q\" \\n \\\" ; (x) é 测试/" + std::string(200, 'a') + "/" + std::string(200, '"');
  const Loaded loaded("allow read \".\", \"a\", \"b\", \"c\", \"d\"");
  const Scratch scratch;
  scratch.write("profile.sb",
                Lowered(loaded.effective(Os::kMacos, {{"WORKSPACE", path}}), "seatbelt").artifact);
  const Result result = run({"tinyscheme", source_path("tests/models/subpaths.scm")}, {scratch.root()});
  CHECK_MESSAGE(result.out.starts_with(path + "\n"), result.out, result.err);
}

}  // namespace
}  // namespace test
