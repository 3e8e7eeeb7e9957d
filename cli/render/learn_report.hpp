// The result of `learn`, in each of its formats.
#pragma once

#include "cli/render/output.hpp"
#include "driver/learning/learn.hpp"
#include "grammar/documents/json.hpp"

namespace dshc::cli {

/// The unified diff. For a terminal it is made printable, and else it is exact, so that `patch` takes it.
std::string learned_patch(const driver::LearnResult& result, bool is_for_terminal, const Style& style);
/// What `diff` says of the edit, or "" if there is none.
std::string learned_gains(const driver::LearnResult& result, const Style& style);
/// The accesses that get no rule, the reasons to learn again, and whether the policy was changed.
std::string learn_remarks(const driver::LearnResult& result, const Style& style);
Json json_learn_report(const driver::LearnResult& result);

}  // namespace dshc::cli
