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
          sudo apt-get update && sudo apt-get install -y openssh-server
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
    timeout-minutes: 40
    env:
      SMOKE_TEST: npx vitest run test/ui/electron-smoke.test.ts
    defaults:
      run:
        shell: bash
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

      - if: runner.os == 'Linux'
        name: Install the deb, on an Ubuntu with its stock restriction and without libfuse2
        run: |
          sudo apt-get update
          sudo apt-get install -y ./release/*.deb fuse3 openssh-server
          sudo apt-get remove -y libfuse2t64
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=1
          echo "APP_IMAGE=$(realpath release/*.AppImage)" >> "$GITHUB_ENV"
      - if: runner.os == 'Linux'
        name: There the deb has its sandbox, and the AppImage starts without it
        run: |
          VERBSLAB_PACKAGED_APP=/opt/VerbsLab/verbslab-app xvfb-run -a bash -c "$SMOKE_TEST -t 'the page|this computer'"
          VERBSLAB_PACKAGED_APP="$APP_IMAGE" VERBSLAB_EXPECT_NO_SANDBOX=true xvfb-run -a bash -c "$SMOKE_TEST -t 'the page|this computer'"
      - if: runner.os == 'Linux'
        name: With user namespaces, which the test hosts need too, both have their sandbox and run over SSH
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          for app in /opt/VerbsLab/verbslab-app "$APP_IMAGE"; do
            VERBSLAB_PACKAGED_APP="$app" xvfb-run -a bash -c "$SMOKE_TEST"
          done
      - if: runner.os == 'macOS'
        name: Start the app from its disk image
        run: |
          hdiutil attach release/*-arm64.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/VerbsLab.app" "$RUNNER_TEMP/VerbsLab.app"
          VERBSLAB_PACKAGED_APP="$RUNNER_TEMP/VerbsLab.app/Contents/MacOS/VerbsLab" bash -c "$SMOKE_TEST"
      - if: runner.os == 'Windows'
        name: Install the app, and start it
        shell: pwsh
        run: |
          $folder = Join-Path $env:RUNNER_TEMP 'VerbsLab'
          Start-Process (Get-Item release/*.exe).FullName -ArgumentList '/S', "/D=$folder" -Wait
          $env:VERBSLAB_PACKAGED_APP = Join-Path $folder 'VerbsLab.exe'
          Invoke-Expression $env:SMOKE_TEST
