// Running programs from tests.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/printing.hpp"

namespace test {

using Words = std::vector<std::string>;

struct Result {
  /// The exit status, or 128 + N if signal N ended the program.
  int status = 0;
  std::string out;
  std::string err;
};

struct Launch {
  std::string directory{};
  std::string input{};
  /// The program's whole environment: nothing is inherited. A default PATH is added if there is none here.
  std::map<std::string, std::string> environment{};
  /// The id of the user to run the program as. Only root can ask for one.
  std::optional<unsigned> user{};
};

/// Runs a program to its end, or for two minutes at most. A check that fails afterwards prints the command,
/// its status and its output.
Result run(const Words& command, const Launch& launch = {});
/// Like run(), for a command that serves the test and is not under test: no failure prints it.
Result run_unrecorded(const Words& command, const Launch& launch = {});
/// Runs the dshc that was built with these tests.
Result dshc(Words arguments, const Launch& launch = {});

/// The absolute path of a file in the source tree, and of one in the build tree.
std::string source_path(const std::string& relative);
std::string binary_path(const std::string& relative);

/// Whether a test that needs something of this machine can go on. If `problem` is not empty the test is
/// skipped, saying why; under CI it fails instead.
bool available(const std::string& problem);
/// Whether `program` can be found. If not, the test is skipped or fails as with available().
bool installed(const std::string& program);

/// The values of Launch::user to test with: the current user and, if that is root, an ordinary user too.
std::vector<std::optional<unsigned>> users();

/// How many rounds a random test plays: `usual`, multiplied by the variable DSHC_TEST_SCALE if that is set.
unsigned rounds(unsigned usual);

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace test
