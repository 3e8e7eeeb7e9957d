# Publishes a release for a tag such as v1.2.3, once its binaries have passed on every system.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  native:
    uses: ./.github/workflows/native.yml
    with:
      address: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

  publish:
    needs: native
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Check that the tag is the version that was built
        run: grep --fixed-strings " dshc-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz" SHA256SUMS
      - run: |
          sha256sum --check --strict SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "The hash to pin: \`$(sha256sum SHA256SUMS)\`" ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
