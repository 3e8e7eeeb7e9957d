// The `credential` statement as a part of the language.
#include <doctest/doctest.h>

#include "compiler/queries/diff.hpp"
#include "compiler/semantics/credential_uses.hpp"
#include "tests/support/policy.hpp"
#include "tests/support/scratch.hpp"

namespace test {
namespace {

using namespace dshc;

const std::string kOpen = "use \"std/base\"\nallow write, listen none\nallow connect any\n";

Words uses_of(const std::string& statements, const std::string& mode = "") {
  const Loaded loaded(kOpen + statements);
  Words texts;
  for (const CredentialUse& use : credential_uses(loaded.effective(Os::kLinux, {}, mode)))
    texts.push_back(use.text);
  return texts;
}

TEST_CASE("a credential names exact origins, in any spelling") {
  CHECK(uses_of(R"(set apis = "HTTPS://Api.Test./", "https://api.test:443", "https://[2001:DB8:0::1]:8443"
                   Credential K From "~/k.yaml"
                     For [apis, "http://localhost:8080", "http://127.0.0.2"])") ==
        Words{"K from ~/k.yaml for https://api.test", "K from ~/k.yaml for https://[2001:db8::1]:8443",
              "K from ~/k.yaml for http://localhost:8080", "K from ~/k.yaml for http://127.0.0.2"});
  const std::string in_mode = "mode a\nmode b { credential K for \"https://a.test\" }";
  CHECK(uses_of(in_mode, "a") == Words{});
  CHECK(uses_of(in_mode, "b") == Words{"K for https://a.test"});
  for (const char* items :
       {"any", "none", "[]", R"("https://*")", R"("https://*.a.test")", R"("a.test:443")",
        R"("tcp://a.test:443")", R"("https://a.test:*")", R"("https://a.test:1-2")",
        R"("https://192.0.2.0/24")", R"("http://a.test")", R"("http://localhost.a.test")"}) {
    INFO(items);
    CHECK(codes_of(kOpen + "credential K for " + items) == "invalid-credential");
  }
}

TEST_CASE("a credential's other mistakes") {
  const std::string use = " for \"https://a.test\"\n";
  for (const auto& [statements, code] : std::map<std::string, std::string>{
           {"credential K", "syntax-error"},
           {"credential K for \"https://a.test/v1\"", "invalid-endpoint"},
           {"credential K from \"~/*.yaml\"" + use, "invalid-credential"},
           {"credential K from \"$NOWHERE/k\"" + use, "unknown-parameter"},
           {"credential K" + use + "credential K from \"~/k\"" + use, "conflict"},
           {"credential K" + use + "setenv K = \"x\"", "conflict"},
           {"credential K for \"http://localhost:1\", \"https://127.0.0.1:1\"", "conflict"},
           {"credential K" + use + "deny connect \"*.test\"", "credential-unreachable"},
           {"credential K" + use + "param K from env\nsetenv COPY = \"$K\"", "secret-passed"},
           {"param K from env\nsetenv COPY = \"$K\"\nexpose env \"K\" because \"x\"\ncredential K" + use,
            "secret-passed ineffective-rule"}}) {
    const std::string policy = kOpen + statements;
    INFO(policy);
    CHECK(codes_of(policy) == code);
  }
  std::string many = kOpen;
  for (int port = 1; port < 300; ++port)
    many += "credential K for \"https://a.test:" + std::to_string(port) + "\"\n";
  CHECK(codes_of(many) == "limit-exceeded");
}

TEST_CASE("the places of a key are secrets that nothing exposes, the file in every mode") {
  const std::string statements = R"(allow read "$WORKSPACE"
    allow env "K"
    expose "k.yaml" because "a test"
    expose env "K" because "a test"
    mode a
    mode b { credential K from "k.yaml" for "https://a.test" })";
  const Loaded loaded(kOpen + statements);
  CHECK_FALSE(loaded.allows(Axis::kRead, "k.yaml", Os::kLinux, {}, "a"));
  CHECK(loaded.allows(Axis::kEnv, "K", Os::kLinux, {}, "a"));
  CHECK_FALSE(loaded.allows(Axis::kEnv, "K", Os::kLinux, {}, "b"));
  const std::string without_denies = R"(use "std/system"
    allow read "/srv"
    allow write, socket, listen, env none
    allow connect any
    credential K from "/srv/k.yaml" for "https://a.test")";
  CHECK(codes_of(without_denies) == "secret-readable");
}

TEST_CASE("a new key, origin or file of a credential is a widening") {
  const auto relation = [](const std::string& before, const std::string& after) {
    return name_of(diff(Loaded(kOpen + before).policy(), Loaded(kOpen + after).policy(), {}).relation());
  };
  const std::string one = "credential A_KEY for \"https://a.test\"";
  CHECK(relation("", one) == "wider");
  CHECK(codes_of(kOpen + "mode a\nmode b { " + one + " }\nescalate a -> b") == "");
  CHECK(relation(one, "") == "narrower");
  CHECK(relation(one, one + ", \"https://A.test:443\"") == "equivalent");
  CHECK(relation(one, one + ", \"https://a.test:444\"") == "wider");
  CHECK(relation(one, "credential B_KEY for \"https://a.test\"") == "incomparable");
  CHECK(relation(one, "credential A_KEY from \"~/k\" for \"https://a.test\"") == "incomparable");
}

TEST_CASE("a ceiling bounds credentials, unless it lets the command have the variable itself") {
  const Scratch scratch;
  const auto within = [&](const std::string& ceiling, const std::string& source = "") {
    scratch.write("ceiling.dsh", kOpen + ceiling);
    const Result result = scratch.dshc(
        "check", kOpen + "ceiling \"ceiling.dsh\"\ncredential A_KEY " + source + " for \"https://a.test\"");
    CHECK(has(result.out + result.err, "ceiling-exceeded") == (result.status != 0));
    return result.status == 0;
  };
  CHECK_FALSE(within(""));
  CHECK_FALSE(within("allow read \"$WORKSPACE\"", "from \"link.yaml\""));
  CHECK_FALSE(within("credential A_KEY for \"https://b.test\""));
  CHECK_FALSE(within("credential B_KEY for \"https://a.test\""));
  CHECK(within("credential A_KEY for \"https://b.test\", \"https://a.test\""));
  CHECK(within("allow env \"A_KEY\"\nexpose env \"A_KEY\" because \"a test\""));
}

}  // namespace
}  // namespace test
