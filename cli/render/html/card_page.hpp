// The page on which a person approves or denies an escalation, under `run --escalate --card`.
#pragma once

#include "driver/launch/question.hpp"

namespace dshc::cli {

/// See runtime::Card::page.
std::string card_page(const driver::Question& question, const std::string& answer_path,
                      unsigned seconds_left);

}  // namespace dshc::cli
