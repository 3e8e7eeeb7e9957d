#include "tests/kernel/travelling.hpp"

#include <sstream>

namespace test {

const std::vector<Words>& wrapper_shells() {
  static const std::vector<Words> shells{{"dash"}, {"bash"}, {"busybox", "sh"}};
  return shells;
}

Colleague::Colleague(User user)
    : launch{scratch / workspace, "", {{"HOME", scratch / kHome}, {"LANG", "C.UTF-8"}}, user} {
  scratch.plant(workspace + "/");
}

Result Colleague::compile(const std::string& policy, const Words& options) const {
  const std::string whole = policy + "\nallow read, exec \"" + scratch.install("tests/dshc_prober") + "\"\n";
  scratch.write("policy.dsh", whole);
  const Scratch author;
  Result result = author.dshc("compile", whole, Words{"--portable"} + options);
  scratch.write("artifact", result.out);
  return result;
}

Result Colleague::run(const Words& command) const {
  scratch.give_to(launch.user);
  return test::run(command, launch);
}

Result Colleague::wrapped(const Words& command, const Words& shell) const {
  return run(shell + Words{artifact} + command);
}

Words Colleague::prober(const Attempts& attempts) const {
  return Words{scratch / "bin/dshc_prober"} + prober_arguments(attempts);
}

void Colleague::plant(const std::string& tree) const {
  std::istringstream lines(tree);
  for (std::string line; std::getline(lines, line);) scratch.plant(workspace + "/" + line);
}

Words random_awkward_files(const Colleague& colleague, twin::Dice& dice) {
  Words files;
  for (const std::string directory :
       {"", "a/", "b c/", "a/a/", "a/*/", "b c/a/", "a/é/a/", ".c/", "a/n\nl\n/", "-'/"}) {
    for (const char* name : {"x", "y.k", ".z", "é", "\\]", "\n.k"}) {
      // A newline sends the wrapper's search another way, so most trees have none.
      const std::string file = directory + name;
      if (file.find('\n') == std::string::npos ? dice.one_in(2) : dice.one_in(25)) files.push_back(file);
    }
  }
  // `a/é` is a directory.
  std::erase(files, "a/é");
  for (const std::string& file : files) colleague.scratch.write(colleague.workspace + "/" + file, file);
  return files;
}

twin::Policy random_rules(twin::Dice& dice, bool with_wildcards) {
  Words names{"a", "a", "b c", "x", "y.k", "é", "-'", "[*]", "{b c,.c}", "missing"};
  if (with_wildcards)
    names = names + Words{"*", "**", "**", "**", "*.k", ".*", "?", "[!a]", "[ax]", "[\\]*", "link"};
  twin::Policy rules = dice.policy({"read", "write"}, 6,
                                   [&] { return dice.one_in(8) ? "/WS" : dice.pattern({"/WS"}, names, 3); });
  if (dice.one_in(2)) rules.rules.push_back({true, dice.pick({"read", "write"}), {"/WS"}});
  return rules;
}

std::string text_of(const twin::Policy& rules) {
  return rules.text({{"/WS", "$WORKSPACE"}}) + kOwnLibraries +
         "allow exec any\nallow write, socket, connect, listen, env none\nexpose any because \"decoys\"\n";
}

}  // namespace test
