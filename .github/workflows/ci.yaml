name: ci

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true # govulncheck also reports the standard library's fixes
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the tools
        run: |
          hack/install-tools "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      - run: make test
      - run: make lint lint-release
      - run: make vulncheck
      - run: make test-install

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the changelog
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false # a release is built from its source alone
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> 2.11"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}

  # A job of its own, so that the bot has no token that can write, and can be run again alone.
  krew-index:
    if: ${{ !contains(github.ref_name, '-') }} # krew's index takes no pre-release
    needs: release
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: rajatjindal/krew-release-bot@v0.0.47
