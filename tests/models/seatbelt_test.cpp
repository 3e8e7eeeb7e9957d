// Compiles policies to Seatbelt profiles, and asks a model of macOS (seatbelt_model.hpp) what each profile
// allows. Apple does not document which rule wins, so the answer must be right under every plausible order.
#include <doctest/doctest.h>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"
#include "tests/models/lowered.hpp"
#include "tests/models/seatbelt_model.hpp"
#include "tests/property/generators.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;
using sbpl::Access, sbpl::Reading;

constexpr std::array kReadings{Reading::kApple, Reading::kLastMatch, Reading::kFilteredFirst,
                               Reading::kFirstMatch, Reading::kDenyWins};
using Oracle = std::function<bool(const std::string& axis, const std::string& subject)>;

class Profile {
 public:
  Profile(const std::string& text, const Values& parameters, sbpl::RegexModel model = {})
      : source_("profile.sb", text), evaluator_(sbpl::read_profile(source_, parameters), model) {}

  [[nodiscard]] bool allows(const Access& access) const { return evaluator_.allows(access); }
  [[nodiscard]] const std::vector<sbpl::Rule>& rules() const { return evaluator_.rules(); }

  /// The first access that the profile, under some order of rules, decides differently from the policy, or ""
  /// if there is none. With `at_most`, the profile may deny what the policy allows.
  [[nodiscard]] std::string departure(const Words& axes, const Words& subjects, const Oracle& policy,
                                      bool at_most = false) const {
    for (const std::string& axis : axes) {
      for (const std::string& subject : subjects) {
        const bool allowed = policy(axis, subject);
        for (const Access& access : accesses(axis, subject)) {
          // The profile may forbid removing or creating a directory above a protected path, although the
          // policy allows writing there, because renaming that directory would move the path out from under
          // its deny.
          const bool may_deny =
              at_most || access.operation == "file-write-unlink" || access.operation == "file-write-create";
          const auto departs = [&](Reading r) {
            return evaluator_.allows(access, r) != allowed && !(allowed && may_deny);
          };
          if (std::ranges::any_of(kReadings, departs)) return access.operation + " " + subject;
        }
      }
    }
    return "";
  }

 private:
  static std::vector<Access> accesses(const std::string& axis, const std::string& subject) {
    if (axis == "read") return {{"file-read-data", subject}};
    if (axis == "write")
      return {{"file-write-data", subject}, {"file-write-unlink", subject}, {"file-write-create", subject}};
    if (axis == "exec" || axis == "socket")
      return {{axis == "exec" ? "process-exec" : "network-outbound", subject}};
    if (axis == "service") return {{"mach-lookup", "", {{"global-name", subject}}}};
    const bool udp = subject.starts_with("udp://");
    const Words parts = split(subject.substr(udp ? 6 : 0), ':');
    return {{axis == "connect" ? "network-outbound" : "network-inbound",
             "",
             {},
             udp ? "udp" : "tcp",
             parts[0],
             parts[1]}};
  }

  Source source_;
  sbpl::Evaluator evaluator_;
};

Words path_axes() { return {"read", "write", "exec", "socket"}; }
Values mac_values() {
  return {{"HOME", "/Users/u"}, {"WORKSPACE", "/Users/u/my (w)+"}, {"TMPDIR", "/private/tmp/t"}};
}

