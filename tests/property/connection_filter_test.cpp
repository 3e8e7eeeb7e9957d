// ConnectionFilter, which decides at run time whether a name and its address may be reached. It is compared
// with twin_admits(), a direct transcription of the rule in docs/language.md.
#include <doctest/doctest.h>

#include <random>

#include "compiler/items/endpoint.hpp"
#include "compiler/queries/connection_filter.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/process.hpp"

namespace test {
namespace {

/// An item of a `connect` rule, with those of the test's hosts that it covers. They are written out, so that
/// the expected answer owes nothing to dshc.
struct HostItem {
  std::string text;
  std::set<std::string> covers;
};

struct HostRule {
  bool allows;
  const HostItem* item;
  const HostItem* except;

  [[nodiscard]] bool excepts(const std::string& host) const {
    return except != nullptr && except->covers.contains(host);
  }
  [[nodiscard]] bool holds(const std::string& host) const {
    return item->covers.contains(host) && !excepts(host);
  }
};

bool twin_admits(const std::vector<HostRule>& rules, const std::string& name, const std::string& address) {
  const bool is_public = address.starts_with("192.") || address.starts_with("198.");
  bool allowed = false;
  for (const HostRule& rule : rules) {
    if (!rule.allows && (rule.holds(name) || rule.holds(address))) return false;
    allowed |= rule.allows && !rule.excepts(name) && !rule.excepts(address) &&
               (rule.holds(address) || (is_public && rule.holds(name)));
  }
  return allowed;
}

TEST_CASE(
    "the connection filter agrees with its twin, and looks up exactly the names that some address would "
    "admit") {
  const Words names{"a.test", "b.a.test", "c.example"};
  const Words addresses{"192.0.2.1", "192.0.2.2", "198.51.100.1", "10.0.0.1", "127.0.0.1"};
  const Words hosts = names + addresses;
  const std::vector<HostItem> items{{"*", {hosts.begin(), hosts.end()}},
                                    {"a.test", {"a.test"}},
                                    {"*.test", {"a.test", "b.a.test"}},
                                    {"*.a.test", {"b.a.test"}},
                                    {"192.0.2.1", {"192.0.2.1"}},
                                    {"192.0.2.0/24", {"192.0.2.1", "192.0.2.2"}},
                                    {"10.0.0.0/8", {"10.0.0.1"}},
                                    {"localhost", {"127.0.0.1"}},
                                    {"*:81", {}}};
  const auto subject = [](const std::string& host) {
    return host.empty() ? "" : dshc::endpoint_subject(host + ":80");
  };
  for (unsigned seed = 0; seed < rounds(500); ++seed) {
    std::mt19937 dice(seed);
    std::vector<HostRule> rules;
    std::string text;
    for (auto count = 1 + dice() % 4; count > 0; --count) {
      rules.push_back({dice() % 3 != 0, &items[dice() % items.size()],
                       dice() % 3 == 0 ? &items[dice() % items.size()] : nullptr});
      const HostRule& rule = rules.back();
      text += (rule.allows ? "allow connect \"" : "deny connect \"") + rule.item->text +
              (rule.except != nullptr ? "\" except \"" + rule.except->text : "") + "\"\n";
    }
    const Loaded loaded(text);
    const dshc::ConnectionFilter filter(loaded.effective());
    for (const std::string& name : names + Words{""}) {
      INFO("seed ", seed, "\n", text, "name: ", name);
      bool some = false;
      bool every_public = true;
      for (const std::string& address : addresses) {
        const bool admitted = twin_admits(rules, name, address);
        REQUIRE_MESSAGE(filter.admits(subject(name), subject(address)) == admitted, address);
        some |= admitted;
        every_public &= admitted || !address.starts_with("19");
      }
      if (name.empty()) continue;
      REQUIRE(filter.could_admit(subject(name)) == some);
      if (filter.admits_any_public(subject(name))) REQUIRE(every_public);
    }
  }
}

TEST_CASE("a name resolves exactly if it could be admitted on one of the ports, each tried in turn") {
  const Words hosts{"*", "a.test", "*.test", "192.0.2.1"};
  for (unsigned seed = 0; seed < rounds(300); ++seed) {
    std::mt19937 dice(seed);
    const auto item = [&] {
      const auto first = 1 + dice() % 6;
      const std::string ports =
          dice() % 5 == 0 ? "*" : std::to_string(first) + "-" + std::to_string(first + dice() % 3);
      return "\"" + hosts[dice() % hosts.size()] + ":" + ports + "\"";
    };
    std::string text;
    for (auto count = 1 + dice() % 4; count > 0; --count)
      text += (dice() % 2 == 0 ? "allow connect " : "deny connect ") + item() +
              (dice() % 3 == 0 ? " except " + item() : "") + "\n";
    const Loaded loaded(text);
    const dshc::ConnectionFilter filter(loaded.effective());
    for (const std::string name : {"a.test", "b.test", "c.example"}) {
      INFO("seed ", seed, "\n", text, "name: ", name);
      bool some = false;
      // No rule tells the ports from 9 up apart.
      for (int port = 1; port <= 9; ++port)
        some |= filter.could_admit(dshc::endpoint_subject(name + ":" + std::to_string(port)));
      REQUIRE(filter.could_admit_host(name) == some);
    }
  }
}

}  // namespace
}  // namespace test
