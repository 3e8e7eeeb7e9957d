name: dshc
description: Check sandbox policies, and fail a pull request that widens one.
inputs:
  policies:
    description: The policy files to check and compare, one a line. Those of dshc.yaml are compared too.
    default: policy.dsh
  base:
    description: The commit to compare with, or `pull-request` for what a pull request is merged into. Empty compares nothing.
    default: pull-request
  strict:
    description: Whether warnings that a policy has not accepted fail too.
    default: "true"
  release:
    description: The URL or folder of the release from which to take the binary. Empty means the one in release/release.ini.
    default: ""
  sha256:
    description: The SHA-256 that the release's SHA256SUMS must have.
    default: ""
runs:
  using: composite
  steps:
    # Without a release the binary has to be compiled, so it is kept for later runs.
    - id: source
      if: ${{ !inputs.release && !inputs.sha256 }}
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$(find . -type f ! -path './.git/*' ! -path './build/*' | sort | tr '\n' '\0' | xargs -0 git hash-object | git hash-object --stdin)
        echo "key=dshc-$RUNNER_OS-$RUNNER_ARCH-$sum" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      if: ${{ !inputs.release && !inputs.sha256 }}
      with:
        path: ${{ runner.temp }}/dshc
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github-action"'
      env:
        POLICIES: ${{ inputs.policies }}
        BASE: ${{ inputs.base }}
        STRICT: ${{ inputs.strict }}
        DSHC_RELEASE: ${{ inputs.release }}
        DSHC_RELEASE_SHA256: ${{ inputs.sha256 }}
