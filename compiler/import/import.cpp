#include "compiler/import/import.hpp"

#include <re2/re2.h>

#include "compiler/import/sbpl/reader.hpp"
#include "compiler/policy/credentials.hpp"
#include "compiler/resolve/load.hpp"
#include "compiler/sets/path.hpp"
#include "compiler/sets/solver.hpp"
#include "grammar/support/limits.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::import {
namespace {

/// Runs the tool's reader on the draft's original file. Errors in the file are thrown as BadDocument.
void translate(Draft& draft, const ToolInfo& tool) {
  const Source& source = draft.original();
  if (source.text().size() > limits::kFileBytes)
    throw BadDocument{{&source},
                      sformat("this file is larger than the limit of {} MiB", limits::kFileBytes >> 20U),
                      "name a file of settings",
                      Code::kLimitExceeded};
  draft.statement(
      sformat("# Imported from {}, as {} settings.", printable(name_of(source.name())), tool.name));
  if (!tool.systems.empty()) draft.statement(sformat("systems {}", tool.systems));
  try {
    tool.read(draft);
  } catch (const sbpl::Invalid& invalid) {
    throw BadDocument{invalid.span, invalid.message(),
                      "mend it, or remove it from a copy of the profile and review it by hand"};
  }
}

/// The values in `text` that follow a name such as `DB_PASSWORD=` or `--api-key`. Settings hold these in
/// commands, variables and URLs, where a policy has no place for one.
std::vector<std::string_view> named_credentials(std::string_view text) {
  static const RE2 kNamed(
      R"re((?i)(?:(?:password|secret|token|api[_-]?key)(?:=|"?\s*[:=]\s*")|--(?:api-?key|token|password)",\s*"))re"
      R"re(([^\s"'&$*{)][^\s"'&*)]{5,}))re");
  std::vector<std::string_view> values;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece value; RE2::FindAndConsume(&rest, kNamed, &value);)
    values.emplace_back(value.data(), value.size());
  return values;
}

/// Translates one file up to four times: for the upper bound, for the lower bound if there are doubts, and
/// for those again if the reader asks for a separate policy on writing.
class Importer {
 public:
  Importer(SettingsFiles& files, const ToolInfo& tool, Diagnostics& errors)
      : files_(files), tool_(tool), errors_(errors), errors_before_(errors.size()) {}

  Policy run() {
    try {
      // The checks follow, with a budget of their own.
      const WorkBudget budget(limits::kSteps / 2);
      Policy policy = load_bounds(false);
      if (needs_writing_) policy.imported.value().writing = std::make_shared<const Policy>(load_bounds(true));
      return policy;
    } catch (const OutOfBudget& exhausted) {
      // Any errors so far point into translations that are gone.
      errors_.erase(errors_.begin() + static_cast<std::ptrdiff_t>(errors_before_), errors_.end());
      return refused(BadDocument{{},
                                 "comparing this file's rules takes more than the budget of work",
                                 exhausted.help(),
                                 Code::kAnalysisLimit});
    }
  }

 private:
  Policy load_bounds(bool is_for_writing) {
    Policy policy = load_bound(Draft(files_, Bound::kUpper, is_for_writing));
    Imported& imported = policy.imported.value();
    if (imported.doubts.empty()) return policy;

    imported.lower_bound =
        std::make_shared<const Policy>(load_bound(Draft(files_, Bound::kLower, is_for_writing)));
    // Keep only the findings that both bounds give. The others may be caused by the approximation rather than
    // by the file.
    std::set<std::pair<Code, Span>> confirmed;
    for (const Diagnostic& finding : imported.lower_bound->imported.value().findings)
      confirmed.emplace(finding.code, finding.span);
    std::erase_if(imported.findings, [&](const Diagnostic& finding) {
      return !confirmed.contains({finding.code, finding.span});
    });
    for (const Doubt& doubt : imported.doubts) {
      imported.findings.push_back(
          {.code = Code::kNotCarried,
           .span = doubt.span,
           .message = "not carried over exactly: " + doubt.what,
           .help = "review it by hand; an imported policy allows only what is certain",
           .severity = Severity::kNote,
           .topic = doubt.what});
    }
    return policy;
  }

  Policy load_bound(Draft draft) {
    std::shared_ptr<const Source> translation;
    try {
      translate(draft, tool_);
      translation = draft.finish();
    } catch (const BadDocument& bad) {
      return refused(bad);
    }
    const std::size_t before = errors_.size();
    Policy policy = load_translation(translation);
    const bool is_read = errors_.size() == before;
    needs_writing_ |= is_read && draft.needs_writing();
    return with_origin(std::move(policy), is_read ? draft.result() : Imported{});
  }

  /// Reports `bad`, and returns a policy without rules, which owns the files that the error points into.
  Policy refused(const BadDocument& bad) {
    errors_.push_back(bad.diagnostic());
    if (errors_.back().span.source == nullptr) errors_.back().span = {&files_.named()};
    const auto nothing =
        std::make_shared<const Source>("", files_.all().front(), std::vector<Origin>{{0, 0, 0}});
    return with_origin(load_translation(nothing), {});
  }

  Policy load_translation(const std::shared_ptr<const Source>& translation) {
    return load_policy({files_.named().name(), "", "", translation}, nullptr, errors_);
  }

  /// Adds to a translated policy what is known of the files that it came from.
  [[nodiscard]] Policy with_origin(Policy policy, Imported known) const {
    Imported& imported = policy.imported.emplace(std::move(known));
    imported.tool = tool_.name;
    imported.files = files_.all();
    imported.remedies = tool_.remedies;
    // Record the credentials in the original files, so that they are hidden wherever their lines are quoted.
    for (const auto& file : files_.all()) {
      std::vector<std::string_view> values = named_credentials(file->text());
      std::ranges::copy(find_credentials(policy, file->text()), std::back_inserter(values));
      for (const std::string_view value : values) {
        const auto begin = static_cast<std::size_t>(value.data() - file->text().data());
        policy.literal_credentials.add({file.get(), begin, begin + value.size()});
      }
    }
    return policy;
  }

  SettingsFiles& files_;
  const ToolInfo& tool_;
  Diagnostics& errors_;
  std::size_t errors_before_;
  bool needs_writing_ = false;
};

}  // namespace

Policy load(const Input& input, Tool tool, Diagnostics& errors, const Surroundings& surroundings) {
  SettingsFiles files(input, surroundings);
  return Importer(files, info_of(tool), errors).run();
}

}  // namespace dshc::import
