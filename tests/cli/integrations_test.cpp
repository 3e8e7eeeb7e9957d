// dshc with the real pre-commit, git, shells, editor and packaging tools.
#include <doctest/doctest.h>

#include <sstream>

#include "grammar/support/digest.hpp"
#include "tests/cli/team.hpp"

namespace test {
namespace {

TEST_CASE(
    "pre-commit lets a clean commit through, and stops a secret, a stale output, a bad layout and a runner") {
  if (!installed("git") || !installed("pre-commit")) return;
  const Team team;
  team.must(
      R"(mkdir ../hooks; cp -r "$SOURCE"/{.pre-commit-hooks.yaml,pyproject.toml,release,CMakeLists.txt,LICENSE,NOTICE.md} ../hooks
    (cd ../hooks; git init -q; git add -A; git commit -qm hooks; git tag v1)
    sed -n '/^repos:/,/^```/p' "$SOURCE/docs/teams.md" | sed "/\`/d; s|repo: .*|repo: file://$(dirname "$PWD")/hooks|; s|rev: .*|rev: v1|" >.pre-commit-config.yaml
    git init -q; pre-commit install; dshc build; git add -A; git commit -m clean
    echo 'allow read "docs"' >>rules.dsh; dshc build; git commit -am module)");
  for (const auto& each :
       std::map<std::string, std::string>{{"allow read \"~/.aws\"", "rules.dsh:3:12: error[secret-readable]"},
                                          {"allow read \"lib\"", "missing or stale"},
                                          {"deny  exec  none", "rules.dsh: formatted"}}) {
    const Result result =
        team.shell("git reset -q --hard; echo '" + each.first + "' >>rules.dsh; git commit -am bad");
    CHECK(result.status == 1);
    CHECK(has(result.out, each.second));
    CHECK_FALSE(has(result.out, "axis-uncovered"));
  }
  const auto commit_allowing = [&](const std::string& command) {
    return team.shell(
        R"x(git reset -q --hard; mkdir -p .claude; printf '{"permissions": {"allow": ["Bash(%s *)"]}}' )x" +
        command + " >.claude/settings.json; git add -A; git commit -m settings");
  };
  const Result runner = commit_allowing("python3");
  CHECK(runner.status == 1);
  CHECK(has(runner.out, "warning[runs-any-program]"));
  CHECK(commit_allowing("ls").status == 0);
}

TEST_CASE("the action and the GitLab recipe fail a change that widens a policy") {
  if (!installed("git")) return;
  const Team team;
  team.must("git init -q; dshc build; git add -A; git commit -qm base; git tag base");
  const std::string action =
      "RUNNER_TEMP=$TMPDIR GITHUB_PATH=../path GITHUB_OUTPUT=../outputs GITHUB_STEP_SUMMARY=../summary "
      "POLICIES=$'policy.dsh\\n' "
      "BASE=base STRICT=true github-action";
  const std::string gitlab =
      R"(export CI_MERGE_REQUEST_DIFF_BASE_SHA=base
      steps() { python3 -c 'import sys, yaml; print(*yaml.safe_load(sys.stdin)["sandbox-policy"][sys.argv[1]], sep="\n")' $1 <"$SOURCE/docs/recipes/gitlab.yml"; }
      trap 'steps after_script | sh -e' EXIT; steps script | sh -e)";
  for (const std::string& job : {action, gitlab}) {
    team.must("git reset -q --hard; echo 'deny read \"src/private\"' >>rules.dsh; dshc build; " + job);
    const Result wider =
        team.shell("git reset -q --hard; echo 'allow read \"docs\"' >>rules.dsh; dshc build; " + job);
    CHECK(wider.status == 1);
    CHECK(has(wider.out, "### Sandbox policy: wider"));
  }
  CHECK(has(read_file(team.scratch / "summary"), "rules.dsh:2"));
  CHECK(team.shell("grep -q '^artifact=dshc-diff-........$' ../outputs").status == 0);
  for (const char* page : {"$(sed -n 's/^page=//p' ../outputs | tail -n 1)", "dshc-diff.html"})
    CHECK(has(team.shell(std::string("cat ") + page).out, R"("example":"$WORKSPACE/docs")"));
  CHECK(team.shell("cp policy.dsh new.dsh; dshc-diff-base base new.dsh").status == 1);
  CHECK(team.shell("dshc-diff-base no-such-revision policy.dsh").status == 2);
  CHECK(team.shell("dshc-diff-base base none.dsh").status == 2);
}

TEST_CASE("the GitLab recipe installs a package only if it has the given hash") {
  if (!installed("curl")) return;
  const Team team;
  team.scratch.write("package.deb", "decoy");
  const std::string recipe = R"(export DSHC_DEB=file://$PWD/../package.deb
    (echo 'apt-get() { :; }; dpkg() { echo installed; }'; sed -n '/^  before_script:/,/^  script:/s/^    - //p' "$SOURCE/docs/recipes/gitlab.yml") | bash -e)";
  CHECK(has(team.shell("export DSHC_DEB_SHA256=" + dshc::digest("decoy") + "\n" + recipe).out, "installed"));
  for (const std::string& hash : {dshc::digest("another"), std::string("short"), std::string()}) {
    const Result result = team.shell("export DSHC_DEB_SHA256=" + hash + "\n" + recipe);
    CHECK(result.status != 0);
    CHECK_FALSE(has(result.out, "installed"));
  }
}

