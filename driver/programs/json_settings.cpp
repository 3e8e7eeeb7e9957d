#include "driver/programs/json_settings.hpp"

namespace dshc::driver {

JsonSettings json_settings(const User& user, std::string_view path) {
  return parse_json_settings(user.files.contents(user.path(path)));
}

JsonSettings parse_json_settings(const std::string& text) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return JsonSettings::object();
  // Copying and printing recurse, so a deep document could overflow the stack.
  constexpr int kDeepest = 100;
  bool is_too_deep = false;
  const auto note_depth = [&](int depth, JsonSettings::parse_event_t /*event*/, JsonSettings& /*value*/) {
    is_too_deep |= depth > kDeepest;
    return !is_too_deep;
  };
  JsonSettings settings =
      JsonSettings::parse(text, note_depth, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  return is_too_deep ? JsonSettings() : settings;
}

JsonSettings setting_at(const JsonSettings& settings, const std::string& pointer) {
  const JsonSettings::json_pointer place(pointer);
  return settings.contains(place) ? settings.at(place) : JsonSettings();
}

std::string text_at(const JsonSettings& settings, const std::string& pointer) {
  const JsonSettings value = setting_at(settings, pointer);
  return value.is_string() ? value.get<std::string>() : "";
}

std::string patched(const std::string& text, const JsonSettings& patch) {
  const JsonSettings before = parse_json_settings(text);
  if (!before.is_object() || patch.empty()) return text;
  JsonSettings after = before;
  after.merge_patch(patch);
  return after == before ? text : after.dump(2, ' ', false, JsonSettings::error_handler_t::replace) + "\n";
}

}  // namespace dshc::driver
