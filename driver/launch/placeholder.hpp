// The text that a command finds in place of a credential's key.
#pragma once

#include <functional>
#include <string>

namespace dshc::driver {

/// A random text that passes a client's check of the key's shape. It has the key's length, its separators,
/// its kind of digits, and a prefix such as `sk-ant-api03-` that tells the kind of key. `random_id` is
/// Runtime::random_id.
std::string placeholder_for(const std::string& key, const std::function<std::string()>& random_id);

}  // namespace dshc::driver
