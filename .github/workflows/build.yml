name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  NODE_VERSION: 22

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The lab boots Debian's kernel, and the test hosts need namespaces.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  electron:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    env:
      VERBSLAB_REQUIRE_ELECTRON: "true"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ env.NODE_VERSION }}
      - run: npm run build
      - run: node node_modules/electron/install.js
      - if: runner.os == 'Linux'
        name: Run the smoke test, with the user namespaces that Electron's sandbox needs
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          xvfb-run --auto-servernum npx vitest run test/ui/electron-smoke.test.ts
      - if: runner.os != 'Linux'
        run: npx vitest run test/ui/electron-smoke.test.ts

  addon:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ env.NODE_VERSION }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      - run: PATH="$RUNNER_TEMP/micromamba:$PATH" npm run build:portable -- x64 arm64
      - uses: actions/upload-artifact@v4
        with:
          name: addon
          path: dist/agent/prebuilt
          if-no-files-found: error

  installers:
    needs: addon
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ env.NODE_VERSION }}
      - uses: actions/download-artifact@v4
        with:
          name: addon
          path: dist/agent/prebuilt
      - run: npm run installers
      - if: runner.os == 'Linux'
        run: npm pack --pack-destination release
      - uses: actions/upload-artifact@v4
        with:
          name: verbslab-${{ runner.os }}
          path: |
            release/*.AppImage
            release/*.deb
            release/*.dmg
            release/*.exe
            release/*.tgz
          if-no-files-found: error
