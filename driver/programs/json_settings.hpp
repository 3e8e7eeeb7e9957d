// Reading and amending other programs' JSON settings. A file that is not a JSON object is treated as having
// no settings, and is never amended.
#pragma once

#include <nlohmann/json.hpp>

#include "driver/programs/user.hpp"

namespace dshc::driver {

using JsonSettings = nlohmann::ordered_json;

/// `path` is as User::path() takes it. Comments are skipped.
JsonSettings json_settings(const User& user, std::string_view path);
JsonSettings parse_json_settings(const std::string& text);

/// The value at a JSON pointer, such as "/env/HOME", or null.
JsonSettings setting_at(const JsonSettings& settings, const std::string& pointer);
/// The same if it is a string, and else "".
std::string text_at(const JsonSettings& settings, const std::string& pointer);

/// `text`, which may be empty, with a JSON merge patch (RFC 7396) applied.
std::string patched(const std::string& text, const JsonSettings& patch);

}  // namespace dshc::driver
