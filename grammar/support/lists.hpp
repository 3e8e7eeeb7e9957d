#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace dshc {

/// A set that keeps its order, for short lists.
template <typename Value>
void add_once(std::vector<Value>& list, const std::type_identity_t<Value>& value) {
  if (std::ranges::find(list, value) == list.end()) list.push_back(value);
}

}  // namespace dshc
