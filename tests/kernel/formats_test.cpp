// The formats of bwrap and Landlock other than the default JSON, each tried on the real kernel.
#include <doctest/doctest.h>

#include "tests/kernel/confined.hpp"

namespace test {
namespace {

TEST_CASE("bwrap takes the args format") {
  on({"bwrap"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/a \"b\"\nws/caf\xE9.key");
    const Confined confined(scratch, target, plain("allow read \".\"\ndeny read \"*.key\""), user,
                            {"--format", "args"});
    CHECK(run({"sh", "-c", "bwrap --args 3 -- sh -c 'cat *' 3<../artifact.json"}, confined.launch()).out ==
          "ws/a \"b\"\n");
  });
}

TEST_CASE("the sh format passes the same variables as run, and is clean under shellcheck") {
  if (!installed("shellcheck")) return;
  on({"bwrap"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("it's $(x) `y` “z”/a");
    const std::string policy =
        std::string(kBase) + "allow read \"" + (scratch / "it's [$](x) `y` “z”\"\n") +
        "allow env \"APP_*\", \"[x-z]?\" except \"APP_[!A-M]\"\nexpose env \"APP_URL\" because \"x\"\n"
        "secret value \"^(?:acme|ACME)\\.\\d{4}$\"\nsetenv MODE = \"it's ~ [$]x\"\nsetenv WHERE = \"~/a b\"";
    const Confined confined(scratch, target, policy, user, {"--format", "sh"});
    CHECK_FALSE(has(confined.compiled().err, "[environment]"));
    Launch launch = confined.launch();
    launch.environment.insert({{"APP_A", "two\nlines"},
                               {"APP_N", "x"},
                               {"app_lower", "x"},
                               {"APP_TOKEN", "x"},
                               {"APP_URL", "db://u:p@h"},
                               {"APP_B", "x\nghp_" + std::string(36, 'x')},
                               {"APP_C", "https://u:p@h/"},
                               {"APP_D", "acme.1234"},
                               {"APP_E", "acmex1234"},
                               {"APP_F", "task-" + std::string(30, 'a')},
                               {"y1", "x"},
                               {"a1", "x"},
                               {"odd name*", "x"},
                               {"MODE", "x"}});
    const Words listing{"sh", "-c", "env -u PWD -u TMPDIR -u _ -u SHLVL | sort"};
    const std::string expected =
        run(Words{scratch / "bin/dshc", "run", "../policy.dsh", "-t", "bwrap", "--"} + listing, launch).out;
    CHECK(has(expected, "APP_E"));
    CHECK(has(expected, "APP_F"));
    CHECK(has(expected, "y1"));
    CHECK_FALSE(has(expected, "APP_D"));
    for (const char* shell : {"sh", "bash"})
      CHECK(run(Words{shell, "../artifact.json"} + listing, launch).out == expected);
    CHECK(run({"sh", "../artifact.json", "sh", "-c", "cat ../it*/a; exit 7"}, launch).status == 7);
    const Result lint =
        run({"shellcheck", "../artifact.json"}, {launch.directory, "", {{"LC_ALL", "C.UTF-8"}}});
    CHECK(lint.status == 0);
    CHECK(has(Confined(scratch, target, policy + "\nsecret value \"\\pL{90}\"", user, {"--format", "sh"})
                  .compiled()
                  .err,
              "target-limit"));
  });
}

TEST_CASE("the sh format withholds a credential that spans lines") {
  on({"bwrap"}, [](const std::string& target, const Scratch& scratch, User user) {
    const std::string policy = std::string(kBase) + "allow env \"APP_*\"\nsecret value \"acme\\s+[0-9]{4}$\"";
    Launch launch = Confined(scratch, target, policy, user, {"--format", "sh"}).launch();
    launch.environment.insert({{"APP_A", "acme\n\n1234"}, {"APP_B", "acme\n123"}});
    CHECK(run({"sh", "../artifact.json", "sh", "-c", "echo ${APP_A+a} ${APP_B+b}"}, launch).out == "b\n");
  });
}

TEST_CASE("the Landlock exports hold the files that the policy names") {
  on({"landlock"}, [](const std::string& target, const Scratch& scratch, User user) {
    scratch.plant("ws/$a/x\nws/b/x\nws/b/hidden");
    const std::string policy = plain(
        "allow write \"[$]a\"\nallow read \"b\"\ndeny read \"b/hidden\"\naccept network-filter because "
        "\"x\"");
    const Attempts attempts{allowed("append", "$a/x"), allowed("read", "b/x"), denied("append", "b/x"),
                            denied("read", "b/hidden")};
    // The tools that read these formats are not installed. So the test translates each export into a ruleset,
    // as the tool would, and the prober loads that ruleset.
    const auto check_export = [&](const std::string& format, const json& handled, const json& paths) {
      scratch.write("ruleset.json",
                    json{{"handled", {{"fs", handled}, {"net", json::array()}, {"scoped", json::array()}}},
                         {"paths", paths},
                         {"ports", json::array()}}
                        .dump());
      const Result result = run(
          Words{scratch / "bin/dshc_prober", "--landlock", "../ruleset.json"} + prober_arguments(attempts),
          scratch.launch(user));
      check_outcomes(attempts, result, "the format " + format, user);
    };
    const json config =
        json::parse(Confined(scratch, target, policy, user, {"--format", "landlockconfig"}).compiled().out);
    json paths;
    for (const json& rule : config["pathBeneath"]) {
      for (std::string path : rule["parent"]) {
        // This format writes a literal `$` as `$$`.
        if (const std::size_t dollar = path.find('$'); dollar != std::string::npos)
          CHECK_MESSAGE(path.erase(dollar, 1)[dollar] == '$', "a `$` is not doubled in ", rule.dump());
        paths.push_back({{"path", path}, {"access", rule["allowedAccess"]}});
      }
    }
    check_export("landlockconfig", config["ruleset"][0]["handledAccessFs"], paths);

    const Words flags =
        json::parse(Confined(scratch, target, policy, user, {"--format", "landlock-run"}).compiled().out);
    paths.clear();
    for (std::size_t i = 0; i < flags.size(); i += 2)
      paths.push_back(
          {{"path", flags[i + 1]},
           {"access", flags[i] == "--rw" ? Words{"read_file", "write_file"} : Words{"read_file"}}});
    check_export("landlock-run", Words{"read_file", "write_file"}, paths);
  });
}

}  // namespace
}  // namespace test