Oracle oracle_of(const twin::Policy& policy) {
  return
      [policy](const std::string& axis, const std::string& subject) { return policy.allows(axis, subject); };
}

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
    const Profile profile(lowered.artifact, with_values ? Values{} : values, {seed % 3 == 0, seed % 5 != 0});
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
    REQUIRE(Profile(lowered.artifact, {}).departure(axes, subjects, oracle_of(policy)) == "");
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
  for (const char* name : {"SDK", "APP"}) values[name] = "/opt/a \"b\" [c] é";
  const EffectivePolicy effective = loaded.effective(Os::kMacos, values);
  std::string profile = Lowered(with_values ? effective : loaded.effective(Os::kMacos), "seatbelt").artifact;
  if (change) change(profile);
  const std::set<std::string> paths = paths_around(effective);
  Words subjects(paths.begin(), paths.end());
  subjects.insert(subjects.end(),
                  {values["WORKSPACE"] + "/xenv", "/x" + values["WORKSPACE"] + "/.env.example/.env",
                   "/private/tmp/t" + values["WORKSPACE"] + "/.env"});
  return Profile(profile, with_values ? Values{} : values)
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
      {R"((subpath (string-append (param "WORKSPACE") "/.mcp.json")))", ""},
      {"(require-not (regex", "(require-any (regex"},
      {R"("^" (regex-quote)", "(regex-quote"},
      {"(/|$)", ""},
      {R"(\\.[eE])", ".[eE]"},
      {"(regex-quote ", "(string-append "},
      {"(/[^/]+)*", "(?:/[^/]+)*"},
  };
  for (const auto& mutation : mutations) {
    const auto change = [&](std::string& text) {
      for (std::size_t at = 0; (at = text.find(mutation.first, at)) != std::string::npos;
           at += mutation.second.size()) {
        text.replace(at, mutation.first.size(), mutation.second);
      }
    };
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
        CHECK(Profile(lowered.artifact, {}, {false, bytes})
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
  const Profile profile(Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact, mac_values());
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
  for (const char* parent : {"/Users", "/Users/u", "/Users/u/.ssh", "/tmp", "/private/tmp"})
    CHECK_MESSAGE(profile.allows({"file-read-metadata", parent}), parent);
  CHECK_FALSE(profile.allows({"file-read-metadata", "/Users/u/.ssh/id_rsa"}));
}

TEST_CASE("every profile has the baseline, and nothing dangerous") {
  for (const std::string& policy : golden_policies(Os::kMacos)) {
    INFO(policy);
    const Loaded loaded(policy);
    Values values = mac_values();
    values["SDK"] = values["APP"] = "/opt/x";
    const std::string text = Lowered(loaded.effective(Os::kMacos), "seatbelt").artifact;
    const Profile profile(text, values);
    for (const Access& needed : std::vector<Access>{{"file-read-data", "/"},
                                                    {"process-fork"},
                                                    {"signal", "", {{"target", "same-sandbox"}}},
                                                    {"process-info-pidinfo", "", {{"target", "self"}}},
                                                    {"sysctl-read", "", {{"sysctl-name", "hw.ncpu"}}}}) {
      CHECK_MESSAGE(profile.allows(needed), needed.operation);
    }
    if (has(policy, "std/") || has(policy, "preset/"))
      CHECK(profile.allows({"file-map-executable", "/usr/lib/dyld"}));
    std::vector<Access> dangerous{{"lsopen"},
                                  {"appleevent-send"},
                                  {"hid-control"},
                                  {"nvram*"},
                                  {"iokit-get-properties"},
                                  {"user-preference-read"},
                                  {"signal", "", {{"target", "others"}}},
                                  {"process-info-pidinfo", "", {{"target", "others"}}},
                                  {"sysctl-read", "", {{"sysctl-name", "kern.procargs2"}}},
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

TEST_CASE("a profile too large for Apple's compiler is refused") {
  std::string policy;
  for (int i = 0; i < 2000; ++i) policy += sformat("allow read \"/data/{:040}\"\n", i);
  const Loaded loaded(policy);
  CHECK_THROWS_AS(Lowered(loaded.effective(Os::kMacos), "seatbelt"), Refusal);
}

TEST_CASE("TinyScheme reads the strings that the policy meant") {
  if (!installed("tinyscheme")) return;
  const std::string path =
      "/w/\"q\" \\n \\\" ; (x) é 测试/" + std::string(200, 'a') + "/" + std::string(200, '"');
  const Loaded loaded("allow read \".\"");
  const Scratch scratch;
  scratch.write("profile.sb",
                Lowered(loaded.effective(Os::kMacos, {{"WORKSPACE", path}}), "seatbelt").artifact);
  scratch.write("subpaths.scm", R"(
    (define (walk x)
      (cond ((not (pair? x)))
            ((eq? (car x) 'subpath) (display (eval (cadr x))) (newline))
            (else (for-each walk x))))
    (define port (open-input-file "profile.sb"))
    (do ((form (read port) (read port))) ((eof-object? form)) (walk form)))");
  const Result result = run({"tinyscheme", "subpaths.scm"}, {scratch.root()});
  CHECK_MESSAGE(result.out == path + "\n", result.err);
}

}  // namespace
}  // namespace test