TEST_CASE("pip and the action take a binary in the documented order, and never one with a wrong hash") {
  if (!installed("/usr/bin/python3") || !installed("git")) return;
  Team team;
  team.launch.environment["PYTHONPATH"] = source_path("");
  const Result result = run({"/usr/bin/python3", "-B", source_path("tests/cli/obtaining.py")}, team.launch);
  CHECK_MESSAGE(result.status == 0, "obtaining.py reports:\n", result.err);
  CHECK(has(result.err, "Ran 10 tests"));
}

TEST_CASE("what is installed, or unpacked from a package, compiles a policy and has its manual") {
  if (!installed("dpkg-deb") || !installed("groff")) return;
  const Team team;
  team.must(R"(cmake --install "$BUILD" --prefix ../installed/usr >/dev/null
    cpack --config "$BUILD/CPackConfig.cmake" -B ../packages; dpkg-deb -x ../packages/*.deb ../deb
    mkdir -p ../tar/usr; tar xf ../packages/*.tar.gz --strip-components 1 -C ../tar/usr
    for usr in ../installed/usr ../deb/usr ../tar/usr; do
      env -i $usr/bin/dshc compile policy.dsh --target seatbelt | grep 'deny default'
      ls $usr/share/{doc/dshc/{LICENSE,NOTICE.md,docs/language.md,licences/libre2-dev},bash-completion/completions/dshc,zsh/site-functions/_dshc,fish/*/dshc.fish}
      groff -man -ww -Tascii -P-cbou $usr/share/man/man1/dshc.1 2>../warnings | grep -e '--proxy-port N'; test ! -s ../warnings
    done)");
}

