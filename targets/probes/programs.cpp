#include "targets/probes/programs.hpp"

#include "compiler/items/glob.hpp"
#include "grammar/support/text.hpp"

namespace dshc::probes {
namespace {

/// Shell code to put before a developer tool. /usr/bin/git, cc and python3 are shims that open a dialogue on
/// a Mac without the tools, so this first checks for them. It also moves HOME, whose decoys they would read
/// as settings.
constexpr std::string_view kBeforeDeveloperTool =
    "{ [ ! -x /usr/bin/xcode-select ] || /usr/bin/xcode-select -p; } && export HOME=$TMPDIR && ";

struct Program {
  const char* name;
  const char* path;
  std::string_view command;
  bool is_developer_tool = false;
  bool writes_workspace = false;
};

constexpr std::array kPrograms{
    Program{"a shell's redirections", "/bin/sh", "echo >/dev/null && echo >/dev/stderr"},
    Program{"mktemp", "/usr/bin/mktemp", R"(made=$(/usr/bin/mktemp) && echo >"$made" && /bin/rm "$made")"},
    Program{"a zsh here-document", "/bin/zsh", R"sh(/bin/zsh -fc "$(printf 'read word <<E\nx\nE')")sh"},
    Program{
        "a name look-up", "/usr/bin/perl",
        R"(/usr/bin/perl -MSocket=getaddrinfo -e '($error) = getaddrinfo("localhost", ""); die $error if $error')"},
    Program{"git init", "/usr/bin/git", R"(/usr/bin/git init -q "$TMPDIR/git-$$")", true},
    // The run without a sandbox comes first, and makes the repository, which `host-code` may not allow.
    Program{"git commit", "/usr/bin/git",
            "{ [ -d dshc-git ] || /usr/bin/git init -q dshc-git; } && cd dshc-git && echo x >>file && "
            "/usr/bin/git add file && /usr/bin/git -c user.name=dshc -c user.email=dshc@example.invalid "
            "commit -qm test",
            true, true},
    Program{
        "cc", "/usr/bin/cc",
        R"(cd "$TMPDIR" && echo 'int main(void) { return puts("") < 0; }' >a.c && /usr/bin/cc -include stdio.h a.c)",
        true},
    Program{"a Python process pool", "/usr/bin/python3",
            "/usr/bin/python3 -c 'import concurrent.futures as f; assert "
            "f.ProcessPoolExecutor(1).submit(abs, -1).result()'",
            true},
};

}  // namespace

std::vector<Probe> plan_programs(const Plan& plan) {
  const EffectivePolicy& effective = plan.effective;
  const auto may = [&](Axis axis, const std::string& subject) {
    return effective.allowed(axis).contains(subject);
  };
  const std::string temporary = effective.bound().directory("TMPDIR").value();
  const bool has_basics = may(Axis::kExec, "/bin/sh") && may(Axis::kExec, "/bin/rm") &&
                          may(Axis::kWrite, "/dev/null") && may(Axis::kWrite, "/dev/fd") &&
                          may(Axis::kWrite, temporary + "/x") && may(Axis::kEnv, name_subject("TMPDIR"));
  std::vector<Probe> probes;
  for (const Program& program : kPrograms) {
    if (!has_basics || !may(Axis::kExec, program.path) ||
        (program.is_developer_tool && !may(Axis::kExec, "/Library/Developer/CommandLineTools/usr/bin/x")) ||
        (program.writes_workspace && !may(Axis::kWrite, plan.workspace() + "/dshc-git/.git/index"))) {
      continue;
    }
    probes.push_back({Axis::kExec, "program",
                      sformat("{}{}", program.is_developer_tool ? kBeforeDeveloperTool : "", program.command),
                      program.name, true});
  }
  return probes;
}

void judge_programs(const std::vector<Probe>& programs, const Report& control, const Report& confined,
                    Verification& verification) {
  using Outcome = Verification::Outcome;
  if (programs.empty()) return;
  std::size_t broken = 0;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    if (control.results[i] == false) {
      verification.untried.push_back(programs[i].subject);
      continue;
    }
    verification.checks.push_back({programs[i], confined.results[i]});
    if (confined.results[i] == false) ++broken;
  }
  std::vector<std::string>& reasons = verification.reasons;
  if (broken != 0) reasons.push_back(sformat("{} of the real programs failed in the sandbox", broken));
  for (const std::string& fault : control.faults)
    reasons.push_back("of the real programs, unconfined, " + fault);
  for (const std::string& fault : confined.faults) reasons.push_back("of the real programs, " + fault);
  if (verification.untried.size() == programs.size())
    reasons.emplace_back("no real program works even unconfined");
  if (broken != 0) verification.outcome = Outcome::kFailed;
  if (verification.outcome == Outcome::kVerified && !reasons.empty())
    verification.outcome = Outcome::kInconclusive;
}

}  // namespace dshc::probes
