// Enforces the portable artifacts of random policies on the real kernel, and compares each access with the
// twin's answer or, among links, with that of `dshc run`.
#include <doctest/doctest.h>

#include <filesystem>
#include <regex>

#include "tests/kernel/travelling.hpp"

namespace test {
namespace {

const Words kAsWrapper{"-t", "bwrap", "--format", "sh"};

Attempts attempts_on(const Words& files, const twin::Policy& rules) {
  Attempts attempts;
  for (const std::string& file : files) {
    attempts.push_back({"read", file, rules.allows("read", "/WS/" + file), CallSite::here()});
    attempts.push_back({"append", file, rules.allows("write", "/WS/" + file), CallSite::here()});
  }
  return attempts;
}

/// Requires that no attempt succeeded which should not have. Returns how many succeeded.
std::size_t require_none_wider(const Attempts& attempts, const Result& prober) {
  REQUIRE(prober.status == 0);
  REQUIRE(prober.out.size() == attempts.size());
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    if (prober.out[i] == '1' && !attempts[i].should_succeed)
      FAIL(attempts[i].action, " ", as_shell_word(attempts[i].argument), " should be denied");
  }
  return static_cast<std::size_t>(std::ranges::count(prober.out, '1'));
}

/// Calls `play` for each of `count` seeds, taking turns among the users and the shells.
void for_each_seed(unsigned count,
                   const std::function<void(twin::Dice&, const Colleague&, const Words&)>& play) {
  const std::vector<User> all = users();
  for (unsigned seed = 0; seed < rounds(count); ++seed) {
    twin::Dice dice(seed);
    const Words& shell = wrapper_shells()[seed % wrapper_shells().size()];
    INFO("seed ", seed, " under ", shell.front());
    play(dice, Colleague(all[seed % all.size()]), shell);
  }
}

TEST_CASE("the portable wrapper allows what the twin allows, and less only where it says so") {
  if (!works_here("bwrap") || !installed("busybox")) return;
  std::size_t exact = 0;
  std::size_t succeeded = 0;
  for_each_seed(120, [&](twin::Dice& dice, const Colleague& colleague, const Words& shell) {
    Words files = random_awkward_files(colleague, dice);
    const twin::Policy rules = random_rules(dice, true);
    INFO(text_of(rules));
    const Result compiled = colleague.compile(text_of(rules), kAsWrapper);
    REQUIRE(compiled.status == 0);
    Attempts attempts = attempts_on(files, rules);
    const Result result = colleague.wrapped(colleague.prober(attempts), shell);
    if (has(compiled.err, "approximate-pattern")) {
      // The twin counts bytes, so it is asked about a name of one byte in place of one of one character.
      const std::regex accent("é");
      twin::Policy in_ascii = rules;
      for (twin::Rule& rule : in_ascii.rules) {
        for (Words* items : {&rule.items, &rule.excepts}) {
          for (std::string& item : *items) item = std::regex_replace(item, accent, "e");
        }
      }
      for (std::string& file : files) file = std::regex_replace(file, accent, "e");
      succeeded += require_none_wider(attempts_on(files, in_ascii), result);
    } else {
      REQUIRE(check_outcomes(attempts, result, "the wrapper", colleague.launch.user));
      ++exact;
    }
  });
  CHECK(exact > 20);
  CHECK(succeeded > 100);
}

TEST_CASE("among links, the portable wrapper allows nothing that run denies") {
  if (!works_here("bwrap") || !installed("busybox")) return;
  std::size_t under_run = 0;
  std::size_t under_wrapper = 0;
  for_each_seed(90, [&](twin::Dice& dice, const Colleague& colleague, const Words& shell) {
    Words files = random_awkward_files(colleague, dice);
    colleague.plant("../out/x\n../out/a/y.k\n../out/link -> a");
    files = files + Words{"../out/x", "../out/a/y.k"};
    std::string links;
    for (const std::string place : {"link", "a/link", "b c/link", ".c/link", "l.k"}) {
      const std::string up = place.find('/') == std::string::npos ? "" : "../";
      const std::string target = up + dice.pick({"a", "a/a", "x", "b c", "../out", "../out/x", "link", "."});
      if (dice.one_in(3)) continue;
      links += place + " -> " + target + "\n";
      files = files + Words{place, place + "/x", place + "/a/y.k"};
    }
    colleague.plant(links);
    // An empty stand-in for a directory can be listed, which shows nothing of the host.
    std::erase_if(files, [&](const std::string& file) {
      std::error_code loop;
      return std::filesystem::is_directory(colleague.launch.directory + "/" + file, loop);
    });
    twin::Policy rules = random_rules(dice, true);
    std::string text = text_of(rules) + (dice.one_in(2) ? "allow write \"~/src/out\"\n" : "");
    INFO(links, text);
    REQUIRE(colleague.compile(text, kAsWrapper).status == 0);
    Attempts attempts = attempts_on(files, rules);
    const Words run{
        colleague.scratch.install("dshc"), "run", colleague.scratch / "policy.dsh", "-t", "bwrap", "--"};
    const Result reference = colleague.run(run + colleague.prober(attempts));
    REQUIRE(reference.out.size() == attempts.size());
    for (std::size_t i = 0; i < attempts.size(); ++i) attempts[i].should_succeed = reference.out[i] == '1';
    under_run += static_cast<std::size_t>(std::ranges::count(reference.out, '1'));
    under_wrapper += require_none_wider(attempts, colleague.wrapped(colleague.prober(attempts), shell));
  });
  // The difference is that of `?` and brackets, and of links in trees that are writable but for a deny.
  CHECK(under_run > 500);
  CHECK(under_wrapper * 10 > under_run * 9);
}

/// A symbolic path of a portable artifact, on the colleague's machine.
std::string filled_in(const Colleague& colleague, const std::string& path) {
  constexpr std::string_view kWorkspace = "${WORKSPACE}";
  const bool is_in_workspace = path.starts_with(kWorkspace);
  const std::string rest =
      std::regex_replace(path.substr(is_in_workspace ? kWorkspace.size() : 0), std::regex(R"(\$\$)"), "$$");
  return (is_in_workspace ? colleague.scratch / colleague.workspace : "") + rest;
}

/// The words that run a command under a portable JSON artifact, loaded as its page in docs/targets/ says.
Words loader(const Colleague& colleague, const std::string& target, json artifact) {
  if (target == "bwrap") {
    Words words{"bwrap"};
    for (const std::string word : artifact) words.push_back(filled_in(colleague, word));
    return words + Words{"--"};
  }
  json paths = json::array();
  for (json rule : artifact["paths"]) {
    const std::string path = filled_in(colleague, rule["path"]);
    if (!std::filesystem::exists(path)) continue;
    Words rights = rule["access"];
    const Words of_files{"execute", "write_file", "read_file", "truncate", "ioctl_dev", "resolve_unix"};
    if (!std::filesystem::is_directory(path))
      std::erase_if(rights,
                    [&](const std::string& right) { return std::ranges::count(of_files, right) == 0; });
    paths.push_back({{"path", std::filesystem::canonical(path)}, {"access", rights}});
  }
  artifact["paths"] = paths;
  colleague.scratch.write("ruleset.json", artifact.dump());
  return {colleague.scratch / "bin/dshc_prober", "--landlock", colleague.scratch / "ruleset.json", "--"};
}

TEST_CASE("a portable JSON artifact is refused, or allows nothing that the twin denies") {
  for (const std::string target : {"bwrap", "landlock"}) {
    if (!works_here(target)) continue;
    std::size_t refused = 0;
    std::size_t succeeded = 0;
    for_each_seed(80, [&](twin::Dice& dice, const Colleague& colleague, const Words& /*shell*/) {
      const Words files = random_awkward_files(colleague, dice);
      const twin::Policy rules = random_rules(dice, false);
      INFO(target, "\n", text_of(rules));
      const Words abi = target == "bwrap" ? Words{} : Words{"--abi", std::to_string(kernel_abi())};
      const Result compiled = colleague.compile(text_of(rules) + "accept old-kernel because \"files only\"",
                                                Words{"-t", target} + abi);
      if (compiled.status != 0) {
        CHECK(has(compiled.err, "error[needs-files]"));
        ++refused;
        return;
      }
      Attempts attempts = attempts_on(files, rules);
      for (Attempt& attempt : attempts)
        attempt.argument = colleague.launch.directory + "/" + attempt.argument;
      const Words words = loader(colleague, target, json::parse(compiled.out));
      const Result result = colleague.run(words + colleague.prober(attempts));
      // bwrap skips a missing path, but runs nothing if a rule names one beneath a file.
      if (result.status == 1 && result.out.empty() && has(result.err, "Not a directory")) return;
      succeeded += require_none_wider(attempts, result);
    });
    CHECK(refused > 5);
    CHECK(succeeded > 300);
  }
}

}  // namespace
}  // namespace test
