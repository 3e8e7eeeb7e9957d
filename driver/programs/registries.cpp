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

/// The group of each match of a RegistrySyntax's pattern, without repeats. Throws Failure if there are
/// implausibly many.
std::vector<std::string> matches_of(const std::string& pattern, const std::string& text) {
  constexpr std::string_view kRest = R"([^\s"'<>,|)`]+)";
  const RE2 expression("(?m)" + replaced(replaced(pattern, "URL", sformat("(https?://{})", kRest)), "VALUE",
                                         sformat(R"(((?:https?://|\$\{{){}))", kRest)),
                       RE2::Latin1);
  std::vector<std::string> found;
  re2::StringPiece rest(text);
  for (std::string group; RE2::FindAndConsume(&rest, expression, &group);) {
    constexpr std::size_t kMostAddresses = 256;
    add_once(found, group);
    if (found.size() > kMostAddresses)
      throw Failure(sformat("a toolchain's settings name more than the limit of {} addresses, such as `{}`",
                            kMostAddresses, origin_of(group)),
                    "remove the registries that are not in use");
  }
  return found;
}

/// Where a tool with these variables looks for a file; "" if nowhere.
std::string place_of(const User& user, const SettingsFile& file, const Environment& variables) {
  if (!file.located_by.empty()) {
    const std::string text = user.files.contents(user.path(file.path));
    const std::vector<std::string> folders =
        text.empty() ? std::vector<std::string>() : matches_of(file.located_by, text);
    return folders.empty() ? "" : user.path(folders.back() + file.rest_of_path);
  }
  const std::string moved = file.moved_by.empty() ? "" : value_in(variables, file.moved_by);
  return user.path(moved.starts_with('/') ? moved + file.rest_of_path : file.path);
}

bool is_sought_elsewhere(const User& user, const SettingsFile& file, const Environment& inside) {
  if (!file.located_by.empty()) return !user.may_read(user.path(file.path));
  const std::string path = place_of(user, file, user.variables);
  const bool is_inherited =
      file.is_inherited && path == user.path(file.path) && is_within(user.path("$WORKSPACE"), user.path("~"));
  return !is_inherited && place_of(user, file, inside) != path;
}

/// The text of a file, or of all those in a directory, without XML's comments and the escapes in addresses.
std::string settings_text(const FileSystem& files, const std::string& path) {
  const std::string real = files.real_path("/", path);
  if (path.empty() || !files.status(real).exists()) return "";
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
      settled_.insert(folded);
      for (const std::string& url : matches_of("URL", value))
        found_.push_back(
            {.url = url, .variable = name, .is_hidden = value_in(inside_, name).empty(), .value = value});
    }
  }

  /// `folder` is as project_folders() gives it.
  void add_projects_file(const SettingsFile& file, const std::string& folder) {
    const std::string path = user_.path(replaced(file.path, "$WORKSPACE/", "$WORKSPACE/" + folder));
    for (RegistrySetting setting : settings_in(path, file)) {
      const std::string variable = setting.variable;
      if (!variable.empty() && !user_.variable(variable).empty()) continue;
      setting.is_hidden = !user_.may_read(path);
      if (const std::string set = value_in(inside_, variable); !set.empty() && set != setting.url) {
        setting.is_hidden = true;
        setting.overridden_by = std::exchange(setting.variable, "");
      }
      // The setting of a part of the project holds only there, and a variable would hold everywhere.
      if (!folder.empty()) setting.variable.clear();
      if (!variable.empty()) (folder.empty() ? settled_ : of_parts_).insert(fold_case(variable));
      found_.push_back(setting);
    }
  }

  void add_users_files(const Toolchain& toolchain) {
    for (const SettingsFile& file : toolchain.settings) {
      if (!file.is_projects()) add_users_file(file);
    }
  }

  [[nodiscard]] const std::vector<RegistrySetting>& found() const { return found_; }

 private:
  void add_users_file(const SettingsFile& file) {
    for (RegistrySetting setting : settings_in(place_of(user_, file, user_.variables), file)) {
      const std::string variable = fold_case(setting.variable);
      if (is_needless(setting) || (!variable.empty() && !settled_.insert(variable).second)) continue;
      setting.is_hidden = is_sought_elsewhere(user_, file, inside_) || !user_.may_read(setting.file);
      setting.moved_to = moved_settings(user_, file, inside_).value_or(MovedSettings()).sought;
      if (of_parts_.contains(variable)) setting.variable.clear();
      found_.push_back(setting);
    }
  }

  /// Nothing for a file that has been read already.
  std::vector<RegistrySetting> settings_in(const std::string& path, const SettingsFile& file) {
    const std::string text = read_.insert(path).second ? settings_text(user_.files, path) : "";
    std::vector<RegistrySetting> settings;
    if (text.find("://") == std::string::npos && text.find("${") == std::string::npos) return settings;
    std::set<std::string> seen;
    for (const auto& [pattern, variable] : file.syntax) {
      bool is_first = true;
      for (const std::string& url : matches_of(pattern, text)) {
        // One variable cannot carry two values.
        if (seen.insert(url).second)
          settings.push_back({url, path, std::exchange(is_first, false) ? variable : ""});
      }
    }
    return settings;
  }

  /// Whether another file has the address already, or it is the one with which Maven blocks plain HTTP.
  [[nodiscard]] bool is_needless(const RegistrySetting& setting) const {
    return origin_of(setting.url) == "http://0.0.0.0" ||
           std::ranges::any_of(found_, [&](const RegistrySetting& known) {
             return known.url == setting.url && known.variable == setting.variable && !known.is_hidden;
           });
  }

  const User& user_;
  const Environment& inside_;
  std::vector<RegistrySetting> found_;
  std::set<std::string> read_;
  /// The variables, in lower case, whose effect is settled.
  std::set<std::string> settled_;
  /// Those for which a part of the project has a setting of its own.
  std::set<std::string> of_parts_;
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
  return !variable.empty() && !RE2::PartialMatch(variable, "(?i)extra|@|^uv_index$|^cargo_registries_|^jsr_");
}

std::vector<RegistrySetting> registry_settings(const User& user, const Toolchain& toolchain,
                                               const Environment& inside) {
  SettingsSearch search(user, inside);
  search.add_variables(toolchain.variables);
  for (const std::string& folder : project_folders(user)) {
    for (const SettingsFile& file : toolchain.settings) {
      if (file.is_projects()) search.add_projects_file(file, folder);
    }
  }
  search.add_users_files(toolchain);
  return search.found();
}

bool has_users_settings(const User& user, const Toolchain& toolchain, const Environment& inside) {
  SettingsSearch search(user, inside);
  search.add_variables(toolchain.variables);
  search.add_users_files(toolchain);
  return !search.found().empty();
}

std::optional<MovedSettings> moved_settings(const User& user, const SettingsFile& file,
                                            const Environment& inside) {
  if (file.moved_by.empty() || !is_sought_elsewhere(user, file, inside)) return std::nullopt;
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
  const std::string& value = setting.value.empty() ? setting.url : setting.value;
  const std::vector<std::string> urls = matches_of("URL", value);
  const bool is_plain = RE2::FullMatch(value, R"([A-Za-z0-9._~%:/+,|-]+)") &&
                        !origin_of(setting.url).empty() && std::ranges::none_of(urls, may_hold_token) &&
                        find_credentials(policy, value).empty();
  if (!is_plain || !RE2::FullMatch(setting.variable, R"(\w+)")) return "";
  return sformat("setenv {} = {}", setting.variable, policy_string(value));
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
