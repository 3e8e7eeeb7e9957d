"""The formula for a Homebrew tap. It installs the archives; a cask would have macOS quarantine the binary."""
from __future__ import annotations

from pathlib import Path

from release.project import PLATFORMS, SUMMARY, VERSION
from release.published import Release, sha256

FORMULA = """\
class Dshc < Formula
  desc {summary}
  version {version}
  license "MIT"

  on_macos do
    depends_on macos: :ventura

{macos}  end

  on_linux do
{linux}  end

  def install
    bin.install Dir["bin/*"]
    bash_completion.install "share/bash-completion/completions/dshc"
    rm_r "share/bash-completion"
    prefix.install "share"
  end

  test do
    system bin/"dshc", "init"
    assert_match "(deny default", shell_output("#{{bin}}/dshc compile policy.dsh --target seatbelt")
  end
end
"""


def ruby_string(text: str) -> str:
    return '"' + "".join("\\" + each if each in '\\"#' else each for each in text) + '"'


def write_formula(release: Release, folder: Path) -> None:
    """Writes dshc.rb beside the archives."""
    def downloads(system: str) -> str:
        return "".join(f"    on_{'arm' if each.node_cpu == 'arm64' else 'intel'} do\n"
                       f"      url {ruby_string(release.url_of(each.archive))}\n"
                       f"      sha256 {ruby_string(sha256((folder / each.archive).read_bytes()))}\n"
                       "    end\n" for each in PLATFORMS.values() if each.system == system)

    text = FORMULA.format(summary=ruby_string(SUMMARY), version=ruby_string(VERSION),
                          macos=downloads("macos"), linux=downloads("linux"))
    (folder / "dshc.rb").write_text(text, encoding="utf-8")
