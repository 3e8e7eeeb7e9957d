// A policy to which learned rules are being added. It takes a rule only if the result passes the checks and
// gains nothing that is banned.
#pragma once

#include "driver/launch/preparation.hpp"
#include "driver/learning/bans.hpp"
#include "driver/learning/edit.hpp"
#include "driver/policies/loading.hpp"

namespace dshc::driver {

struct Access {
  Axis axis;
  /// As a message shows it, without credentials.
  std::string subject;

  bool operator==(const Access&) const = default;
};

/// The first few of many things, and their number.
template <typename Thing>
struct Sample {
  static constexpr std::size_t kMost = 100;
  std::vector<Thing> first{};
  std::size_t count = 0;

  /// `make` is called only while there is room.
  void add(const std::function<Thing()>& make) {
    if (count++ < kMost) first.push_back(make());
  }
};

struct LearnedRule {
  /// An `allow`, a `use` or a `create`.
  std::string statement;
  Sample<Access> accesses{};
  /// The item of a directory that a `create` has to make for it, or "".
  std::string created{};
  /// A limit of the rule, to be written beside it as a comment; or "".
  std::string caveat{};
  /// Whether it stands in a block for this machine's system, since it would fail a check on another.
  bool is_for_one_system = false;

  [[nodiscard]] bool is_module() const { return statement.starts_with("use "); }
};

class Revision {
 public:
  /// `input` is the text of the preparation's policy, and `program` what the rules are for.
  Revision(const Context& context, const Preparation& preparation, const Bans& bans, const Input& input,
           const std::string& program);

  /// Adds all of `rules`, or else none and returns the reason.
  std::optional<std::string> try_to_add(const std::vector<LearnedRule>& rules);
  /// Adds those that can be added, for one system if need be. Returns the reasons for the others, by number.
  std::map<std::size_t, std::string> add_each(const std::vector<LearnedRule>& rules);

  /// Of the learned mode, and valid until the next change.
  [[nodiscard]] const FileView& view() const { return *current_->view; }
  /// Whether a rule at the top level would hold in modes that were not watched.
  [[nodiscard]] bool has_other_modes() const { return !modes_.empty(); }
  [[nodiscard]] const std::vector<LearnedRule>& rules() const { return rules_; }
  [[nodiscard]] PolicyEdit edit() const { return edit_for(rules_); }
  /// The policy with the rules. Nothing else may be called afterwards.
  [[nodiscard]] Loaded take_policy() { return std::move(current_->loaded); }

 private:
  /// One text of the policy, with what the checks find in it. It has no view if it does not resolve.
  struct Version {
    Loaded loaded;
    Diagnostics findings{};
    std::optional<FileView> view{};
  };

  [[nodiscard]] PolicyEdit edit_for(const std::vector<LearnedRule>& rules) const;
  [[nodiscard]] std::unique_ptr<Version> version_of(std::string bytes) const;
  [[nodiscard]] std::optional<std::string> fault_of(const Version& next) const;

  const Context& context_;
  const Preparation& preparation_;
  const Bans& bans_;
  const Input& input_;
  std::string heading_;
  FileSystem files_;
  /// The modes that the rules are for, or none if the policy has only one that is confined.
  std::vector<std::string> modes_;
  std::vector<LearnedRule> rules_;
  std::unique_ptr<Version> current_;
};

}  // namespace dshc::driver
