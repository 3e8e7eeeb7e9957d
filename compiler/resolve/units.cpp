#include "compiler/resolve/units.hpp"

#include "compiler/host/host_paths.hpp"
#include "compiler/resolve/standard_library.hpp"
#include "compiler/sets/path.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/syntax/parser.hpp"

namespace dshc {
namespace {

using syntax::Statement;

bool is_standard(std::string_view name) { return name.starts_with("std/") || name.starts_with("preset/"); }

std::vector<std::string> module_names() {
  std::vector<std::string> names;
  for (const Module& module : standard_modules()) names.emplace_back(module.name);
  return names;
}

std::optional<Input> module_input(std::string_view name) {
  for (const Module& module : standard_modules()) {
    if (module.name == name) return Input{std::string(name), std::string(module.text), std::string(name)};
  }
  return std::nullopt;
}

/// Parses one file. For a file that is too large, or is in a later version of the language, that one error
/// replaces any syntax errors and the unit has no statements.
Unit parse_unit(const Input& input, Diagnostics& diagnostics) {
  const bool oversized = input.bytes.size() > limits::kFileBytes;
  auto source = input.translation ? input.translation
                                  : std::make_shared<const Source>(
                                        input.name, oversized ? "" : std::string_view(input.bytes),
                                        is_standard(input.identity));
  Diagnostics errors;
  std::vector<Statement> statements = parse(*source, errors);
  if (oversized) {
    errors = {{Code::kLimitExceeded,
               {source.get()},
               sformat("this file is larger than the limit of {} MiB", limits::kFileBytes >> 20U),
               "name a policy file, or split this one and `use` the parts"}};
  } else if (has_unsupported_version(statements)) {
    const syntax::Word& version = statements.front().name;
    errors = {{Code::kUnsupportedVersion, version.span,
               sformat("this dshc reads version 1 of the language, not {}", abbreviated(version.text)),
               "upgrade dshc, or write `dsh 1`"}};
    statements.clear();
  }
  diagnostics.insert(diagnostics.end(), errors.begin(), errors.end());
  return {source, std::make_shared<const std::vector<Statement>>(std::move(statements)), input.identity};
}

/// Counts statements, items and names, for comparison with limits::kPolicyWords.
std::size_t words_in(const std::vector<Statement>& statements) {
  std::size_t words = statements.size();
  for (const Statement& each : statements) {
    // In a statement that has items, the other words are names such as axes, which are few and not counted.
    words += each.items.size() + each.excepts.size() + (each.items.empty() ? each.words.size() : 0) +
             words_in(each.body);
  }
  return words;
}

/// A module of the standard library, parsed. All policies share one unchanging copy of each, so that a span
/// in a module compares equal across policies and stays valid for as long as the process lives.
const Unit& standard_unit(const std::string& name) {
  static const std::map<std::string, Unit> units = [] {
    std::map<std::string, Unit> parsed;
    for (const std::string& module : module_names()) {
      Diagnostics errors;
      parsed.emplace(module, parse_unit(module_input(module).value(), errors));
      if (!errors.empty()) throw InternalError(sformat("the module `{}` does not parse", module));
    }
    return parsed;
  }();
  return units.at(name);
}

}  // namespace

Units::Units(const Input& input, const Host* host, const ModulePath& module_path, Policy& policy,
             InputSize& input_size, Diagnostics& diagnostics)
    : host_(host),
      module_path_(module_path),
      policy_(policy),
      input_size_(input_size),
      diagnostics_(diagnostics) {
  const Unit& secrets = load(module_input("std/secrets").value());
  const Unit& own = input.identity == secrets.identity ? secrets : load(input);
  if (policy.files.empty()) policy.files.push_back(own.source);
  policy.identity = input.identity;
  // Every file implicitly uses `std/secrets`.
  for (auto& [source, unit] : units_) {
    if (&unit != &secrets) unit.uses.insert(secrets.source.get());
  }
}

bool Units::overrides(const Span& a, const Span& b) const {
  return units_.at(a.source).uses.contains(b.source);
}

bool Units::is_past_limits() const {
  return input_size_.bytes > limits::kPolicyBytes || input_size_.words > limits::kPolicyWords;
}

bool Units::suppresses_errors() const { return is_past_limits() || diagnostics_.size() > limits::kErrors; }

void Units::report(Diagnostic error) const {
  if (!suppresses_errors()) diagnostics_.push_back(std::move(error));
}

/// Adds a file to the size of the input, and reports an error if this file takes it past a limit.
void Units::count(const Unit& unit, std::size_t bytes) {
  if (unit.source->standard() || is_past_limits()) return;
  input_size_.bytes += bytes;
  input_size_.words += words_in(*unit.statements);
  if (!is_past_limits()) return;
  // Drop the earlier errors. The files that now go unread may hold `secret value` patterns, so the source
  // lines that those errors quote could not be redacted reliably.
  diagnostics_.clear();
  diagnostics_.push_back(
      {Code::kLimitExceeded,
       {unit.source.get()},
       sformat("with this file, the policy passes the limit of {} MiB, or of {} statements, items and names",
               limits::kPolicyBytes >> 20U, limits::kPolicyWords),
       "replace lists of files with their directory or a pattern"});
}

/// Parses a file, records it, and loads the files that it uses, depth first.
const Unit& Units::load(const Input& input, bool is_installed) {
  Diagnostics suppressed;
  Diagnostics& errors = suppresses_errors() ? suppressed : diagnostics_;
  Unit parsed = is_standard(input.identity) ? standard_unit(input.identity) : parse_unit(input, errors);
  const Source* source = parsed.source.get();
  Unit& unit = units_.emplace(source, std::move(parsed)).first->second;
  by_identity_[unit.identity] = &unit;
  count(unit, input.bytes.size());
  if (!source->standard()) policy_.files.push_back(unit.source);
  if (is_installed) policy_.installed.insert(source);
  if (host_ != nullptr && has_root(host_->os(), input.identity)) {
    policy_.paths.push_back(input.identity);
    // Also record the path as it was named, so that `run` can protect any link on it. A `..` after a link
    // cannot be removed from the text, so such a name is left out.
    const std::string named = absolute_path(*host_, input.name);
    std::string plain = normalized(host_->os(), named);
    if (std::ranges::count(components_of(named), "..") == 0 && plain != input.identity)
      policy_.paths.push_back(std::move(plain));
  }

  loading_.push_back(&unit);
  for (const Statement& statement : *unit.statements) {
    if (statement.kind == syntax::Kind::kVersion && &statement != unit.statements->data()) {
      report({Code::kMisplacedStatement, statement.span, "`dsh` must be a file's first statement",
              "move it to the top"});
    }
    statements_.push_back(&statement);
    if (statement.kind == syntax::Kind::kUse) use(unit, statement);
  }
  loading_.pop_back();
  return unit;
}

/// Follows one `use` statement of the file `user`, loading the named file unless it is loaded already.
void Units::use(Unit& user, const Statement& statement) {
  const syntax::Word& path = statement.value.value();
  const auto input = open(path, [&](const std::string& identity) { return by_identity_.contains(identity); });
  if (!input) return;
  const auto known = by_identity_.find(input->identity);
  const Unit* used = known == by_identity_.end() ? nullptr : known->second;
  if (const auto again = std::ranges::find(loading_, used); again != loading_.end()) {
    std::string cycle;
    std::for_each(again, loading_.end(), [&](const Unit* unit) { cycle += unit->source->name() + " -> "; });
    report({Code::kCycle, path.span, "these files use each other: " + cycle + used->source->name(),
            "move what they share into a file of its own"});
    return;
  }
  if (used == nullptr && loading_.size() > limits::kDepth) {
    report({Code::kLimitExceeded, path.span,
            sformat("`use` nests deeper than the limit of {}", limits::kDepth),
            "use the files side by side"});
    return;
  }
  if (used == nullptr) {
    const bool is_beside = is_standard(input->identity) ||
                           input->name == path_beside(host_->os(), user.source->name(), path.text);
    used = &load(*input, !is_beside || policy_.installed.contains(user.source.get()));
    policy_.used_at.emplace(used->source.get(), statement.span);
  }
  user.uses.insert(used->source.get());
  user.uses.insert(used->uses.begin(), used->uses.end());
}

std::vector<std::string> Units::candidates(const Unit& from, const std::string& path) const {
  const Os os = host_->os();
  const std::string written = host_path(os, path);
  std::vector<std::string> places;
  if (!from.identity.empty() || has_root(os, written))
    places.push_back(path_beside(os, from.source->name(), path));
  if (module_path_.empty() || has_root(os, written) || written.starts_with("./") ||
      written.starts_with("../"))
    return places;

  std::vector<std::string> everywhere = places;
  for (const std::string& directory : module_path_) everywhere.push_back(path_from(os, directory, written));
  std::vector<std::string> found;
  std::set<std::string> identities;
  for (const std::string& place : everywhere) {
    // A place that cannot be examined may hold the file, so it counts.
    if (host_->status(place, LastLink::kKeep).kind != FileKind::kMissing &&
        identities.insert(eventual_path(*host_, place)).second)
      found.push_back(place);
  }
  return found.empty() ? places : found;
}

std::optional<Input> Units::open(const syntax::Word& path, const Known& known) const {
  if (is_past_limits()) return std::nullopt;
  const auto refuse = [&](Code code, std::string message, std::string help) {
    report({code, path.span, std::move(message), std::move(help)});
    return std::nullopt;
  };
  if (is_standard(path.text)) {
    if (auto input = module_input(path.text)) return input;
    if (suppresses_errors()) return std::nullopt;
    return refuse(Code::kUnknownModule, sformat("the standard library has no `{}`", abbreviated(path.text)),
                  suggestion(path.text, module_names()));
  }
  const Unit& from = units_.at(path.span.source);
  const std::vector<std::string> names = host_ == nullptr ? ModulePath{} : candidates(from, path.text);
  if (names.size() > 1) {
    return refuse(Code::kAmbiguousModule,
                  sformat("`{}` could be {}", abbreviated(path.text), listed(names, "or")),
                  "remove all but one, or write `./` before the name for the file beside this one");
  }
  if (names.empty()) {
    return refuse(Code::kMissingFile,
                  sformat("a policy read from a pipe has no `{}` beside it", abbreviated(path.text)),
                  "save the policy as a file and name that, or write an absolute path here");
  }
  const std::string& name = names.front();
  const auto identity = find_real_path(*host_, name);
  if (identity && known(*identity)) return Input{name, "", *identity};
  if (!identity && suppresses_errors()) return std::nullopt;
  try {
    return host_->read(name, ReadRule::kRegularFile);
  } catch (const Failure& failure) {
    const auto module = closest(path.text, module_names());
    const std::string elsewhere = module_path_.empty() ? "" : ", or from " + listed(module_path_, "or");
    return refuse(Code::kMissingFile, failure.what(),
                  module ? sformat("did you mean `{}`?", *module)
                         : "write the path from this file's directory" + elsewhere);
  }
}

}  // namespace dshc
