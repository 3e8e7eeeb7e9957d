// Where `run` takes a credential's key from, and what the command is given instead. Every key is a decoy.
#include <re2/re2.h>

#include <random>

#include "driver/launch/placeholder.hpp"
#include "grammar/support/text.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using namespace dshc;

const std::string kKey = "decoy-Key0123456789";
const std::string kAllowing = kWorkspacePolicy + "allow connect \"https://a.test\", \"https://b.test\"\n";
const std::string kFromVariable = kAllowing + "credential API for \"https://a.test\"\n";
const std::string kFromFile = kAllowing + "credential API from \"~/keys.yaml\" for \"https://a.test\"\n";

TEST_CASE_FIXTURE(Machine,
                  "the proxy gets a credential's key, and the command a placeholder wherever the key was") {
  host.write("policy.dsh", kFromVariable + "credential API for \"https://b.test\"\nallow env \"COPY\"\n");
  host.context.environment.insert({{"API", kKey + "\n"}, {"COPY", "x " + kKey}});
  runtime.ports.trust_variables = {{"SSL_CERT_FILE", "/roots"}};
  REQUIRE(run() == "status 0");
  const Started& started = runtime.started.front();
  REQUIRE(started.proxy.keys.size() == 1);
  const runtime::HeldKey& held = started.proxy.keys.front();
  CHECK(held.key == kKey);
  CHECK(held.placeholder != kKey);
  CHECK(held.origins.size() == 2);
  CHECK(started.command.environment.at("API") == held.placeholder);
  CHECK(started.command.environment.at("COPY") == "x " + held.placeholder);
  CHECK(started.command.environment.at("SSL_CERT_FILE") == "/roots");

  request.command = {"curl", "-H", "x-api-key: " + kKey};
  CHECK(run() == "not run: an argument holds the key of the credential `API`");
  host.write("policy.dsh", kFromVariable + "mode a\nmode b { allow read \"/srv\" }\nescalate a -> b\n");
  request.escalation = {"b", "a test"};
  CHECK(has(run(), "an argument holds the key"));
  CHECK(runtime.prompts == Words{});
}

TEST_CASE_FIXTURE(Machine, "a key that is missing or unfit stops the run") {
  host.write("policy.dsh", kFromVariable);
  CHECK(has(run(), "has no value"));
  for (const auto& [value, cause] :
       std::map<std::string, std::string>{{" ", "is empty"},
                                          {"1234", "fewer than 8"},
                                          {std::string(9000, 'k'), "more than 8192"},
                                          {kKey + "\r\nHost: b.test", "no HTTP header"},
                                          {"........", "is not a key"}}) {
    host.context.environment["API"] = value;
    CHECK(has(run(), cause));
  }
  host.context.environment["API"] = kKey;
  host.write("policy.dsh", "mode open unconfined because \"a test\"\n" + kFromVariable);
  CHECK(has(run(), "is unconfined, so the credential `API` cannot be kept"));
  CHECK(runtime.commands() == Words{});
}

TEST_CASE_FIXTURE(Machine, "a key comes from a private YAML file, of which no message quotes anything") {
  host.write("policy.dsh", kFromFile);
  host.context.environment["API"] = "the-variable-is-not-used";
  CHECK(has(run(), "which does not exist"));
  host.write("/home/u/keys.yaml", "API: " + kKey, 0640);
  CHECK(has(run(), "its mode 640 opens it"));
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"OTHER: " + kKey, "has no key `API`"},
                                          {"", "has no key `API`"},
                                          {kKey, "keys.yaml:1:1: this is not a YAML map"},
                                          {"API: [" + kKey + "]", "keys.yaml:1:6: "},
                                          {"API: \"" + kKey + "\\q\"", "keys.yaml:1:"},
                                          {kKey + ": a\n" + kKey + ": b", "keys.yaml:2:1: "}}) {
    host.write("/home/u/keys.yaml", text, 0600);
    const std::string outcome = run();
    CHECK(has(outcome, cause));
    CHECK_FALSE(has(outcome + said.text, kKey));
  }
  CHECK(runtime.commands() == Words{});

  host.write("/home/u/keys.yaml", "\xEF\xBB\xBF# caf\xC3\xA9\r\nOTHER: x\r\nAPI: |\r\n  " + kKey + "\r\n",
             0600);
  REQUIRE(run() == "status 0");
  CHECK(runtime.started.front().proxy.keys.at(0).key == kKey);
  host.hard_link("copy", "/home/u/keys.yaml");
  CHECK(has(run(), "second hard link"));
  host.write("policy.dsh", kAllowing + "credential API from \"link.yaml\" for \"https://a.test\"\n");
  host.link("link.yaml", "/home/u/keys.yaml");
  CHECK(has(run(), "a link that the command could point at other keys"));
}

TEST_CASE_FIXTURE(
    Machine, "only certificates are taken from the caller's files, and the command cannot change those") {
  const std::string certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  host.write("policy.dsh", kFromVariable);
  host.write("ca.pem", "-----BEGIN CERTIFICATE-----\n-----BEGIN EC KEY-----\nBBBB\n-----END EC KEY-----\n" +
                           certificate);
  host.context.environment.insert({{"API", kKey}, {"NODE_EXTRA_CA_CERTS", "ca.pem"}});
  REQUIRE(run() == "status 0");
  CHECK(runtime.started.front().proxy.roots.of_caller == certificate);
  CHECK_FALSE(runtime.started.front().writable.contains("/home/u/ws/ca.pem"));
}

TEST_CASE("a placeholder has its key's shape, and nothing more of it") {
  std::mt19937_64 dice(1);  // NOLINT(cert-msc*): a test has to repeat
  for (const auto& [key, shape] : std::map<std::string, std::string>{
           {"sk-ant-api03-decoy_decoy-DECOY-decoy_AA", "sk-ant-api03-[A-Za-z0-9]{26}"},
           {"github_pat_11DECOY_decoydecoydecoy", "github_pat_[A-Za-z0-9]{23}"},
           {"AKIADECOYDECOYDECOY1", "AKIA[A-Z0-9]{16}"},
           {"eyJdecoy.eyJdecoy.decoy", "eyJ\\w{5}\\.\\w{8}\\.\\w{5}"},
           {"abcdef01-dec0-dec0-dec0-dec0dec0dec0", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"},
           {"decoy-horse-battery-staple-x", "[A-Za-z0-9]{28}"},
           {"acme_live_Decoy0123456789", "acme_live_[A-Za-z0-9]{15}"},
           {"decoy-decoy", "[A-Za-z0-9]{11}"}}) {
    const std::string placeholder = driver::placeholder_for(key, [&] { return sformat("{:016x}", dice()); });
    INFO(placeholder);
    CHECK(RE2::FullMatch(placeholder, shape));
    CHECK_FALSE((has(placeholder, "decoy") || has(placeholder, "abcdef")));
  }
}

}  // namespace
}  // namespace test
