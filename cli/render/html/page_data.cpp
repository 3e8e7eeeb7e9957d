#include "cli/render/html/page_data.hpp"

#include "compiler/policy/credentials.hpp"
#include "grammar/documents/json.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {

PageData::Ref PageData::object(std::initializer_list<std::pair<std::string_view, Member>> members) {
  std::string json;
  for (const auto& [key, member] : members) {
    std::string value;
    if (const bool* flag = std::get_if<bool>(&member)) {
      if (*flag) value = "true";
    } else if (const auto* text = std::get_if<std::string_view>(&member)) {
      if (!text->empty()) value = quoted(*text);
    } else if (const auto& ref = std::get<std::optional<Ref>>(member)) {
      value = std::to_string(ref->index);
    }
    if (!value.empty()) json.append(json.empty() ? "\"" : ",\"").append(key).append("\":").append(value);
  }
  return stored('{' + json + '}');
}

PageData::Ref PageData::list(const std::vector<Ref>& elements) {
  std::string json;
  for (const Ref element : elements)
    json.append(json.empty() ? "" : ",").append(std::to_string(element.index));
  return stored('[' + json + ']');
}

PageData::Ref PageData::list(const std::vector<std::string>& texts) {
  std::string json;
  for (const std::string& text : texts) json.append(json.empty() ? "" : ",").append(quoted(text));
  return stored('[' + json + ']');
}

std::string PageData::without_credentials(std::string text) const {
  for (const Policy* policy : policies_) text = redacted(*policy, std::move(text));
  return text;
}

bool PageData::is_settings_file(const Source& source) const {
  return std::ranges::any_of(policies_, [&](const Policy* policy) {
    return policy->imported && std::ranges::count(policy->imported->files, &source,
                                                  [](const auto& file) { return file.get(); }) != 0;
  });
}

std::string PageData::json(Ref root) const { return sformat("[{}{}]", elements_, root.index); }

std::string PageData::quoted(std::string_view text) const {
  std::string shown = without_credentials(std::string(text));
  // A large page has a million texts, most of them printable ASCII. This skips printable() for those, and
  // unlike json_string() stays fast for the quotes that most lines of a policy have.
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\' && c != '<'; };
  if (std::ranges::all_of(shown, is_plain)) return '"' + replaced(shown, "\"", "\\\"") + '"';
  // With `<` escaped, no text can end the `<script>` element.
  return replaced(json_string(printable(shown)), "<", "\\u003c");
}

PageData::Ref PageData::stored(std::string json) {
  const auto [entry, is_new] = known_.try_emplace(std::move(json), Ref{known_.size()});
  if (is_new) elements_.append(entry->first).append(",\n");
  return entry->second;
}

}  // namespace dshc::cli
