// Random patterns over an alphabet small enough to enumerate.
#pragma once

#include "tests/twin/twin.hpp"

namespace test {

inline std::string random_path_pattern(twin::Dice& dice) {
  static const twin::Words components{"a",    "b",    "a",     "ab",     ".a",  "*",     "**",
                                      "**",   "?",    "a*",    "*b",     "*a*", ".*",    "?b",
                                      "[ab]", "[!a]", "[!.]*", "{a,bb}", "*?a", "[a-c]?"};
  return dice.one_in(20) ? "any" : dice.pattern({""}, components, 3);
}

/// Every path of up to five characters from `a`, `b`, `c` and `.`. The letter `c` stands for all the letters
/// that no pattern of random_path_pattern() spells out.
inline const twin::Words& short_paths() {
  static const twin::Words paths = twin::short_paths("abc.", 5);
  return paths;
}

inline std::string random_endpoint(twin::Dice& dice) {
  static const twin::Words hosts{"*",         "a.test",    "*.a.test",     "b.a.test",       "*.test",
                                 "localhost", "192.0.2.1", "192.0.2.0/30", "192.0.2.128/25", "192.0.0.0/16",
                                 "0.0.0.0/0", "127.0.0.2"};
  static const twin::Words ports{"", "", ":80", ":443", ":80-443", ":81-65535", ":*"};
  return dice.one_in(20) ? "any" : (dice.one_in(5) ? "udp://" : "") + dice.pick(hosts) + dice.pick(ports);
}

/// Endpoints to try: at least one from each group of endpoints that the items of random_endpoint() tell
/// apart.
inline twin::Words sample_endpoints() {
  twin::Words subjects;
  for (const char* scheme : {"", "udp://"}) {
    for (const char* host : {"test", "a.test", "b.a.test", "c.a.test", "c.b.a.test", "ba.test", "x.example",
                             "127.0.0.1", "127.0.0.2", "192.0.2.0", "192.0.2.1", "192.0.2.3", "192.0.2.4",
                             "192.0.2.128", "192.0.3.1", "198.51.100.1"}) {
      for (const char* port : {":1", ":80", ":81", ":443", ":444", ":65535"})
        subjects.push_back(std::string(scheme) + host + port);
    }
  }
  return subjects;
}

inline std::string random_name(twin::Dice& dice) {
  static const twin::Words names{"A", "AB", "b",      "A*",   "*B",      "*_*",
                                 "?", "??", "[A-B]*", "[!A]", "{A,B}_*", "any"};
  return dice.pick(names);
}

}  // namespace test
