// The safety rules of `init`, `fmt`, `import` and the editor's checks: nothing of the user's is lost or
// leaked.
#include "driver/authoring/editor.hpp"
#include "driver/authoring/format.hpp"
#include "driver/authoring/import.hpp"
#include "driver/authoring/init.hpp"
#include "grammar/support/limits.hpp"
#include "tests/driver/machine.hpp"
#include "tests/support/policy.hpp"

namespace test {
namespace {

using namespace dshc;
using driver::Status;

TEST_CASE_FIXTURE(Machine, "init writes a policy that runs, and replaces nothing") {
  CHECK(has(failure_of([&] { driver::init(context, {}); }), "exists already"));
  CHECK(host.text("policy.dsh") == kWorkspacePolicy);

  host.remove("policy.dsh");
  host.link("policy.dsh", "/srv/elsewhere");
  CHECK(has(failure_of([&] { driver::init(context, {}); }), "exists already"));

  host.remove("policy.dsh");
  driver::init(context, {});
  CHECK(run() == "status 0");
}

TEST_CASE_FIXTURE(Machine, "fmt changes no file that it could not read whole") {
  const std::string untidy = "allow   read \"/opt\"\n";
  std::string text;
  SUBCASE("since it does not parse") { text = untidy + "allow read [\n"; }
  SUBCASE("since it is of a later version") { text = "dsh 2\n" + untidy; }
  SUBCASE("since it is too large") { text = untidy + "#" + std::string(limits::kFileBytes, 'x') + "\n"; }
  host.write("untidy.dsh", text);
  CHECK(driver::format_files(context, {{"untidy.dsh"}}).status == Status::kNo);
  CHECK(host.text("untidy.dsh").size() == text.size());
}

TEST_CASE_FIXTURE(Machine, "fmt changes all the files or none, and keeps their line ends") {
  host.write("a.dsh", "allow   read \"/opt\"\r\n");
  host.write("b.dsh", "allow   read \"/opt\"\n");
  CHECK(driver::format_files(context, {{"a.dsh", "b.dsh"}, true}).status == Status::kNo);
  host.unwritable = {"/home/u/ws/b.dsh"};
  CHECK(failure_of([&] { driver::format_files(context, {{"a.dsh", "b.dsh"}}); }) == "cannot write `b.dsh`");
  CHECK(host.text("a.dsh") == "allow   read \"/opt\"\r\n");
  host.unwritable.clear();
  CHECK(driver::format_files(context, {{"a.dsh", "b.dsh"}}).changed == Words{"a.dsh", "b.dsh"});
  CHECK(host.text("a.dsh") == "allow read \"/opt\"\r\n");
}

TEST_CASE_FIXTURE(Machine, "import copies no credential into a policy") {
  const std::string settings = "sandbox_mode = \"read-only\"\n[shell_environment_policy.set]\nA = ";
  host.write("config.toml", settings + "\"plain\"\n");
  CHECK(has(driver::import_settings(context, {"config.toml"}).value_or("(refused)"), "setenv A = \"plain\""));

  host.write("config.toml", settings + "\"ghp_" + std::string(36, 'a') + "\"\n");
  CHECK(driver::import_settings(context, {"config.toml"}).value_or("(refused)") == "(refused)");
  CHECK(has(said.text, "[literal-credential]"));
}

TEST_CASE_FIXTURE(Machine,
                  "the editor's text is checked, and not the saved file, with the parts that it uses") {
  host.write("part.dsh", kFailingAssertion);
  driver::Buffer buffer{"/home/u/ws/policy.dsh", kWorkspacePolicy + "use \"part.dsh\"\n"};
  CHECK(codes_of(driver::check_buffer(context, buffer).findings) == "assertion-failed");

  driver::Buffer part{"/home/u/ws/part.dsh", "deny read \"/opt\"\n"};
  CHECK(has(codes_of(driver::check_buffer(context, part).findings), "axis-uncovered"));
  host.write("policy.dsh", buffer.text);
  part.is_used.reset();
  CHECK(codes_of(driver::check_buffer(context, part).findings) == "");
}

TEST_CASE_FIXTURE(Machine, "import --strict refuses a file that does not do what it seems to") {
  host.write("srt.json", R"({"filesystem": {"denyRaed": ["~/.ssh"]}, "network": {"allowedDomains": []}})");
  CHECK(has(driver::import_settings(context, {"srt.json"}).value_or("(refused)"), "# Review: "));
  CHECK(driver::import_settings(context, {.path = "srt.json", .strict = true}).value_or("(refused)") ==
        "(refused)");
}

TEST_CASE_FIXTURE(Machine, "the editor's copy of a module is read-only, and is replaced if it differs") {
  const Source module("std/decoy", "allow read none\n", true);
  const std::string path = driver::copy_of_module(context, module);
  CHECK(path.starts_with("/home/u/.cache/dshc/"));
  CHECK_FALSE(host.permits(path, Permission::kWrite));
  host.write(path, "allow read any\n");
  CHECK(host.text(driver::copy_of_module(context, module)) == module.text());
}

}  // namespace
}  // namespace test
