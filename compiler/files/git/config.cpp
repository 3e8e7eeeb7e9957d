// The syntax is that of git-config(1).
#include "compiler/files/git/config.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "compiler/sets/path.hpp"
#include "compiler/sets/set.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::git {
namespace {

class ConfigParser {
 public:
  explicit ConfigParser(std::string_view text) : rest_(text) {}

  std::vector<Setting> run() {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
    std::vector<Setting> settings;
    for (skip(" \t\r\n"); !rest_.empty(); skip(" \t\r\n")) {
      if (take('[')) {
        read_header();
        continue;
      }
      const std::string name = read_name();
      skip(" \t");
      if (!name.empty() && take('=')) settings.push_back({section_ + "." + name, subsection_, read_value()});
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
    return settings;
  }

 private:
  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }
  bool take(char wanted) { return rest_.starts_with(wanted) && next() == wanted; }
  [[nodiscard]] bool at_line_end() const {
    return rest_.empty() || rest_.starts_with('\n') || rest_.starts_with("\r\n");
  }
  char next() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string read_name() {
    std::string name;
    const auto continues = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.'; };
    while (!rest_.empty() && continues(static_cast<unsigned char>(rest_.front()))) name += next();
    return fold_case(name);
  }

  void read_header() {
    section_ = read_name();
    subsection_.clear();
    skip(" \t");
    if (take('"')) {
      while (!at_line_end() && !take('"')) {
        take('\\');
        if (!at_line_end()) subsection_ += next();
      }
    }
    take(']');
  }

  /// Reads up to the end of the line or a comment. Spaces at either end count only inside quotes.
  std::string read_value() {
    std::string value;
    std::size_t significant = 0;
    for (bool quoted = false; !at_line_end();) {
      const char c = next();
      if (!quoted && (c == '#' || c == ';')) break;
      if (!quoted && (c == ' ' || c == '\t')) {
        if (!value.empty()) value += c;
        continue;
      }
      if (c == '"') {
        quoted = !quoted;
      } else {
        value += c == '\\' ? read_escape() : std::string(1, c);
      }
      significant = value.size();
    }
    return value.substr(0, significant);
  }

  /// Reads what follows a backslash. A backslash at the end of a line continues the value on the next.
  std::string read_escape() {
    if (at_line_end()) {
      take('\r');
      take('\n');
      return "";
    }
    const char c = next();
    return {c == 'n' ? '\n' : c == 't' ? '\t' : c == 'b' ? '\b' : c};
  }

  std::string_view rest_;
  std::string section_;
  std::string subsection_;
};

/// The directories that the pattern of a `gitdir:` condition may match. The pattern is absolute or starts
/// with `**`. A component with any other wildcard is taken to match every name.
Set directories_matching(const std::string& pattern, Folding folding) {
  Segments segments;
  for (const std::string_view name : components_of(pattern)) {
    const bool is_glob = name.find_first_of("*?[") != std::string_view::npos;
    segments.push_back(name == "**" ? Segment::deep()
                       : is_glob    ? Segment::glob({Piece::star()})
                                    : Segment::literal(name));
  }
  return Set(Pattern("", segments, pattern.ends_with('/') ? Reach::kBeneath : Reach::kExact, folding));
}

/// Removes from `text` the word of a shell that ends at an unquoted one of `ends`, and returns it without its
/// quotes. Nothing is expanded.
std::string take_word(std::string_view& text, std::string_view ends) {
  std::string word;
  for (char quote = 0; !text.empty() && (quote != 0 || ends.find(text.front()) == std::string_view::npos);
       text.remove_prefix(1)) {
    const char c = text.front();
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
      continue;
    }
    if (c == '\\' && quote == 0 && text.size() > 1) text.remove_prefix(1);
    word += text.front();
  }
  return word;
}

/// `text` without the blanks at its ends.
std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

/// A setting whose `key` is written as on git's command line: `section.name` or `section.subsection.name`.
Setting setting_from(std::string_view key, std::string value) {
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  if (first == last) return {fold_case(key), "", std::move(value)};
  return {fold_case(key.substr(0, first)) + fold_case(key.substr(last)),
          std::string(key.substr(first + 1, last - first - 1)), std::move(value)};
}

