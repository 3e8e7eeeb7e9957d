// A policy that `init` is writing, which can be asked what it allows so far.
#pragma once

#include "driver/context.hpp"
#include "driver/programs/user.hpp"

namespace dshc::driver {

class Draft {
 public:
  /// `opening` is a whole policy, which the paragraphs follow.
  Draft(const Context& context, std::string opening);

  [[nodiscard]] const Context& context() const { return context_; }
  /// This machine, under the policy as it stands. Valid until the next change.
  [[nodiscard]] User user();
  /// The variables that a command would get.
  [[nodiscard]] Environment environment();

  /// Starts a paragraph with a comment, and returns its number.
  std::size_t paragraph(const std::string& comment);
  /// These add a line to a paragraph, unless the policy has the statement or uses the module already.
  void add(std::size_t paragraph, const std::string& statement, const std::string& comment = "");
  void use(std::size_t paragraph, const std::string& module, const std::string& comment = "");
  /// Adds a line that is only a comment.
  void remark(std::size_t paragraph, const std::string& comment);
  /// Allows connecting to the origins that are not in the policy yet, or only suggests that in a comment.
  void connect(std::size_t paragraph, const std::vector<std::string>& origins, bool is_allowed);

  /// The paragraphs, each followed by an empty line.
  [[nodiscard]] std::string paragraphs() const;

 private:
  const Context& context_;
  FileSystem files_;
  std::string opening_;
  std::vector<std::string> paragraphs_;
  std::set<std::string> statements_;
  /// Whether each origin that the policy names is allowed.
  std::map<std::string, bool> origins_;
  /// Null after a change.
  std::unique_ptr<const Policy> policy_;
  std::optional<EffectivePolicy> effective_;
};

}  // namespace dshc::driver
