// The data of the access map, which access_map.js displays: a tree of patterns, each with the rules that
// decide about it.
#pragma once

#include "cli/render/html/excerpts.hpp"
#include "driver/analysis/review.hpp"

namespace dshc::cli {

PageData::Ref access_map(const driver::ModeOnSystem& on_system, PageData& data, Excerpts& excerpts);

}  // namespace dshc::cli