/// The settings in GIT_CONFIG_KEY_n, and those in GIT_CONFIG_PARAMETERS, by which `git -c` reaches the
/// programs that git starts. There each is `'key'='value'` or, from an older git, `'key=value'`.
std::vector<Setting> settings_in(const Environment& variables) {
  std::vector<Setting> settings;
  for (std::size_t index = 0; variables.contains(sformat("GIT_CONFIG_KEY_{}", index)); ++index) {
    const auto value = variables.find(sformat("GIT_CONFIG_VALUE_{}", index));
    if (value != variables.end())
      settings.push_back(setting_from(variables.at(sformat("GIT_CONFIG_KEY_{}", index)), value->second));
  }
  const auto parameters = variables.find("GIT_CONFIG_PARAMETERS");
  if (parameters == variables.end()) return settings;
  for (std::string_view rest = without_blanks(parameters->second); !rest.empty();
       rest = without_blanks(rest)) {
    const std::string word = take_word(rest, " \t\n=");
    if (rest.starts_with('=')) {
      rest.remove_prefix(1);
      settings.push_back(setting_from(word, take_word(rest, " \t\n")));
    } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      settings.push_back(
          setting_from(without_blanks(std::string_view(word).substr(0, equals)), word.substr(equals + 1)));
    }
  }
  return settings;
}

/// The home directory of `user`. git asks the system, which may know more users than /etc/passwd, as with
/// LDAP and on macOS. Of those, only the caller's home is known, as `own_home`.
std::optional<std::string> home_of(const FileSystem& files, std::string_view user,
                                   const std::string& own_home) {
  constexpr std::size_t kHomeField = 5;
  for (const std::string& line : split(files.contents("/etc/passwd"), '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() > kHomeField && fields[0] == user && fields[kHomeField].starts_with('/'))
      return fields[kHomeField];
  }
  const Environment& variables = files.host().process().environment;
  const auto names_user = [&](const char* name) {
    return variables.contains(name) && variables.at(name) == user;
  };
  // HOME may have been pointed elsewhere, which `~user` does not follow. So it has to end in the user's name.
  const bool is_caller = (names_user("USER") || names_user("LOGNAME")) && name_of(own_home) == user;
  return is_caller ? std::optional(own_home) : std::nullopt;
}

Failure unknown_destination(std::string_view value, std::string_view place) {
  return Failure(
      sformat("dshc cannot tell where `{}` in {} leads, and so cannot protect it", abbreviated(value), place),
      "write the full path there, or start it with `~/`");
}

}  // namespace

std::vector<Setting> parse_config(std::string_view text) { return ConfigParser(text).run(); }

std::string own_value(const FileSystem& files, const std::string& path, std::string_view key) {
  std::string value;
  for (const Setting& setting : parse_config(files.contents(path))) {
    if (setting.key == key && setting.subsection.empty()) value = setting.value;
  }
  return value;
}

std::string Configuration::program_of(std::string_view command, const std::string& git_directory) const {
  static const RE2 kBeforeProgram("exec|env|command|[A-Za-z_][A-Za-z0-9_]*=.*");
  static const RE2 kLeadingVariable(R"(\$(?:(\w+)|\{(\w+)\})(/.*))");
  std::string_view rest = command;
  std::string program;
  do {
    rest = without_blanks(rest);
    program = take_word(rest, " \t\n;&|<>");
  } while (RE2::FullMatch(program, kBeforeProgram));

  Environment variables = files_->root().empty() ? files_->host().process().environment : Environment{};
  variables["HOME"] = home_;
  variables["GIT_DIR"] = git_directory;
  if (std::string bare, braced, below; RE2::FullMatch(program, kLeadingVariable, &bare, &braced, &below)) {
    const auto variable = variables.find(bare + braced);
    if (variable != variables.end() && variable->second.starts_with('/')) program = variable->second + below;
  }
  // A word that starts with a dash is an option of `env`, say, after which the program is not known.
  if (program.starts_with('-') || program.find_first_of("$`") != std::string::npos)
    throw unknown_destination(command, "git's `core.fsmonitor`");
  return program;
}

void Configuration::add_global() {
  // The system's file lies under the prefix that git was built for: the system's own, or Homebrew's.
  for (const std::string prefix : {"", "/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew"})
    add(prefix + "/etc/gitconfig");
  add(home_ + "/.config/git/config");
  add(home_ + "/.gitconfig");
  // The caller's variables name files on this machine, so they do not apply under `--root`.
  if (!files_->root().empty()) return;
  const Environment& variables = files_->host().process().environment;
  for (const auto& [name, suffix] :
       {std::pair{"XDG_CONFIG_HOME", "/git/config"}, {"GIT_CONFIG_GLOBAL", ""}, {"GIT_CONFIG_SYSTEM", ""}}) {
    const auto variable = variables.find(name);
    if (variable != variables.end() && variable->second.starts_with('/')) add(variable->second + suffix);
  }
  for (Setting& setting : settings_in(variables)) add_setting(std::move(setting), "/", "", 0);
}

