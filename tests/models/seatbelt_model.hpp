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
  /// An operation's own filtered rules, newest first; then its unfiltered one; then the same for its
  /// wildcard.
  kApple,
  kLastMatch,
  /// The last filtered rule that matches, else the last unfiltered one.
  kFilteredFirst,
  kFirstMatch,
  kDenyWins,
};

/// What is not known about Seatbelt's regular expressions.
struct RegexModel {
  bool folds_case = false;
  bool counts_bytes = true;
};

struct Access {
  std::string operation;
  /// As the program spells it; also a Unix socket's.
  std::string path{};
  /// What filters other than paths look at, by filter: `vnode-type`, `global-name`, `target`,
  /// `ioctl-command`.
  std::map<std::string, std::string> facts{};
  /// For IP traffic: "tcp", "udp" or another protocol.
  std::string protocol{};
  std::string address{};
  std::string port{};
};

class Evaluator {
 public:
  explicit Evaluator(std::vector<Rule> rules, RegexModel model = {});

  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }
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
