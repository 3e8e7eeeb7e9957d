// A project that holds other tools' files, and short forms of what dshc says about them.
#pragma once

#include <doctest/doctest.h>

#include <map>

#include "tests/cli/team.hpp"

namespace test {

struct SettingsProject : Team {
  SettingsProject() { must("rm -f ./*.dsh dshc.yaml"); }

  void write(const std::string& name, const std::string& text) const { scratch.write("ws/" + name, text); }
  [[nodiscard]] Result run(const Words& arguments) const { return dshc(arguments, scratch.launch()); }

  /// Writes the file, and returns "LINE CODE" for each finding, with the witness if it has one, one on each
  /// line.
  [[nodiscard]] std::string findings(const std::string& name, const std::string& text) const {
    write(name, text);
    std::string all;
    const json report = json::parse(run({"check", name, "--format", "json"}).out);
    for (const json& finding : report["diagnostics"]) {
      all += finding["line"].dump() + " " + finding["code"].get<std::string>();
      all += (finding["witness"].is_null() ? "" : " " + finding["witness"].get<std::string>()) + "\n";
    }
    return all;
  }

  /// "allowed", "denied" or "no answer".
  [[nodiscard]] std::string answer(const std::string& name, const Words& question) const {
    const int status = run(Words{"explain", name} + question).status;
    return status == 0 ? "allowed" : status == 1 ? "denied" : "no answer";
  }

  /// How the file `name` with the text `after` relates to one with `before`, such as "wider".
  [[nodiscard]] std::string relation(const std::string& name, const std::string& before,
                                     const std::string& after) const {
    write("old/" + name, before);
    write("new/" + name, after);
    const Result result = run({"diff", "old/" + name, "new/" + name});
    REQUIRE_MESSAGE(result.status <= 1, result.err);
    return result.out.substr(0, result.out.find(':'));
  }
};

}  // namespace test
