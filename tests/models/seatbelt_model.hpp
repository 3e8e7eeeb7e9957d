// What a profile decides: a model of the macOS kernel, built from published measurements.
#pragma once

#include <memory>
#include <optional>

#include "compiler/import/sbpl/profile.hpp"

namespace re2 {
class RE2;
}

namespace dshc::sbpl {

/// Ways to read the order of rules. kApple is the one that the measurements support.
enum class Reading {
  /// First the rules that name the operation itself and have a filter, from last to first; then its rule
  /// without a filter; then the same for the wildcard that covers the operation, such as `file-read*`.
  kApple,
  kLastMatch,
  /// The last filtered rule that matches, else the last unfiltered one.
  kFilteredFirst,
  kFirstMatch,
  kDenyWins,
};

/// The properties of Seatbelt's regular expressions that no measurement settles. Tests try each choice.
struct RegexModel {
  bool folds_case = false;
  bool counts_bytes = true;
};

struct Access {
  std::string operation;
  /// The path of the file or Unix socket, as the program spells it.
  std::string path{};
  /// The values that filters other than path filters test, by the name of the filter: `vnode-type`,
  /// `global-name`, `target` or `ioctl-command`.
  std::map<std::string, std::string> facts{};
  /// For IP traffic: "tcp", "udp" or another protocol.
  std::string protocol{};
  std::string address{};
  std::string port{};
};

class Evaluator {
 public:
  explicit Evaluator(std::vector<Rule> rules, RegexModel model = {});

  /// Throws Invalid for a regular expression that does not compile.
  [[nodiscard]] bool allows(const Access& access, Reading reading = Reading::kApple) const;

 private:
  struct Subject;
  [[nodiscard]] bool matches(const Filter& filter, const Subject& subject) const;
  [[nodiscard]] bool matches_path(const Filter& filter, const Subject& subject) const;
  [[nodiscard]] bool searches(const Filter& filter, const std::string& text) const;

  std::vector<Rule> rules_;
  RegexModel model_;
  mutable std::map<const Filter*, std::shared_ptr<const re2::RE2>> regexes_;
};

}  // namespace dshc::sbpl
