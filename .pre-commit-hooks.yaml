# pre-commit installs these with pip, which gets the binary as docs/install.md says. They need no shell.
- id: dshc-check
  name: dshc check
  description: Check changed policies, and those that use a changed file.
  entry: dshc check --with-users
  language: python
  files: \.dsh$
  require_serial: true
- id: dshc-agents
  name: dshc check --agents
  description: Lint changed settings of coding agents, and Seatbelt profiles.
  entry: dshc check --agents --strict
  language: python
  files: >-
    (?x)(^|/)(
    \.claude/settings(\.local)?\.json | \.codex/([^/]*config\.toml|rules/[^/]*\.rules) | opencode\.jsonc?
    | \.gemini/(settings\.json|policies/[^/]*\.toml) | \.cursor/(sandbox|cli|cli-config)\.json
    | [^/]*srt-settings\.json | [^/]*\.(sb|sbpl) )$
  require_serial: true
- id: dshc-fmt
  name: dshc fmt
  description: Lay policies out in the canonical way.
  entry: dshc fmt
  language: python
  files: \.dsh$
  require_serial: true
- id: dshc-build
  name: dshc build --check
  description: Fail if an output of dshc.yaml is missing or stale.
  entry: dshc build --check
  language: python
  pass_filenames: false
  # An output may have any name, and deleting one changes no file that pre-commit would list.
  always_run: true