TEST_CASE("each shell completes commands, options and their values") {
  if (!installed("zsh") || !installed("fish") || !installed("shellcheck")) return;
  const Team team;
  team.must(
      "for s in bash zsh fish; do dshc completions $s >../_dshc.$s; done; shellcheck ../_dshc.bash; cp "
      "../_dshc.zsh ../_dshc");
  for (const auto& each : std::map<std::string, std::string>{{"expl", "explain"},
                                                             {"compile p --targ", "--target"},
                                                             {"compile p --target seat", "seatbelt"},
                                                             {"check --format sa", "sarif"},
                                                             {"init codi", "coding-agent"}}) {
    INFO(each.first);
    CHECK(team.shell(". ../_dshc.bash; COMP_WORDS=(dshc " + each.first +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _dshc; echo ${COMPREPLY[*]}")
              .out == each.second + "\n");
    CHECK(team.shell("fish -N -c 'source ../_dshc.fish; complete -C \"dshc " + each.first + "\"'")
              .out.starts_with(each.second));
    team.must(
        "timeout 20 zsh -fc 'zmodload zsh/zpty; zpty z zsh -fi; zpty -w z \"fpath+=(..); autoload compinit; "
        "compinit -uD; echo re\\$?ady\"; zpty -r z _a \"*re0ady*\"; "
        "zpty -w -n z \"dshc " +
        each.first + "\t\"; zpty -r z _b \"*" + each.second + "*\"'");
  }
  CHECK(team.shell("dshc completions csh").status == 2);
}

TEST_CASE("Neovim gets diagnostics, fixes, hover, definitions, completion, formatting and colours") {
  if (!installed("nvim")) return;
  const Result result = Team().shell(
      R"(timeout 60 nvim --headless --clean -n --cmd "set rtp+=$SOURCE/grammar/editors/vim" -c "luafile $SOURCE/tests/cli/neovim.lua" -c cquit)");
  CHECK(result.status == 0);
  CHECK(has(result.out, "all passed"));
}

TEST_CASE("the language server answers bad messages with errors, and goes on") {
  std::string input;
  for (const std::string message :
       {R"({"id":1,"method":"textDocument/hover"})", R"({"id":"é","method":"initialize"})", "{nonsense",
        R"({"id":2,"method":"x"})", R"({"id":3,"method":"textDocument/hover","params":[]})",
        R"({"method":"textDocument/didOpen","params":7})", R"({"id":4,"method":"shutdown"})",
        R"({"method":"exit"})"})
    input += "Content-Length: " + std::to_string(message.size()) + "\r\n\r\n" + message;
  const Result result = dshc({"lsp"}, {"", input});
  CHECK(result.status == 0);
  for (const char* part : {R"("id":1,"error":{"code":-32002)", R"("id":"é","result":{"capabilities")",
                           R"("id":null,"error":{"code":-32700)", R"("id":2,"error":{"code":-32601)",
                           R"("id":3,"error":{"code":-32602)", R"("id":4,"result":null)"})
    CHECK(has(result.out, part));
  CHECK(dshc({"lsp"}, {"", "Content-Length: 99999999999\r\n\r\n"}).status == 2);
  CHECK(dshc({"lsp"}, {"", "Content-Length: 9\r\n\r\n{"}).status == 1);
}

TEST_CASE("the editors' grammars know every statement and axis") {
  const std::string textmate =
      json::parse(read_file(source_path("grammar/editors/dsh.tmLanguage.json"))).dump();
  const std::string vim = read_file(source_path("grammar/editors/vim/syntax/dsh.vim"));
  // The words to look for come from two places. The help for an unknown axis lists every axis, if no axis is
  // spelt alike. docs/language.md has a table with a row for each statement.
  const std::string out = Scratch().dshc("check", "allow zzzzzzzz any").out;
  std::istringstream help(out.substr(out.find("help:")));
  Words words;
  for (std::string word; std::getline(help, word, '`') && std::getline(help, word, '`');)
    words.push_back(word);
  const std::string manual = read_file(source_path("docs/language.md"));
  std::istringstream table(manual.substr(manual.find("| Statement |")));
  for (std::string row; std::getline(table, row) && !row.starts_with("#");) {
    if (row.starts_with("| `")) words.push_back(row.substr(3, row.find_first_of(" `", 3) - 3));
  }
  for (const std::string& word : words) {
    CHECK_MESSAGE((has(textmate, "|" + word) || has(textmate, word + "|")), "the TextMate grammar lacks ",
                  word);
    CHECK_MESSAGE(has(vim, " " + word), "the Vim grammar lacks ", word);
  }
  CHECK(words.size() >= 20);
}

}  // namespace
}  // namespace test
