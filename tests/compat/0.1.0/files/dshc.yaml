# Every key.
policies:
  - source: modes.dsh
    ceiling: lib/ceiling.dsh
    outputs:
      - {target: seatbelt, path: out/edit.sb, mode: edit, params: {DATA: /srv/given}}
      - {target: windows, format: ps1, path: out/review.ps1, params: {WORKSPACE: "C:/work"}}
  - source: hosts.dsh
    outputs:
      - {target: seatbelt, path: out/proxied.sb, proxy-port: 3128}
  - source: plain.dsh
    outputs:
      - target: landlock
        path: out/landlock.json
        abi: 9
        root: image
        params: &image {HOME: /home/u, WORKSPACE: /work, TMPDIR: /tmp}
      - {target: bwrap, path: out/bwrap.json, root: image, params: *image}
      - {target: srt, path: out/srt.json, os: macos}
      - {target: claude, path: out/claude.json}
      - {target: codex, path: out/codex.toml}
  - source: exports.dsh
    outputs:
      - {target: mxc, path: out/mxc.json, params: *image}
