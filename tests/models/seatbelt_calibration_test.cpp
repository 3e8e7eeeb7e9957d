// The model of Seatbelt against forty published results from real Macs and from Apple's own code.
#include <doctest/doctest.h>

#include "grammar/support/text.hpp"
#include "tests/models/seatbelt_model.hpp"
#include "tests/support/process.hpp"

namespace test {
namespace {

using namespace dshc;
using sbpl::Access;

/// Replaces each `W` in `text` by the path of a workspace.
std::string in_workspace(const std::string& text) { return join(split(text, 'W'), "/Users/u/w"); }

bool allows(const std::string& rules, Access access, sbpl::Reading reading = sbpl::Reading::kApple) {
  const Source source("case.sb", "(version 1) (deny default) " + in_workspace(rules));
  access.path = in_workspace(access.path);
  return sbpl::Evaluator(sbpl::read_profile(source, {})).allows(access, reading);
}

struct Case {
  int number;
  std::string rules;
  Access access;
  bool allowed;
};

std::vector<Case> cases() {
  const std::string read = "file-read-data";
  const std::string stat = "file-read-metadata";
  const std::string mode = "file-write-mode";
  const std::string create = "file-write-create";
  const std::string unlink = "file-write-unlink";
  const std::string out = "network-outbound";
  const std::string all = R"((allow file-read* (subpath "W")))";
  const std::string c7 = R"((deny file-write-unlink (subpath "/Users")) (allow file-write* (subpath "W")))";
  const std::string c14 = R"((allow default) (deny file-write*) (allow file-write* (subpath "W")))";
  const std::string c15 = R"((deny file-read* (subpath "W")) (allow file-read-metadata (subpath "W")))";
  const std::string c16 =
      R"((allow file-write* (require-all (subpath "W") (require-not (literal "W/.git")) (require-not (subpath "W/.git")))))";
  const std::string c17 = R"((allow process*) (allow file-read* (subpath "/usr") (subpath "/System")))";
  const std::string c18 = c17 + R"((allow file-read* (literal "/")))";
  const std::string c23 = R"((allow file-read* (literal "/private/etc/hosts")))";
  const std::string c27 = R"((allow file-write* (subpath "W/a*")))";
  const std::string c30 =
      R"((allow file-read*) (allow file-write* (subpath "W")) (deny file-read* (subpath "W/a/s")))";
  const std::string c33 = R"((allow network-outbound (remote ip "localhost:8080")))";
  const std::string c35 = "(allow network-outbound (remote ip))";
  return {
      {1, "", {mode, "W/f"}, false},
      {2, all + R"((deny file-read* (subpath "W/s")))", {read, "W/s/k"}, false},
      {3, R"((deny file-read* (subpath "W/s")))" + all, {read, "W/s/k"}, true},
      {4,
       R"((allow file-read* (subpath "/Users/u")) (deny file-read* (subpath "/Users")))",
       {read, "W/f"},
       false},
      {5, R"((allow file-read-data (subpath "/")) (deny file-read* (literal "W/f")))", {read, "W/f"}, true},
      {6,
       R"((allow file-read-data (subpath "/")) (deny file-read-data (literal "W/f")))",
       {read, "W/f"},
       false},
      {7, c7, {unlink, "W/f"}, false},
      {8, c7 + R"((allow file-write-unlink (subpath "W")))", {unlink, "W/f"}, true},
      {9,
       R"((deny file-write* (subpath "W")) (allow file* (subpath "W/t")))",
       {"file-write-data", "W/t/x"},
       false},
      {10, R"((deny network-outbound (subpath "W")) (allow network-outbound))", {out, "W/s"}, false},
      {11, R"((allow file-write-mode (subpath "W")) (deny file-write-mode))", {mode, "W/f"}, true},
      {12, R"((allow file-read-metadata) (deny file-read* (subpath "W")))", {stat, "W/f"}, true},
      {13, R"((deny file-write-mode (literal "W/f")) (allow default))", {mode, "W/f"}, false},
      {14, c14, {create, "W/n"}, true},
      {14, c14, {create, "/Users/u/n"}, false},
      {15, c15, {stat, "W/f"}, true},
      {15, c15, {read, "W/f"}, false},
      {16, c16, {"file-write-data", "W/f"}, true},
      {16, c16, {"file-write-data", "W/.git/config"}, false},
      {17, c17, {read, "/"}, false},
      {18, c18, {read, "/"}, true},
      {18, c18, {read, "W/f"}, false},
      {19, R"((allow file-read-metadata (literal "/")))", {read, "/"}, false},
      {20, R"((allow default) (deny file-read* (literal "/etc/hosts")))", {read, "/etc/hosts"}, true},
      {21,
       R"((allow default) (deny file-read* (literal "/private/etc/hosts")))",
       {read, "/etc/hosts"},
       false},
      {22, R"((allow file-write* (subpath "/tmp/d")))", {create, "/tmp/d/x"}, false},
      // /etc is a link. Reading through it needs the right to read the metadata of the link, and then its
      // target.
      {23, c23, {stat, "/etc"}, false},
      {23, c23 + R"((allow file-read-metadata (literal "/etc")))", {stat, "/etc"}, true},
      {23, c23, {read, "/etc/hosts"}, true},
      {24,
       R"((allow file-read* (literal "/System/Volumes/Data/private/tmp/x")))",
       {read, "/System/Volumes/Data/private/tmp/x"},
       false},
      {25, all + R"((deny file-read* (literal "W/SECRET")))", {read, "W/secret"}, false},
      {26, all + "(deny file-read* (literal \"W/\u00E9\"))", {read, "W/e\u0301"}, false},
      {27, c27, {create, "W/a*/f"}, true},
      {27, c27, {create, "W/ab/f"}, false},
      {28, all + R"((deny file-read-data (regex #"^W/(.*/)?\.env$")))", {read, "W/d/.env"}, false},
      {29, all + R"((deny file-read-data (regex #"^W/(?:.*/)?\.env$")))", {read, "W/d/.env"}, true},
      // A rename is an unlink and a create, after which only rules on the new path count. Likewise, only
      // rules on its own path count for a hard link.
      {30, c30, {unlink, "W/a"}, true},
      {30, c30, {create, "W/b"}, true},
      {30, c30, {read, "W/b/s/k"}, true},
      {31, c30 + R"((deny file-write-unlink (literal "W/a")))", {unlink, "W/a"}, false},
      {32, all + R"((deny file-read* (literal "W/f")))", {read, "W/g"}, true},
      {33, c33, {out, "", {}, "tcp", "127.0.0.1", "8080"}, true},
      {33, c33, {out, "", {}, "tcp", "127.0.0.1", "8081"}, false},
      {34,
       R"((allow network-outbound (remote ip "localhost:*")))",
       {out, "", {}, "tcp", "::ffff:127.0.0.1", "80"},
       false},
      {35, c35, {out, "", {}, "tcp", "192.0.2.1", "80"}, true},
      {35, c35, {out, "W/s"}, false},
      {36, "(allow network-inbound (local ip))", {"network-bind", "", {}, "tcp", "127.0.0.1", "80"}, true},
      {37, "", {"process-info-pidinfo", "", {{"target", "others"}}}, true},
      {39, "(allow file-read* (literal \"/" + std::string(1022, 'a') + "\"))", {read, "W/f"}, false},
  };
}

TEST_CASE("the model gives each published result") {
  for (const Case& each : cases())
    CHECK_MESSAGE(allows(each.rules, each.access) == each.allowed, "case ", each.number, ": ",
                  each.access.operation, " ", each.access.path, " under ", each.rules);
}

TEST_CASE("the model rejects what Apple's compiler rejects") {
  for (const std::string& rules :
       Words{R"((allow network-outbound (remote ip "127.0.0.1:*")))",
             R"((allow file-read* (subpath (param "UNSET"))))",
             "(allow file-read* (literal \"/" + std::string(1023, 'a') + "\"))",
             R"((allow file-read* (regex "(?i)^/a")))", "(allow file-raed*)",
             R"((allow mach-lookup (subpath "/a")))", "(allow file-read*", R"((import "bsd.sb"))"}) {
    INFO(rules);
    CHECK_THROWS_AS(allows(rules, {"file-read-data", "/a"}), sbpl::Invalid);
  }
}

TEST_CASE("the published results tell Apple's order from plain last match") {
  std::vector<int> differing;
  for (const Case& each : cases()) {
    if (allows(each.rules, each.access, sbpl::Reading::kLastMatch) != each.allowed)
      differing.push_back(each.number);
  }
  CHECK(differing == std::vector{5, 7, 9, 10, 11, 12});
}

}  // namespace
}  // namespace test
