#include "compiler/import/import.hpp"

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
  } catch (const OutOfBudget&) {
    throw BadDocument{{&source},
                      "comparing this file's patterns runs out of budget",
                      "simplify them",
                      Code::kAnalysisLimit};
  }
}

Policy load_bound(SettingsFiles& files, const ToolInfo& tool, Bound bound, Diagnostics& errors) {
  Draft draft(files, bound);
  const std::size_t before = errors.size();
  std::shared_ptr<const Source> translation;
  try {
    translate(draft, tool);
    translation = draft.finish();
  } catch (const BadDocument& bad) {
    errors.push_back(bad.diagnostic());
    if (errors.back().span.source == nullptr) errors.back().span = {&files.named()};
    translation = std::make_shared<const Source>("", files.all().front(), std::vector<Origin>{{0, 0, 0}});
  }
  Policy policy = load_policy({files.named().name(), "", "", translation}, nullptr, errors);
  Imported& imported = policy.imported.emplace(errors.size() == before ? draft.result() : Imported{});
  imported.tool = tool.name;
  imported.files = files.all();
  imported.remedies = tool.remedies;
  // Record the credentials in the original files, so that they are hidden wherever their lines are quoted.
  for (const auto& file : files.all()) {
    for (const std::string_view value : find_credentials(policy, file->text())) {
      const auto begin = static_cast<std::size_t>(value.data() - file->text().data());
      policy.literal_credentials.push_back({file.get(), begin, begin + value.size()});
    }
  }
  return policy;
}

}  // namespace

Policy load(const Input& input, Tool tool, Diagnostics& errors, const Surroundings& surroundings) {
  SettingsFiles files(input, surroundings);
  Policy policy = load_bound(files, info_of(tool), Bound::kUpper, errors);
  Imported& imported = policy.imported.value();
  if (imported.doubts.empty()) return policy;

  Policy lower = load_bound(files, info_of(tool), Bound::kLower, errors);
  lower.imported.value().permissions.reset();
  // A warning that only one bound gives may come from the bounding itself.
  std::set<std::pair<Code, Span>> confirmed;
  for (const Diagnostic& finding : lower.imported.value().findings)
    confirmed.emplace(finding.code, finding.span);
  std::erase_if(imported.findings, [&](const Diagnostic& finding) {
    return !confirmed.contains({finding.code, finding.span});
  });
  for (const Doubt& doubt : imported.doubts) {
    imported.findings.push_back({.code = Code::kNotCarried,
                                 .span = doubt.span,
                                 .message = "not carried over exactly: " + doubt.what,
                                 .help = "review it by hand; an imported policy allows only what is certain",
                                 .severity = Severity::kNote,
                                 .topic = doubt.what});
  }
  imported.lower_bound = std::make_shared<const Policy>(std::move(lower));
  return policy;
}

}  // namespace dshc::import
