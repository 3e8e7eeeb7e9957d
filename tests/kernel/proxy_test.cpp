// The HTTP and SOCKS proxy. Most of its tests are in network.py, which the first case here runs.
#include <doctest/doctest.h>

#include <random>

#include "runtime/proxy/http.hpp"
#include "tests/kernel/confined.hpp"

namespace test {
namespace {

TEST_CASE("the proxy, in a network of the test's own") {
  for (const char* program :
       {"curl", "git", "node", "openssl", "ip", "unshare", "pgrep", "/usr/bin/python3"}) {
    if (!installed(program)) return;
  }
  if (!available(run({"unshare", "-rnm", "true"}).status == 0 ? "" : "unshare may not make namespaces here"))
    return;
  on({"run:linux"}, [](const std::string& /*target*/, const Scratch& scratch, User user) {
    for (const std::string file :
         {"tests/kernel/network.py", "tests/kernel/testbed.py", "docs/examples/engagement.dsh"})
      scratch.write(file.substr(file.rfind('/') + 1), read_file(source_path(file)));
    Launch launch = scratch.launch(user);
    launch.environment.insert(
        {{"DSHC", scratch.install("dshc")}, {"PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"}});
    scratch.give_to(user);
    const Result result = run({"/usr/bin/python3", "-B", scratch / "network.py"}, launch);
    // The report of unittest is long, and all of it is needed to see which test failed.
    CHECK_MESSAGE(result.status == 0, "network.py reports:\n", result.err);
    CHECK(has(result.err, "Ran 19 tests"));
  });
}

TEST_CASE("a request reads the same however its bytes are cut up") {
  const std::string head =
      "POST http://u:p@Site.test:81/a?b#c HTTP/1.1\r\nEmpty:\r\nTransfer-Encoding: chunked\r\nConnection: "
      "keep-alive\r\n\r\n";
  const std::string body = "3\r\nabc\r\n0\r\nTrailer: x\r\n\r\n";
  const std::string bytes = head + body + "GET http://next.test/ HTTP/1.1\r\n\r\n";
  for (unsigned seed = 0; seed < rounds(200); ++seed) {
    INFO("seed ", seed);
    std::mt19937 dice(seed);
    dshc::proxy::HttpRequest request;
    std::size_t at = 0;
    while (!request.has_head()) at += request.read(bytes.substr(at, 1 + dice() % (seed + 1)));
    REQUIRE(at == head.size());
    while (!request.is_complete()) at += request.read(bytes.substr(at, 1 + dice() % (seed + 1)));
    REQUIRE(at == head.size() + body.size());
    REQUIRE(request.forwarded() ==
            "POST /a?b HTTP/1.1\r\nHost: Site.test:81\r\nEmpty: \r\nTransfer-Encoding: "
            "chunked\r\nConnection: close\r\n\r\n");
  }
}

}  // namespace
}  // namespace test
