// What dshc does itself so as not to depend on the system, compared with what the system does: the text of
// addresses and paths. The tests' host in memory is compared with the real one too.
#include <arpa/inet.h>
#include <doctest/doctest.h>

#include <filesystem>

#include "compiler/host/host_paths.hpp"
#include "compiler/items/ip_address.hpp"
#include "grammar/support/text.hpp"
#include "runtime/platform/native_host.hpp"
#include "tests/driver/memory_host.hpp"
#include "tests/support/scratch.hpp"
#include "tests/twin/twin.hpp"

namespace test {
namespace {

using namespace dshc;

/// Between `least` and `most` of `parts`, with `separator` between them.
std::string joined_at_random(twin::Dice& dice, const Words& parts, const std::string& separator,
                             std::size_t least, std::size_t most) {
  Words chosen(least + dice.below(most - least + 1));
  for (std::string& each : chosen) each = dice.pick(parts);
  return join(chosen, separator);
}

// Other C libraries differ from GNU's in the corners that this test is about.
#ifdef __GLIBC__
TEST_CASE("addresses are read and written as inet_pton and inet_ntop do") {
  unsigned valid = 0;
  for (unsigned seed = 0; seed < rounds(40'000); ++seed) {
    twin::Dice dice(seed);
    const bool six = !dice.one_in(4);
    const Words groups = dice.one_in(2)
                             ? Words{"0", "0", "0", "ffff", "1", "", "192.0.2.1"}
                             : Words{"0",  "1",  "Ab",  "0001", "ffff",    "",      "",         "00001", "g",
                                     "+1", "-0", "0x1", " 1",   "1.2.3.4", "1.2.3", "01.2.3.4", "1%lo"};
    const std::string text =
        six ? joined_at_random(dice, groups, ":", 2, 9)
            : joined_at_random(dice,
                               {"0", "1", "7", "10", "99", "255", "256", "01", "00", "", "+1", "1a", "0001"},
                               ".", 3, 5);
    INFO("seed ", seed, ": ", text);
    IpAddress wanted(six ? 16 : 4);
    const bool is_address = inet_pton(six ? AF_INET6 : AF_INET, text.c_str(), wanted.data()) == 1;
    const auto parsed = six ? parse_ipv6(text) : parse_ipv4(text);
    REQUIRE(parsed.has_value() == is_address);
    if (!is_address) continue;
    ++valid;
    REQUIRE(*parsed == wanted);
    std::array<char, INET6_ADDRSTRLEN> spelled{};
    REQUIRE(spell_address(wanted) ==
            std::string(inet_ntop(six ? AF_INET6 : AF_INET, wanted.data(), spelled.data(), spelled.size())));
  }
  CHECK(valid > rounds(1000));
}
#endif

TEST_CASE("paths are taken apart and joined as std::filesystem does") {
  namespace fs = std::filesystem;
  for (unsigned seed = 0; seed < rounds(3000); ++seed) {
    twin::Dice dice(seed);
    const auto any_path = [&] {
      return dice.pick({"", "/"}) + joined_at_random(dice, {"a", "b.c", ".", "..", "a/"}, "/", 1, 5);
    };
    const std::string path = any_path();
    const std::string other = any_path();
    INFO("seed ", seed, ": ", path, " and ", other);
    REQUIRE(directory_of(Os::kLinux, path) == fs::path(path).parent_path().string());
    REQUIRE(path_from(Os::kLinux, path, other) == (fs::path(path) / other).string());
    // The standard keeps a final slash, and dshc does not.
    std::string normal = fs::path(path).lexically_normal().string();
    if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
    REQUIRE(normalized(Os::kLinux, path) == normal);
  }
}

TEST_CASE("beneath a drive or a share, paths behave as they do beneath `/`") {
  for (unsigned seed = 0; seed < rounds(3000); ++seed) {
    twin::Dice dice(seed);
    const std::string root = dice.pick({"C:", "//server/share"});
    const std::string path = "/" + joined_at_random(dice, {"a", "b é%", ".", "..", "a/"}, "/", 1, 5);
    const std::string other = dice.pick({"", "/"}) + joined_at_random(dice, {"a", ".."}, "/", 1, 2);
    INFO("seed ", seed, ": ", root, path, " and ", other);
    REQUIRE(directory_of(Os::kWindows, root + path) == root + directory_of(Os::kLinux, path));
    REQUIRE(path_from(Os::kWindows, root + path, other) == root + path_from(Os::kLinux, path, other));
    REQUIRE(path_from(Os::kWindows, other, root + path) == root + path);
    const std::string normal = normalized(Os::kLinux, path);
    REQUIRE(normalized(Os::kWindows, root + path) == root + normal);
    REQUIRE(path_of_uri(Os::kWindows, file_uri(Os::kWindows, root + path)) == root + normal);
    REQUIRE(path_of_uri(Os::kLinux, file_uri(Os::kLinux, path)) == normal);
  }
}

TEST_CASE("only Windows has other spellings of a path") {
  for (const auto& [text, plain] :
       std::map<std::string, std::string>{{R"(a\b)", "a/b"},
                                          {R"(c:\a)", "C:/a"},
                                          {R"(\\?\c:\a)", "C:/a"},
                                          {R"(\\server\share\a)", "//server/share/a"},
                                          {R"(\\?\UNC\server\share)", "//server/share"}}) {
    CHECK(host_path(Os::kWindows, text) == plain);
    CHECK(host_path(Os::kLinux, text) == text);
  }
  CHECK_FALSE(has_root(Os::kLinux, "C:/a"));
  CHECK(path_of_uri(Os::kWindows, "file:///c%3A/my%20app/p.dsh") == "C:/my app/p.dsh");
  CHECK(path_of_uri(Os::kLinux, "file:///c%3A/p.dsh") == "/c:/p.dsh");
  CHECK(path_of_uri(Os::kWindows, "untitled:Untitled-1").empty());
  CHECK(path_beside(Os::kWindows, "C:/a/p.dsh", R"(.\b\q.dsh)") == "C:/a/b/q.dsh");
  CHECK(path_beside(Os::kLinux, "a/p.dsh", ".//q.dsh") == "a/.//q.dsh");
}

TEST_CASE("the host in memory answers as the real host does") {
  const auto real = platform::native_host();
  const Words names{"a", "b", "link", "loop", "file", "absent", ".."};
  const Scratch scratch;
  MemoryHost memory;
  const std::string top = scratch / "1/2/3/4/top";
  for (const std::string directory : {"", "/a", "/a/b"}) {
    scratch.write("1/2/3/4/top" + directory + "/file", "text");
    memory.write(top + directory + "/file", "text");
    for (const auto& [name, target] : {std::pair("/link", "a/b"), std::pair("/loop", "loop")}) {
      scratch.link("1/2/3/4/top" + directory + name, target);
      memory.link(top + directory + name, target);
    }
  }
  for (unsigned seed = 0; seed < rounds(1000); ++seed) {
    twin::Dice dice(seed);
    const std::string path = top + "/" + joined_at_random(dice, names, "/", 1, 4);
    INFO("seed ", seed, ": ", path);
    for (const LastLink last : {LastLink::kKeep, LastLink::kFollow})
      REQUIRE(static_cast<int>(memory.status(path, last).kind) ==
              static_cast<int>(real->status(path, last).kind));
    REQUIRE(find_real_path(memory, path).value_or("none") == find_real_path(*real, path).value_or("none"));
    REQUIRE(memory.peek(path, 3) == real->peek(path, 3));
  }
}

}  // namespace
}  // namespace test
