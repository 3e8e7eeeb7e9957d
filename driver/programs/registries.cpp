#include "driver/programs/registries.hpp"

#include <re2/re2.h>

#include "compiler/policy/credentials.hpp"
#include "compiler/sets/path.hpp"
#include "driver/policies/items.hpp"
#include "grammar/support/lists.hpp"
#include "grammar/support/quoting.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::driver {
namespace {

/// The group of each match of a RegistrySyntax's pattern.
std::vector<std::string> matches_of(const std::string& pattern, const std::string& text) {
  const RE2 expression("(?m)" + replaced(pattern, "URL", R"((https?://[^\s"'<>,|)`]+))"), RE2::Latin1);
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  for (std::string group; RE2::FindAndConsume(&rest, expression, &group);) add_once(found, group);
  return found;
}

/// Where a tool with these variables looks for a file.
std::string place_of(const User& user, const SettingsFile& file, const Environment& variables) {
  const std::string moved = file.moved_by.empty() ? "" : value_in(variables, file.moved_by);
  return user.path(moved.starts_with('/') ? moved + file.then : file.path);
}

bool is_sought_elsewhere(const User& user, const SettingsFile& file, const Environment& inside) {
  const std::string path = place_of(user, file, user.variables);
  const bool is_inherited =
      file.is_inherited && path == user.path(file.path) && is_within(user.path("$WORKSPACE"), user.path("~"));
  return !is_inherited && place_of(user, file, inside) != path;
}

/// The text of a file, or of all those in a directory, without XML's comments and the escapes in addresses.
std::string settings_text(const FileSystem& files, const std::string& path) {
  const std::string real = files.real_path("/", path);
  if (!files.status(real).exists()) return "";
  std::string text = files.contents(real);
  if (const Listing entries = files.status(real).kind == FileKind::kDirectory ? files.list(real) : nullptr) {
    for (const DirectoryEntry& entry : *entries) text += files.contents(child_of(real, entry.name)) + "\n";
  }
  text = Source(path, text).text();
  RE2::GlobalReplace(&text, RE2("(?s)<!--.*?-->", RE2::Latin1), "");
  return replaced(replaced(text, "\\/", "/"), "\\:", ":");
}

class SettingsSearch {
 public:
  SettingsSearch(const User& user, const Environment& inside) : user_(user), inside_(inside) {}

  void add_variables(const std::vector<std::string>& beginnings) {
    Environment all = inside_;
    all.insert(user_.variables.begin(), user_.variables.end());
    for (const auto& [name, value] : all) {
      if (value.find("://") == std::string::npos) continue;
      const std::string folded = fold_case(name);
      if (std::ranges::none_of(beginnings, [&](const std::string& each) { return folded.starts_with(each); }))
        continue;
      overridden_.insert(folded);
      for (const std::string& url : matches_of("URL", value))
        found_.push_back({url, "", name, value_in(inside_, name).empty()});
    }
  }

  void add_file(const SettingsFile& file) {
    const std::string path = place_of(user_, file, user_.variables);
    const std::string text = read_.insert(path).second ? settings_text(user_.files, path) : "";
    if (text.find("://") == std::string::npos) return;
    const bool is_hidden = is_sought_elsewhere(user_, file, inside_) || !user_.may_read(path);
    const std::string moved_to = moved_settings(user_, file, inside_).value_or(MovedSettings()).sought;

    std::set<std::string> seen;
    std::set<std::string> set_here;
    for (const auto& [pattern, variable] : file.syntax) {
      for (const std::string& url : matches_of(pattern, text)) {
        if (!seen.insert(url).second || overridden_.contains(fold_case(variable)) ||
            is_needless(url, variable))
          continue;
        if (!variable.empty()) set_here.insert(fold_case(variable));
        found_.push_back({url, path, variable, is_hidden, moved_to});
      }
    }
    overridden_.merge(set_here);
  }

  [[nodiscard]] const std::vector<RegistrySetting>& found() const { return found_; }

 private:
  /// Whether another file has the address already, or it is the one with which Maven blocks plain HTTP.
  [[nodiscard]] bool is_needless(const std::string& url, const std::string& variable) const {
    return origin_of(url) == "http://0.0.0.0" ||
           std::ranges::any_of(found_, [&](const RegistrySetting& known) {
             return known.url == url && known.variable == variable && !known.is_hidden;
           });
  }

  const User& user_;
  const Environment& inside_;
  std::vector<RegistrySetting> found_;
  std::set<std::string> read_;
  /// The variables, in lower case, whose effect is settled.
  std::set<std::string> overridden_;
};

/// Some registries have a token as a part of the path.
bool may_hold_token(const std::string& url) {
  return std::ranges::any_of(split(url.substr(origin_of(url).size()), '/'), [](const std::string& part) {
    return RE2::PartialMatch(part, "[A-Za-z0-9_]{16}") ||
           (part.size() >= 16 && RE2::PartialMatch(part, "[A-Z].*[0-9]|[0-9].*[a-zA-Z].*[0-9]"));
  });
}

}  // namespace

bool RegistrySetting::replaces_default() const {
  return !variable.empty() && !RE2::PartialMatch(variable, "(?i)extra|@|^uv_index$|^cargo_registries_");
}

std::vector<RegistrySetting> registry_settings(const User& user, const Toolchain& toolchain,
                                               const Environment& inside) {
  SettingsSearch search(user, inside);
  search.add_variables(toolchain.variables);
  for (const SettingsFile& file : toolchain.settings) search.add_file(file);
  return search.found();
}

std::optional<MovedSettings> moved_settings(const User& user, const SettingsFile& file,
                                            const Environment& inside) {
  if (!is_sought_elsewhere(user, file, inside)) return std::nullopt;
  const MovedSettings moved{place_of(user, file, user.variables), place_of(user, file, inside)};
  const bool can_follow = user.files.status(user.files.real_path("/", moved.path)).is_regular &&
                          user.may_read(moved.path) &&
                          user.effective.allowed(Axis::kWrite).contains(moved.sought);
  return can_follow ? std::optional(moved) : std::nullopt;
}

std::vector<std::string> addresses_in(const std::string& answer, const RegistryQuery& query) {
  std::vector<std::string> addresses;
  for (const std::string& group : matches_of(query.pattern, answer))
    std::ranges::move(split(replaced(query.addresses, "\\1", group), ' '), std::back_inserter(addresses));
  return addresses;
}

std::string origin_of(const std::string& url) {
  std::string scheme;
  std::string authority;
  const RE2 form(
      R"((https?://)(?:[^/?#]*@)?((?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?)(?:[/?#].*)?)",
      RE2::Latin1);
  return RE2::FullMatch(url, form, &scheme, &authority) ? scheme + fold_case(authority) : "";
}

std::string carrying_statement(const Policy& policy, const RegistrySetting& setting) {
  const bool is_plain = RE2::FullMatch(setting.url, R"(https?://[A-Za-z0-9._~%:/+-]+)") &&
                        !origin_of(setting.url).empty() && !may_hold_token(setting.url) &&
                        find_credentials(policy, setting.url).empty();
  if (!is_plain || !RE2::FullMatch(setting.variable, R"(\w+)")) return "";
  return sformat("setenv {} = {}", setting.variable, policy_string(setting.url));
}

std::vector<std::string> revealing_statements(const User& user, const RegistrySetting& setting) {
  if (setting.file.empty() || user.may_read(setting.file)) return {};
  const std::string item = item_for(user.effective.bound(), setting.file);
  std::vector<std::string> statements{"allow read " + item};
  if (user.effective.secrets(Domain::kPath).all().contains(setting.file))
    statements.insert(statements.begin(), sformat("expose {} because \"it holds no password\"", item));
  return statements;
}

}  // namespace dshc::driver
