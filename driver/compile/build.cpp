#include "driver/compile/build.hpp"

#include <atomic>
#include <future>
#include <span>
#include <thread>

#include "compiler/checks/check.hpp"
#include "compiler/host/host_paths.hpp"
#include "compiler/reporting/quotation.hpp"
#include "driver/compile/outputs.hpp"
#include "driver/compile/overwriting.hpp"
#include "driver/policies/loading.hpp"
#include "grammar/support/text.hpp"

namespace dshc::driver {
namespace {

struct Artifact {
  Span span;
  std::string path;
  std::string bytes;
};

/// An entry of the project file.
struct Entry {
  const ProjectPolicy* policy;
  std::vector<Output> outputs;
};

/// Some outputs of an entry, with a copy of its policy that no other Work shares.
struct Work {
  const Entry* entry;
  std::span<const Output> outputs;
  std::unique_ptr<const Policy> policy;
  PolicyCompiler compiler;
};

/// Compiles the outputs in parallel, so that each compiler has its artifacts cached when they are asked for.
/// Two policies share no set, so each can have a thread to itself. An output that reads files is left for
/// later, since its walk reports to the observer.
void compile_ahead(std::vector<Work>& works) {
  std::atomic<std::size_t> next = 0;
  const auto compile_remaining = [&] {
    for (std::size_t mine = next++; mine < works.size(); mine = next++) {
      for (const Output& output : works[mine].outputs) {
        try {
          Compiled unused;
          if (!output.request.reads_files()) works[mine].compiler.compile(output.request, unused);
        } catch (const Failure&) {
          // It is thrown again, and reported, when the artifact is asked for.
        }
      }
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(std::thread::hardware_concurrency(), works.size()))
    helpers.push_back(std::async(compile_remaining));
  compile_remaining();
  for (std::future<void>& helper : helpers) helper.get();
}

/// `failure`, blamed on a place in the project file.
Failure blamed_on(const Span& span, const Failure& failure) {
  return Failure(sformat("{}: {}", locate(span), failure.message()), failure.help());
}

/// Runs `step`, and blames any Failure on a place in the project file.
template <typename Step>
auto blaming(const Span& span, const Step& step) {
  try {
    return step();
  } catch (const Failure& failure) {
    throw blamed_on(span, failure);
  }
}

class Build {
 public:
  Build(const Context& context, const BuildRequest& request, PolicyLoader& loader, const Project& project)
      : context_(context),
        host_(context.host),
        request_(request),
        loader_(loader),
        inputs_{project.source->name()},
        process_(process_for(host_, project)) {}

  /// Compiles each output of some policies, in memory.
  void add(std::span<const Entry> entries) {
    std::vector<Work> works;
    works.reserve(entries.size());
    for (const Entry& entry : entries) {
      std::optional<Loaded> loaded = load_entry(*entry.policy);
      if (loaded) std::ranges::move(files_of(*loaded->policy), std::back_inserter(inputs_));
      // An entry without outputs is there for its ceiling.
      if (loaded && loaded->errors.empty() && entry.outputs.empty())
        check_ceilings(*loaded->policy, {}, loaded->errors);
      if (!loaded || !resolved_or_reported(context_, *loaded)) {
        refused_ = true;
        continue;
      }
      // Loading a policy again costs little beside this many outputs, and lets another thread take them.
      constexpr std::size_t kOutputsPerWork = 32;
      for (std::span<const Output> rest = entry.outputs; !rest.empty();) {
        if (!loaded->policy) loaded = loader_.load(entry.policy->source);
        if (!loaded->errors.empty())
          throw Failure(sformat("`{}` has changed meanwhile", entry.policy->source), "try again");
        PolicyCompiler compiler(context_, *loaded->policy, process_);
        works.push_back({&entry, rest.first(std::min(kOutputsPerWork, rest.size())),
                         std::exchange(loaded->policy, nullptr), std::move(compiler)});
        rest = rest.subspan(works.back().outputs.size());
      }
    }
    compile_ahead(works);
    for (Work& each : works) {
      // Its memory is freed as soon as its artifacts have been taken.
      Work work = std::move(each);
      if (work.outputs.data() == work.entry->outputs.data()) reported_.clear();
      for (const Output& output : work.outputs) add_output(work.compiler, output);
    }
  }

  BuildResult finish() {
    require_distinct_files();
    if (refused_) {
      context_.observer.notice(
          sformat("a policy is refused, so nothing was {}", request_.check_only ? "compared" : "written"));
      return {Status::kNo};
    }
    BuildResult result;
    result.outputs = artifacts_.size();
    std::erase_if(artifacts_, [&](const Artifact& artifact) { return is_up_to_date(artifact); });
    if (!request_.check_only) write_all();
    for (const Artifact& artifact : artifacts_)
      result.stale.push_back({artifact.path, locate(artifact.span)});
    result.status = request_.check_only && !artifacts_.empty() ? Status::kNo : Status::kYes;
    return result;
  }

 private:
  [[nodiscard]] bool is_up_to_date(const Artifact& artifact) const {
    if (holds_exactly(host_, artifact.path, artifact.bytes)) return true;
    // By default, Git for Windows checks a text file out with CRLF, and commits it with LF again.
    return request_.check_only && host_.os() == Os::kWindows &&
           holds_exactly(host_, artifact.path, replaced(artifact.bytes, "\n", "\r\n"));
  }

  /// Nothing, after telling the observer, if the entry's policy is another tool's file. Throws Failure if it
  /// or its ceiling cannot be read.
  [[nodiscard]] std::optional<Loaded> load_entry(const ProjectPolicy& entry) const {
    const auto read = [&](const Span& span, const std::string& path) {
      return blaming(span, [&] { return host_.read(path, ReadRule::kRegularFile); });
    };
    const Input source = read(entry.span, entry.source);
    if (entry.ceiling) read(entry.ceiling_span, *entry.ceiling);
    try {
      return blaming(entry.span, [&] { return loader_.load(source); });
    } catch (const Failure& failure) {
      context_.observer.failure(failure);
      return std::nullopt;
    }
  }

  void add_output(PolicyCompiler& compiler, const Output& output) {
    const ArtifactRequest& request = output.request;
    Compiled compiled;
    blaming(output.span, [&] {
      require_replaceable(host_, target_of(request.target), output.path);
      compiler.compile(request, compiled);
    });
    refused_ |= !compiled.artifact;

    // A target's finding names its output. A finding about the policy itself is the same for each output, and
    // is reported once.
    for (Diagnostic& finding : compiled.findings) {
      if (info_of(finding.code).family >= Family::kTarget)
        finding.message = sformat("in {}, {}", output.path, finding.message);
    }
    std::erase_if(compiled.findings, [&](const Diagnostic& finding) {
      return !reported_.emplace(locate(finding.span), finding.code, finding.message).second;
    });
    // A quiet comparison makes no artifact, so like a quiet `check` it shows only what fails it.
    if (request_.check_only && request_.quiet)
      std::erase_if(compiled.findings,
                    [&](const Diagnostic& finding) { return finding.severity < request.choices.fatal(); });
    report_findings(context_, compiler.policy(), compiled.findings, request.choices,
                    reaches(compiled.findings, request.choices.fatal()));
    artifacts_.push_back({output.span, output.path, std::move(compiled.artifact).value_or("")});
  }

  void require_distinct_files() const {
    KeptFiles taken(host_, inputs_);
    for (const Artifact& artifact : artifacts_) {
      if (taken.would_be_replaced_by(artifact.path))
        throw Failure(
            sformat("{}: `{}` is also an input or another output", locate(artifact.span), artifact.path),
            "choose another path");
      blaming(artifact.span, [&] { require_policies_kept(host_, artifact.path); });
      taken.add(artifact.path);
    }
  }

  /// Stages every file before any replaces an earlier one. After a failure, the directories that were made
  /// for the files are removed again.
  void write_all() const {
    const std::shared_ptr<void> uninterrupted = host_.defer_interrupts();
    std::vector<std::string> made;
    try {
      // All directories come first. If one output is a directory of another, staging it then fails.
      for (const Artifact& artifact : artifacts_) make_directories_for(artifact, made);
      std::vector<std::unique_ptr<StagedFile>> staged;
      staged.reserve(artifacts_.size());
      for (const Artifact& artifact : artifacts_)
        staged.push_back(blaming(artifact.span, [&] { return stage(artifact); }));
      for (const auto& file : staged) file->commit();
    } catch (const Failure&) {
      std::for_each(made.rbegin(), made.rend(),
                    [&](const std::string& directory) { host_.remove(directory); });
      throw;
    }
  }

  void make_directories_for(const Artifact& artifact, std::vector<std::string>& made) const {
    try {
      make_directories(host_, directory_of(host_.os(), artifact.path), made);
    } catch (const SystemError& error) {
      throw blamed_on(artifact.span, Failure(sformat("cannot write `{}`: {}", artifact.path, error.message()),
                                             "choose a file that can be written"));
    }
  }

  [[nodiscard]] std::unique_ptr<StagedFile> stage(const Artifact& artifact) const {
    // A project file comes with a repository, and must not be able to make a build write to a device or a
    // pipe.
    const FileStatus status = host_.status(artifact.path, LastLink::kFollow);
    if (status.exists() && !status.is_regular)
      throw Failure(sformat("`{}` is not a regular file", artifact.path), "choose another path");
    return host_.stage(artifact.path, artifact.bytes);
  }

  const Context& context_;
  Host& host_;
  const BuildRequest& request_;
  PolicyLoader& loader_;
  /// The project file, and the files of the policies so far.
  std::vector<std::string> inputs_;
  ProcessContext process_;
  /// The place, code and message of each finding of the current policy.
  std::set<std::tuple<std::string, Code, std::string>> reported_;
  std::vector<Artifact> artifacts_;
  bool refused_ = false;
};

}  // namespace

BuildResult build(const Context& context, const BuildRequest& request) {
  PolicyLoader loader(context.host);
  const Project& project = loader.adopt(request.project ? *request.project : find_project(context.host));
  Diagnostics errors = project.errors;
  std::vector<Entry> entries;
  for (const ProjectPolicy& policy : project.policies) {
    entries.push_back({&policy, read_outputs(context.host, policy, errors)});
    for (Output& output : entries.back().outputs) {
      output.request.choices.strict = request.strict;
      output.request.choices.quiet = request.quiet;
    }
  }
  if (!errors.empty()) {
    report_mistakes(context, project, errors);
    return {Status::kCannotAnswer};
  }
  if (std::ranges::all_of(entries, [](const Entry& entry) { return entry.outputs.empty(); }))
    context.observer.notice(sformat("`{}` lists no output", project.source->name()));

  Build builder(context, request, loader, project);
  // Only this many policies are in memory at a time.
  constexpr std::size_t kBatch = 32;
  for (std::size_t first = 0; first < entries.size(); first += kBatch)
    builder.add(std::span(entries).subspan(first, std::min(kBatch, entries.size() - first)));
  return builder.finish();
}

}  // namespace dshc::driver
