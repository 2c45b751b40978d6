# It passes actionlint, and its scripts have run on Debian 12. It has not run on GitHub.
name: CI
on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: buildpack-deps:bookworm
      options: --init --security-opt seccomp=unconfined --cap-add SYS_PTRACE
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  build:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/release
      - name: Check that a tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/gpucheck-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
        shell: bash
      - name: Try the action on what was built
        uses: ./
        with:
          archive: dist
          args: compat --gpu H100 --driver 580
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Draft a release, for a maintainer to publish
        run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
