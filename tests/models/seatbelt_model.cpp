#include "tests/models/seatbelt_model.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::sbpl {
namespace {

/// The form in which paths are compared: filters such as `literal` ignore letter case and Unicode
/// normalisation.
std::string comparable(const std::string& path) { return fold_case(composed(path)); }

bool under(const std::string& path, const std::string& directory) {
  return directory == "/" || (path + "/").starts_with(directory + "/");
}

/// The spelling of `path` that the kernel matches rules against: the links in the root directory, such as
/// /tmp, are followed, and the prefix of the data volume is removed.
std::string kernel_path(std::string path) {
  const std::string volume = "/system/volumes/data";
  if (path.size() > volume.size() && under(fold_case(path), volume)) path.erase(0, volume.size());
  for (const char* link : {"/tmp", "/var", "/etc"}) {
    if (fold_case(path).starts_with(link + std::string("/"))) return "/private" + path;
  }
  return under(fold_case(path), "/home") ? "/System/Volumes/Data" + path : path;
}

bool matches_endpoint(const Filter& filter, const Access& access) {
  const std::string& protocol = filter.arguments.front();
  if (access.protocol.empty() || (protocol != "ip" && protocol != access.protocol)) return false;
  // A `local` filter on an outbound connection, or a `remote` filter on an inbound one, matches every
  // address.
  if (filter.arguments.size() == 1 || (filter.name == "remote") != (access.operation == "network-outbound"))
    return true;
  const auto parts = split(filter.arguments.back(), ':');
  const bool local = access.address.starts_with("127.") || access.address == "::1";
  return (parts[0] == "*" || local) && (parts[1] == "*" || parts[1] == access.port);
}

/// A rule that matches, and how many wildcards up from the operation it applies.
struct Match {
  const Rule* rule;
  std::size_t level;
};

const Rule* winner(std::vector<Match> matches, Reading reading) {
  const auto rank = [&](const Match& match) {
    const bool filtered = !match.rule->filters.empty();
    if (reading == Reading::kApple) return 2 * match.level + (filtered ? 0 : 1);
    if (reading == Reading::kFilteredFirst) return std::size_t{filtered ? 0U : 1U};
    return std::size_t{reading == Reading::kDenyWins && match.rule->allows ? 1U : 0U};
  };
  if (reading != Reading::kFirstMatch) std::ranges::reverse(matches);
  return matches.empty() ? nullptr : std::ranges::min_element(matches, {}, rank)->rule;
}

}  // namespace

struct Evaluator::Subject {
  const Access& access;
  std::string path;
  std::string folded;
};

Evaluator::Evaluator(std::vector<Rule> rules, RegexModel model) : rules_(std::move(rules)), model_(model) {}

bool Evaluator::searches(const Filter& filter, const std::string& text) const {
  const std::string& source = filter.arguments.back();
  // Seatbelt accepts a regular expression with a `(?:` group, but the expression then never matches.
  if (source.find("(?:") != std::string::npos) return false;
  auto& regex = regexes_[&filter];
  if (!regex) {
    RE2::Options options(RE2::Quiet);
    options.set_posix_syntax(true);
    options.set_one_line(true);
    options.set_case_sensitive(!model_.folds_case || filter.name != "regex");
    if (model_.counts_bytes) options.set_encoding(RE2::Options::EncodingLatin1);
    regex = std::make_shared<const RE2>(source, options);
  }
  if (!regex->ok()) throw Invalid{filter.span, "this regex does not compile: " + regex->error()};
  return RE2::PartialMatch(text, *regex);
}

bool Evaluator::matches_path(const Filter& filter, const Subject& subject) const {
  if (subject.path.empty()) return false;
  if (filter.name == "regex") return searches(filter, subject.path);
  const std::string named = comparable(filter.arguments.back());
  if (filter.name == "literal") return subject.folded == named;
  if (filter.name == "prefix") return subject.folded.starts_with(named);
  return filter.name == "subpath" ? under(subject.folded, named)
                                  : subject.folded != named && under(named, subject.folded);
}

bool Evaluator::matches(const Filter& filter, const Subject& subject) const {
  const auto inner = [&](const Filter& each) { return matches(each, subject); };
  const std::string& name = filter.name;
  if (name == "require-all") return std::ranges::all_of(filter.filters, inner);
  if (name == "require-any") return std::ranges::any_of(filter.filters, inner);
  if (name == "require-not") return !inner(filter.filters.front());
  if (name == "literal" || name == "subpath" || name == "prefix" || name == "regex" ||
      name == "path-ancestors") {
    return matches_path(filter, subject);
  }
  if (name == "local" || name == "remote") {
    if (filter.arguments.front() != "unix-socket") return matches_endpoint(filter, subject.access);
    return !subject.path.empty() && std::ranges::all_of(filter.filters, inner);
  }
  const bool prefix = name.ends_with("-prefix");
  const bool regex = name.ends_with("-regex");
  const auto fact = subject.access.facts.find(prefix || regex ? name.substr(0, name.rfind('-')) : name);
  if (fact == subject.access.facts.end()) return false;
  if (regex) return searches(filter, fact->second);
  return std::ranges::any_of(filter.arguments, [&](const std::string& a) {
    return prefix ? fact->second.starts_with(a) : fact->second == a;
  });
}

bool Evaluator::allows(const Access& access, Reading reading) const {
  std::vector<const Operation*> chain{find_operation(access.operation)};
  if (chain.front() == nullptr) throw std::invalid_argument("unknown operation " + access.operation);
  while (!chain.back()->allowed_built_in && chain.back()->parent != "default" &&
         !chain.back()->parent.empty()) {
    chain.push_back(find_operation(chain.back()->parent));
  }
  const std::string path = kernel_path(access.path);
  const Subject subject{access, path, comparable(path)};
  std::vector<Match> found;
  // Under every order of rules, a `default` rule decides only if no other rule matches, wherever it is
  // written.
  bool fallback = false;
  for (const Rule& rule : rules_) {
    if (std::ranges::count(rule.operations, find_operation("default")) != 0) fallback = rule.allows;
    const auto level = std::ranges::find_first_of(chain, rule.operations);
    if (level == chain.end()) continue;
    if (rule.filters.empty() ||
        std::ranges::any_of(rule.filters, [&](const Filter& f) { return matches(f, subject); })) {
      found.push_back({&rule, static_cast<std::size_t>(level - chain.begin())});
    }
  }
  const Rule* decisive = winner(std::move(found), reading);
  return decisive != nullptr ? decisive->allows : fallback || chain.back()->allowed_built_in;
}

}  // namespace dshc::sbpl
