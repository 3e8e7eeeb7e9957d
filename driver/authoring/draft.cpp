#include "driver/authoring/draft.hpp"

#include "compiler/files/machine.hpp"
#include "compiler/resolve/load.hpp"
#include "compiler/semantics/environment.hpp"
#include "driver/policies/default_policy.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {

Draft::Draft(const Context& context, std::string opening)
    : context_(context), files_(context.files()), opening_(std::move(opening)) {}

User Draft::user() {
  const ProcessContext& process = context_.host.process();
  if (!policy_) {
    Diagnostics errors;
    policy_ = std::make_unique<const Policy>(
        load_policy({kDefaultPolicyName, opening_ + paragraphs()}, nullptr, errors));
    if (!errors.empty()) {
      throw Failure("what was found on this machine cannot be written as a policy: " + errors.front().message,
                    "run `dshc init` in an empty directory, and add to that policy by hand");
    }
    effective_.emplace(std::make_shared<const BoundPolicy>(*policy_, context_.host.os(),
                                                           machine_values(*policy_, {}, process, files_)),
                       policy_->default_mode);
  }
  return {files_, *effective_, process.environment};
}

Environment Draft::environment() {
  return filtered_environment(user().effective, context_.host.process().environment);
}

std::size_t Draft::paragraph(const std::string& comment) {
  paragraphs_.emplace_back();
  remark(paragraphs_.size() - 1, comment);
  return paragraphs_.size() - 1;
}

void Draft::add(std::size_t paragraph, const std::string& statement, const std::string& comment) {
  if (!statements_.insert(statement).second) return;
  paragraphs_.at(paragraph) += statement + (comment.empty() ? "" : "  # " + printable(comment)) + "\n";
  effective_.reset();
  policy_.reset();
}

void Draft::use(std::size_t paragraph, const std::string& module, const std::string& comment) {
  if (!use_of(user().effective.policy(), module)) add(paragraph, "use " + policy_string(module), comment);
}

void Draft::remark(std::size_t paragraph, const std::string& comment) {
  paragraphs_.at(paragraph) += "# " + printable(comment) + "\n";
}

void Draft::connect(std::size_t paragraph, const std::vector<std::string>& origins, bool is_allowed) {
  std::vector<std::string> items;
  for (const std::string& origin : origins) {
    const auto [known, is_new] = origins_.try_emplace(origin, is_allowed);
    if (is_new || (is_allowed && !std::exchange(known->second, true))) items.push_back(policy_string(origin));
  }
  if (items.empty()) return;
  const std::string statement = "allow connect " + join(items, ", ");
  is_allowed ? add(paragraph, statement) : remark(paragraph, statement);
}

std::string Draft::paragraphs() const {
  std::string text;
  for (const std::string& each : paragraphs_) text += each + "\n";
  return text;
}

}  // namespace dshc::driver
