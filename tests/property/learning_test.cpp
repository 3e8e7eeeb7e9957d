// What `learn` proposes for random accesses under random limits, as the twin reads the policy's text.
#include <regex>

#include "grammar/support/text.hpp"
#include "tests/driver/learner.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

using dshc::runtime::Use;

/// Where a lesson's files lie. Some are shared, and some hold secrets, personal files or `host-code`.
const Words kHolders{
    "/home/u",       "/home/u/.cache", "/home/u/.config", "/home/u/.config/git", "/home/u/.cargo",
    "/home/u/.tool", "/home/u/.ssh",   "/home/u/Music",   "/home/u/src",         "/opt"};
const Words kNeverWhole{"/", "/home", "/home/u", "/home/u/.cache", "/home/u/.config", "/opt"};
const Words kStandardlyUnreadable{"/home/u/.ssh", "/home/u/Music", "/home/u/.cargo/credentials",
                                  "/home/u/.config/git/credentials"};
const Words kStandardlyUnwritable{"/home/u/.config/git", "/home/u/bin", "/home/u/.cargo/bin"};
const Words kDirectoryNames{"a", "b", "bin", "run-12345"};
const Words kFileNames{"c", "d", "e f", "credentials", "x.key", "log-0123abcd.txt"};

bool matches_any(const Words& patterns, const std::string& path) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return twin::matches(pattern, path); });
}

std::string random_directory(twin::Dice& dice) {
  std::string path = dice.pick(kHolders);
  for (std::size_t depth = dice.below(3); depth > 0; --depth) path += "/" + dice.pick(kDirectoryNames);
  return path;
}

/// An item's patterns for the twin, which knows no parameters or sets.
Words patterns_of(const std::string& item) {
  if (item == "secrets" || item == "personal") return kStandardlyUnreadable;
  if (item == "host-code") return kStandardlyUnwritable;
  return {dshc::replaced(item.substr(1, item.size() - 2), "~", "/home/u")};
}

twin::Rule rule_of(const std::string& statement) {
  static const std::regex item(R"("[^"]*"|secrets|personal|host-code)");
  twin::Rule rule{true, dshc::split(statement, ' ').at(1), {}};
  for (std::sregex_iterator each(statement.begin(), statement.end(), item), end; each != end; ++each) {
    Words& into = rule.items.empty() ? rule.items : rule.excepts;
    into = into + patterns_of(each->str());
  }
  return rule;
}

struct RandomLesson : Learner {
  explicit RandomLesson(unsigned seed) {
    twin::Dice dice(seed);
    lesson.uses_modules = false;
    std::string text =
        "systems linux\nuse \"std/system\"\nallow exec any\nallow write, socket, env, connect, listen none\n";
    std::string ceiling = "allow read, write, exec any\nallow socket, env, connect, listen none\n";
    for (std::size_t limits = dice.below(4); limits > 0; --limits) {
      const std::string axis = dice.pick({"read", "write"});
      const std::string pattern = random_directory(dice) + dice.pick({"", "/c", "/**/*.key"});
      const std::string deny =
          dshc::sformat("deny {} \"{}\"\n", axis, dshc::replaced(pattern, "/home/u", "~"));
      (axis == "read" ? unreadable : unwritable).push_back(pattern);
      const std::size_t kind = dice.below(3);
      if (kind == 0) policy.rules.push_back({false, axis, {pattern}});
      (kind == 2 ? ceiling : text) += (kind == 1 ? "assert " : "") + deny;
    }
    host.write("ceiling.dsh", ceiling);
    host.write("policy.dsh", text + "ceiling \"ceiling.dsh\"\n");

    const Words directories{random_directory(dice), random_directory(dice), random_directory(dice)};
    for (std::size_t count = 1 + dice.below(25); count > 0; --count) {
      const std::string directory = dice.one_in(4) ? random_directory(dice) : dice.pick(directories);
      const std::string path = directory + "/" + dice.pick(kFileNames);
      const Use use =
          std::array{Use::kRead, Use::kRead, Use::kRead, Use::kChange, Use::kCreate}.at(dice.below(5));
      if (use != Use::kCreate) host.write(path, "");
      tries(use, path);
      seen.emplace_back(use == Use::kRead ? "read" : "write", path);
    }
  }

  [[nodiscard]] bool forbids(const std::string& axis, const std::string& path) const {
    return matches_any(unreadable, path) || (axis == "write" && matches_any(unwritable, path));
  }

  Words unreadable = kStandardlyUnreadable;
  Words unwritable = kStandardlyUnwritable;
  twin::Policy policy;
  std::vector<std::pair<std::string, std::string>> seen;
};

/// Every file that random_directory() can lead to.
Words all_files() {
  Words directories = kHolders;
  for (const std::string& holder : kHolders) {
    for (const std::string& name : kDirectoryNames) {
      directories.push_back(dshc::child_of(holder, name));
      for (const std::string& inner : kDirectoryNames)
        directories.push_back(dshc::sformat("{}/{}/{}", holder, name, inner));
    }
  }
  Words files;
  for (const std::string& directory : directories) {
    for (const std::string& name : kFileNames) files.push_back(dshc::child_of(directory, name));
  }
  return files;
}

TEST_CASE("what learn proposes covers each permitted access, and nothing forbidden or shared") {
  const Words files = all_files();
  std::size_t permitted = 0;
  std::size_t rules = 0;
  for (unsigned seed = 0; seed < rounds(60); ++seed) {
    RandomLesson machine(seed);
    for (const std::string& statement : machine.learn()) machine.policy.rules.push_back(rule_of(statement));
    rules += machine.result.rules.size();
    INFO("seed ", seed, "\n", machine.host.text("policy.dsh"), "ceiling:\n",
         machine.host.text("ceiling.dsh"));
    for (const auto& access : machine.seen) {
      if (machine.forbids(access.first, access.second)) continue;
      ++permitted;
      REQUIRE_MESSAGE(machine.policy.allows(access.first, access.second), access.first, " ", access.second);
    }
    for (const std::string axis : {"read", "write"}) {
      const auto opened = std::ranges::find_if(files, [&](const std::string& path) {
        return machine.forbids(axis, path) && machine.policy.allows(axis, path);
      });
      REQUIRE_MESSAGE(opened == files.end(), axis, " ", *opened);
      for (const std::string& directory : kNeverWhole) REQUIRE_FALSE(machine.policy.allows(axis, directory));
    }
    REQUIRE(machine.learn().empty());
  }
  // Listing each access would pass too.
  CHECK(rules < permitted * 2 / 3);
}

}  // namespace
}  // namespace test
