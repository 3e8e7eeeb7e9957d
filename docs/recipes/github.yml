name: Sandbox policy
on: pull_request
permissions:
  contents: read
jobs:
  policy:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/dshc@REVISION
        with:
          policies: policy.dsh
          release: URL-OF-A-RELEASE
          sha256: HASH-OF-ITS-SHA256SUMS
