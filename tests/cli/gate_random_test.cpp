// Makes random changes to a repository. Whenever a committed Seatbelt profile gains an access, as the model
// of Seatbelt reads it, the gate must fail.
#include <doctest/doctest.h>

#include <set>

#include "tests/cli/team.hpp"
#include "tests/models/seatbelt_model.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

/// The parts of a repository that decide what its two profiles allow.
struct Repository {
  /// Those of two policies, and of a module in a submodule.
  std::array<Words, 3> rules{};
  std::array<bool, 2> uses_module{true, false};
  struct Output {
    std::size_t policy = 0;
    std::string mode = "low";
    std::string data = "/srv/a";
  };
  std::array<Output, 2> outputs{};
};

std::string random_rule(twin::Dice& dice) {
  const auto item = [&] {
    return '"' + dice.pattern({"/srv", "/srv", "$DATA"}, {"a", "a", "b", "*"}, 2) + '"';
  };
  std::string rule = dice.one_in(3) ? "deny " : "allow ";
  rule += dice.pick({"read ", "write "});
  rule += item();
  if (dice.one_in(4)) rule += " except " + item();
  return dice.one_in(3) ? "when mode high { " + rule + " }" : rule;
}

void change_at_random(Repository& repository, twin::Dice& dice) {
  Words& rules = repository.rules.at(dice.below(3));
  Repository::Output& output = repository.outputs.at(dice.below(2));
  switch (dice.below(8)) {
    case 0:
      output.mode = dice.pick({"low", "high"});
      break;
    case 1:
      output.data = dice.pick({"/srv/a", "/srv/b", "/srv"});
      break;
    case 2:
      output.policy = dice.below(2);
      break;
    case 3:
      repository.uses_module.at(dice.below(2)) ^= true;
      break;
    case 4:
    case 5:
      if (!rules.empty()) rules.erase(rules.begin() + static_cast<std::ptrdiff_t>(dice.below(rules.size())));
      break;
    default:
      rules.push_back(random_rule(dice));
  }
}

/// Builds and commits the repository. Returns the accesses that its profiles allow.
std::set<Words> commit(const Team& team, const Repository& repository) {
  for (std::size_t file = 0; file < repository.rules.size(); ++file) {
    const bool is_module = file == 2;
    std::string text =
        is_module ? ""
                  : "param DATA\nmode low\nmode high\nexpose any because \"decoys\"\n"
                    "allow read, write, exec, socket, connect, listen, env none\nallow read \"$DATA/z\"\n";
    if (!is_module && repository.uses_module.at(file)) text += "use \"org/base.dsh\"\n";
    for (const std::string& rule : repository.rules.at(file)) text += rule + "\n";
    team.scratch.write(is_module ? "ws/org/base.dsh" : "ws/p" + std::to_string(file) + ".dsh", text);
  }
  json listing;
  for (const Repository::Output& output : repository.outputs) {
    const json entry{{"target", "seatbelt"},
                     {"path", std::to_string(listing.size()) + ".sb"},
                     {"mode", output.mode},
                     {"params", {{"DATA", output.data}}}};
    listing.push_back(
        {{"source", "p" + std::to_string(output.policy) + ".dsh"}, {"outputs", json::array({entry})}});
  }
  team.scratch.write("ws/dshc.yaml", json{{"policies", listing}}.dump());
  team.must(
      "dshc build -q; for each in org .; do git -C $each add -A; git -C $each commit -qm next --allow-empty; "
      "done");

  std::set<Words> accesses;
  for (const std::string name : {"0.sb", "1.sb"}) {
    const dshc::Source profile(name, read_file(team.scratch / ("ws/" + name)));
    const dshc::sbpl::Evaluator model(dshc::sbpl::read_profile(
        profile, {{"HOME", "/Users/u"}, {"WORKSPACE", "/Users/u/ws"}, {"TMPDIR", "/private/tmp/t"}}));
    for (const std::string& path : twin::short_paths("abz", 6)) {
      for (const std::string operation : {"file-read-data", "file-write-data"}) {
        if (model.allows({operation, "/srv" + path})) accesses.insert({name, operation, path});
      }
    }
  }
  return accesses;
}

TEST_CASE("whenever a committed profile gains an access, the gate fails") {
  if (!installed("git")) return;
  const Team team;
  team.must("rm *.dsh; git init -q; git init -q org");
  twin::Dice dice(1);
  Repository repository;
  for (Words& rules : repository.rules) rules = {random_rule(dice), random_rule(dice)};
  std::set<Words> before = commit(team, repository);
  std::map<std::string, unsigned> outcomes;
  for (unsigned round = 0; round < rounds(100); ++round) {
    do {
      change_at_random(repository, dice);
    } while (dice.one_in(3));
    const std::set<Words> after = commit(team, repository);
    const Result gate =
        team.shell("dshc diff --base HEAD~ || { status=$?; git show -- '*.dsh' dshc.yaml; exit $status; }");
    INFO("round ", round);
    const bool has_gained = !std::ranges::includes(before, after);
    REQUIRE((gate.status == 1 || (gate.status == 0 && !has_gained)));
    ++outcomes[has_gained ? "gained" : gate.status == 0 && after != before ? "lost, and passed" : "other"];
    before = after;
  }
  CHECK(outcomes["gained"] >= 10);
  CHECK(outcomes["lost, and passed"] >= 3);
}

}  // namespace
}  // namespace test