void Configuration::add(const std::string& path, const std::string& condition, int depth) {
  const std::string text = files_->contents(path);
  if (text.size() > limits::kFileBytes)
    throw Failure(sformat("`{}` is too large for dshc to find the hooks that it names", path), "shorten it");
  for (Setting& setting : parse_config(text)) add_setting(std::move(setting), path, condition, depth);
}

void Configuration::add_setting(Setting setting, const std::string& path, const std::string& condition,
                                int depth) {
  constexpr int kDeepestInclude = 10;  // git's limit.
  constexpr std::size_t kMostPaths = 256;
  const bool is_conditional = setting.key == "includeif.path";
  const bool is_include = is_conditional || setting.key == "include.path";
  if ((is_include || setting.key == "core.hookspath" || setting.key == "core.fsmonitor") &&
      ++paths_ > kMostPaths)
    throw Failure(sformat("with `{}`, git's settings name more than the limit of {} includes and hooks", path,
                          kMostPaths),
                  "remove some");
  if (!is_include) return settings_.push_back(std::move(setting));

  if (setting.value.empty() || depth == kDeepestInclude) return;
  const std::string& own_condition = is_conditional ? setting.subsection : condition;
  const std::vector<std::string> included = known_paths_from(parent_of(path), setting.value);
  if (included.empty()) unplaced_.push_back({setting.value, path, own_condition});
  for (const std::string& each : included) add_include({each, path, own_condition}, depth);
}

void Configuration::add_include(Include include, int depth) {
  const auto resolved = files_->resolve(include.path);
  if (!resolved) return;
  // A link on the way has to stay in the name, so that whoever protects the file protects the link too.
  include.path = resolved->first_spelling();
  const auto is_same = [&](const Include& other) {
    return other.path == include.path && other.condition == include.condition;
  };
  if (std::ranges::any_of(includes_, is_same)) return;
  includes_.push_back(include);
  add(include.path, include.condition, depth + 1);
}

std::vector<std::string> Configuration::values(std::string_view key) const {
  std::vector<std::string> all;
  for (const Setting& setting : settings_) {
    if (setting.key == key && setting.subsection.empty()) all.push_back(setting.value);
  }
  return all;
}

std::optional<std::string> Configuration::expanded(std::string_view directory, std::string_view value) const {
  constexpr std::string_view kPrefix = "%(prefix)/";
  if (value.starts_with(kPrefix)) {
    // git ignores the prefix before an absolute path. Otherwise it is where git was built to be installed.
    value.remove_prefix(kPrefix.size());
    if (!value.starts_with('/')) return std::nullopt;
  }
  if (!value.starts_with('~'))
    return value.starts_with('/') ? std::string(value) : child_of(directory, value);
  const std::size_t end = std::min(value.find('/'), value.size());
  const std::optional<std::string> home =
      end == 1 ? home_ : home_of(*files_, value.substr(1, end - 1), home_);
  if (!home) return std::nullopt;
  return *home + std::string(value.substr(end));
}

std::vector<std::string> Configuration::paths_from(std::string_view directory, std::string_view value) const {
  std::vector<std::string> paths = known_paths_from(directory, value);
  if (paths.empty()) throw unknown_destination(value, "git's settings");
  return paths;
}

void Configuration::require_includes_placed(const std::string& git_directory) const {
  for (const Include& include : unplaced_) {
    if (may_apply(include, git_directory))
      throw unknown_destination(include.path, sformat("`{}`", include.included_by));
  }
}

std::vector<std::string> Configuration::known_paths_from(std::string_view directory,
                                                         std::string_view value) const {
  constexpr std::string_view kOptional = ":(optional)";
  const bool is_optional = value.starts_with(kOptional);
  const auto path = expanded(directory, value.substr(is_optional ? kOptional.size() : 0));
  if (!path) return {};
  // A git that does not know `:(optional)`, such as 2.39, takes it for the start of a relative path.
  if (is_optional) return {*path, child_of(directory, value)};
  return {*path};
}

bool Configuration::may_apply(const Include& include, const std::string& git_directory) const {
  const std::size_t colon = include.condition.find(':');
  const std::string kind = include.condition.substr(0, colon);
  if (colon == std::string::npos || (kind != "gitdir" && kind != "gitdir/i")) return true;
  const std::string pattern = include.condition.substr(colon + 1);
  const std::string start(pattern.starts_with("./") ? parent_of(include.included_by) : "**");
  const auto whole = expanded(start, pattern);
  const Folding folding = kind == "gitdir" ? Folding::kNone : Folding::kCase;
  return !whole || directories_matching(*whole, folding).contains(git_directory);
}

}  // namespace dshc::git
