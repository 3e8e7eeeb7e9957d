#include <filesystem>
#include <fstream>
#include <list>

#include "cli/choices.hpp"
#include "cli/compilation.hpp"
#include "cli/loading.hpp"
#include "cli/project.hpp"
#include "cli/render/diagnostics.hpp"
#include "compiler/resolve/load.hpp"
#include "grammar/support/text.hpp"
#include "grammar/support/unicode.hpp"

namespace dshc::cli {
namespace {

struct Artifact {
  Span span;
  std::string path;
  std::string bytes;
};

/// Runs `step`, and blames a failure on a line of the project file.
void at_line(const Span& span, const std::function<void()>& step) {
  try {
    step();
  } catch (const Failure& failure) {
    throw Failure(sformat("{}: {}", locate(span), std::string_view(failure.what())), failure.help());
  }
}

class Build {
 public:
  Build(const Options& options, const std::string& project)
      : options_(options), inputs_{project}, here_(current_process()) {
    // The workspace is found from the project file, so that the result does not depend on where this is run.
    here_.directory =
        std::filesystem::weakly_canonical(std::filesystem::absolute(project).parent_path()).string();
  }

  void add(const ProjectPolicy& entry) {
    Diagnostics errors;
    Policy policy;
    at_line(entry.span, [&] { policy = load_policy(read_regular_file(entry.source), errors); });
    if (entry.ceiling) {
      at_line(entry.ceiling_span, [&] {
        const auto ceiling =
            std::make_shared<const Policy>(load_policy(read_regular_file(*entry.ceiling), errors));
        policy.ceilings.push_back({entry.ceiling_span, ceiling});
        policy.ceilings.insert(policy.ceilings.end(), ceiling->ceilings.begin(), ceiling->ceilings.end());
      });
    }
    std::ranges::move(files_of(policy), std::back_inserter(inputs_));
    print_diagnostics(policy, errors, Stream::kErr);
    refused_ |= !errors.empty();
    std::set<std::string> said;
    for (const ProjectPolicy::Output& output :
         errors.empty() ? entry.outputs : std::vector<ProjectPolicy::Output>{}) {
      Options options = output.options;
      options.strict = options_.strict;
      options.quiet = options_.quiet;
      Compiled compiled;
      at_line(output.span, [&] {
        require_replaceable(options);
        compile_policy(policy, options, here_, compiled);
      });
      refused_ |= reaches(compiled.findings, options.fatal());
      for (Diagnostic& finding : compiled.findings) {
        if (code_named(finding.code).family >= Code::Family::kTarget)
          finding.message = sformat("in {}, {}", *options.output, finding.message);
      }
      std::erase_if(compiled.findings, [&](const Diagnostic& d) {
        return !said.insert(locate(d.span) + d.code + d.message).second;
      });
      print_compile_findings(policy, compiled.findings, options);
      artifacts_.push_back({output.span, *options.output, std::move(compiled.lowered.artifact)});
    }
  }

  int finish() {
    require_distinct_files();
    if (refused_) {
      print(sformat("dshc: a policy is refused, so nothing was {}\n",
                    options_.check_only ? "compared" : "written"),
            Stream::kErr);
      return kNo;
    }
    const std::size_t all = artifacts_.size();
    std::erase_if(artifacts_, is_current);
    if (!options_.check_only) write_all();
    for (const Artifact& artifact : artifacts_) {
      if (options_.check_only)
        print(sformat("{}: `{}` is missing or stale; run `dshc build`\n", locate(artifact.span),
                      printable(artifact.path)));
      if (!options_.check_only && !options_.quiet) print(sformat("wrote {}\n", printable(artifact.path)));
    }
    if (artifacts_.empty() && !options_.quiet) print(sformat("up to date: {} of {}\n", all, all));
    return options_.check_only && !artifacts_.empty() ? kNo : kFine;
  }

 private:
  static bool is_current(const Artifact& artifact) {
    std::error_code ignored;
    if (std::filesystem::file_size(artifact.path, ignored) != artifact.bytes.size()) return false;
    std::ifstream file(artifact.path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {}) == artifact.bytes;
  }

  void require_distinct_files() {
    for (const Artifact& artifact : artifacts_) {
      const auto clashes = [&](const std::string& other) { return same_file(artifact.path, other); };
      if (std::ranges::any_of(inputs_, clashes))
        throw Failure(
            sformat("{}: `{}` is also an input or another output", locate(artifact.span), artifact.path),
            "choose another path");
      inputs_.push_back(artifact.path);
    }
  }

  /// Every file is staged before any replaces an earlier one.
  void write_all() const {
    std::vector<std::filesystem::path> made;
    std::error_code ignored;
    try {
      std::list<StagedFile> staged;
      for (const Artifact& artifact : artifacts_) {
        std::filesystem::path above;
        for (const auto& name : std::filesystem::path(artifact.path).parent_path()) {
          if (std::filesystem::create_directory(above /= name, ignored)) made.push_back(above);
        }
      }
      for (const Artifact& artifact : artifacts_) {
        at_line(artifact.span, [&] {
          const auto status = std::filesystem::status(artifact.path, ignored);
          if (exists(status) && !is_regular_file(status))
            throw Failure(sformat("`{}` is not a regular file", artifact.path), "choose another path");
          staged.emplace_back(artifact.path, artifact.bytes);
        });
      }
      for (StagedFile& file : staged) file.commit();
    } catch (const Failure&) {
      std::for_each(made.rbegin(), made.rend(),
                    [&](const auto& directory) { std::filesystem::remove(directory, ignored); });
      throw;
    }
  }

  const Options& options_;
  std::vector<std::string> inputs_;
  ProcessContext here_;
  std::vector<Artifact> artifacts_;
  bool refused_ = false;
};

}  // namespace

int build_command(const Options& options) {
  const Input input = read_regular_file(options.operands.empty() ? find_project() : options.operands.front());
  const auto source = std::make_shared<const Source>(input.name, input.bytes);
  Diagnostics errors;
  const std::vector<ProjectPolicy> policies = read_project(*source, errors);
  print_diagnostics(bare_policy(source), errors, Stream::kErr);
  if (!errors.empty()) return kCannotAnswer;
  Build build(options, input.name);
  for (const ProjectPolicy& policy : policies) build.add(policy);
  return build.finish();
}

}  // namespace dshc::cli
