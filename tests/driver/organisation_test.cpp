// What dshc.yaml and DSHC_PATH give every command: ceilings, and places to find modules in.
#include <fmt/core.h>

#include "compiler/policy/catalogue.hpp"
#include "driver/analysis/check.hpp"
#include "driver/analysis/explain.hpp"
#include "driver/authoring/editor.hpp"
#include "driver/compile/build.hpp"
#include "tests/driver/machine.hpp"

namespace test {
namespace {

using dshc::driver::Status;

const std::string kBeyondCeiling = kWorkspacePolicy + "allow read \"/srv\"\n";

/// The codes of what `check` finds in the policy at `path`.
std::string codes_in(const Machine& machine, const std::string& path) {
  std::string codes;
  for (const auto& entry : dshc::driver::check(machine.context, {{path}}).entries) {
    for (const dshc::Diagnostic& finding : std::get<dshc::driver::CheckedPolicy>(entry).findings)
      codes += dshc::name_of(finding.code);
  }
  return codes;
}

TEST_CASE("a ceiling in dshc.yaml binds check, explain, run and the editor") {
  Machine machine;
  machine.host.write("org.dsh", kWorkspacePolicy);
  machine.host.write("dshc.yaml", "policies: [{source: policy.dsh, ceiling: org.dsh}]");
  CHECK(codes_in(machine, "policy.dsh").empty());
  CHECK(machine.run() == "status 0");
  CHECK(dshc::driver::build(machine.context, {.check_only = true}).status == Status::kYes);

  machine.host.write("policy.dsh", kBeyondCeiling);
  CHECK(codes_in(machine, "policy.dsh") == "ceiling-exceeded");
  CHECK(machine.run().starts_with("not run"));
  const auto explainer = dshc::driver::Explainer::open(machine.context, {"policy.dsh"});
  CHECK_FALSE(explainer->ask(dshc::Axis::kRead, "/srv/x", false).value().answer.decision.allowed);
  dshc::driver::Buffer buffer{"/home/u/ws/policy.dsh", kBeyondCeiling};
  CHECK(dshc::driver::check_buffer(machine.context, buffer).findings.at(0).code ==
        dshc::Code::kCeilingExceeded);
  CHECK(dshc::driver::build(machine.context, {}).status == Status::kNo);
}

TEST_CASE("no other name, directory, nearer dshc.yaml or inner repository shakes a ceiling off") {
  Machine machine;
  machine.host.write("org.dsh", kWorkspacePolicy);
  machine.host.write("team/policy.dsh", kBeyondCeiling);
  machine.host.write("dshc.yaml", "policies: [{source: team/policy.dsh, ceiling: org.dsh}]");
  machine.host.write("team/dshc.yaml",
                     "policies: [{source: policy.dsh, outputs: [{target: seatbelt, path: a.sb}]}]");
  machine.host.directory("team/.git");
  machine.host.link("/home/u/alias.dsh", "ws/team/policy.dsh");
  CHECK(dshc::driver::build(machine.context, {"team/dshc.yaml"}).status == Status::kNo);
  machine.host.context.directory = "/usr";
  CHECK(codes_in(machine, "/home/u/alias.dsh") == "ceiling-exceeded");
}

TEST_CASE("a dshc.yaml that may hide a ceiling stops its policies, and a mistake in an output does not") {
  Machine machine;
  machine.host.write("dshc.yaml", "policies: [{source: policy.dsh, celing: org.dsh}]");
  CHECK(codes_in(machine, "policy.dsh") == "invalid-settings");
  machine.host.remove("dshc.yaml");
  machine.host.directory("dshc.yaml");
  CHECK(codes_in(machine, "policy.dsh") == "invalid-settings");
  machine.host.write("/home/u/other.dsh", kWorkspacePolicy);
  CHECK(codes_in(machine, "../other.dsh").empty());
  machine.host.remove("dshc.yaml");
  machine.host.write("dshc.yaml", "policies: [{source: policy.dsh, ceiling: gone.dsh}]");
  CHECK(codes_in(machine, "policy.dsh") == "missing-file");
  machine.host.write("dshc.yaml", "policies: [{source: policy.dsh, outputs: [{target: none}]}]");
  CHECK(codes_in(machine, "policy.dsh").empty());
}

TEST_CASE("a module is found in the module path, and in one place only") {
  Machine machine;
  machine.host.write("policy.dsh", "use \"acme/base.dsh\"");
  machine.host.write("/etc/dshc/acme/base.dsh", "use \"rules.dsh\"");
  machine.host.write("/etc/dshc/acme/rules.dsh", kWorkspacePolicy);
  CHECK(codes_in(machine, "policy.dsh") == "missing-file");
  machine.host.context.environment["DSHC_PATH"] = ":/nowhere:/etc/dshc:/etc/../etc/dshc";
  CHECK(codes_in(machine, "policy.dsh").empty());

  machine.host.write("dshc.yaml", "module-path: [vendor]");
  machine.host.write("vendor/acme/base.dsh", kWorkspacePolicy);
  CHECK(codes_in(machine, "policy.dsh") == "ambiguous-module");
  machine.host.context.environment.erase("DSHC_PATH");
  CHECK(codes_in(machine, "policy.dsh").empty());
  machine.host.write("acme/base.dsh", kWorkspacePolicy);
  CHECK(codes_in(machine, "policy.dsh") == "ambiguous-module");
  machine.host.write("policy.dsh", "use \"./acme/base.dsh\"");
  CHECK(codes_in(machine, "policy.dsh").empty());
}

TEST_CASE("each of a policy's many outputs gets its own artifact, and the policy's warning is given once") {
  Machine machine;
  machine.host.write("policy.dsh", kWorkspacePolicy + kUnusedSet);
  const std::string listing = "policies:\n- source: policy.dsh\n  outputs:\n";
  std::string outputs;
  for (int number = 0; number < 70; ++number)
    outputs +=
        fmt::format("  - {{target: seatbelt, path: {0}.sb, params: {{WORKSPACE: /work{0}x}}}}\n", number);
  machine.host.write("dshc.yaml", listing + outputs);
  CHECK(dshc::driver::build(machine.context, {}).stale.size() == 70);
  for (int number = 0; number < 70; ++number)
    CHECK(has(machine.host.text(fmt::format("{}.sb", number)), fmt::format("/work{}x", number)));
  CHECK(has(machine.said.text, "[unused-name]"));
  CHECK(machine.said.text.find("[unused-name]") == machine.said.text.rfind("[unused-name]"));
}

TEST_CASE("an artifact does not depend on where a module is installed") {
  std::set<std::string> profiles;
  for (const std::string directory : {"/etc/dshc", "vendor", "/home/u/ws/tools"}) {
    Machine machine;
    machine.host.write("policy.dsh", "use \"acme/base.dsh\"");
    machine.host.write("dshc.yaml",
                       "policies: [{source: policy.dsh, outputs: [{target: seatbelt, path: a.sb}]}]");
    machine.host.write(directory + "/acme/base.dsh", "use \"rules.dsh\"");
    machine.host.write(directory + "/acme/rules.dsh", kWorkspacePolicy);
    machine.host.context.environment["DSHC_PATH"] = directory;
    CHECK(dshc::driver::build(machine.context, {}).status == Status::kYes);
    profiles.insert(machine.host.text("a.sb"));
  }
  CHECK(profiles.size() == 1);
}

}  // namespace
}  // namespace test
