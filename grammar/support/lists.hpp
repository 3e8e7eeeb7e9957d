// A helper for using a short vector as a set that keeps its order of insertion.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace dshc {

/// Appends `value` to `list` unless the list already contains it. This takes linear time.
template <typename Value>
void add_once(std::vector<Value>& list, const std::type_identity_t<Value>& value) {
  if (std::ranges::find(list, value) == list.end()) list.push_back(value);
}

}  // namespace dshc
