appId: app.verbslab.desktop
productName: VerbsLab
copyright: The VerbsLab authors
artifactName: ${name}-${version}-${os}-${arch}.${ext}
directories:
  output: release
  buildResources: installers
beforePack: ./installers/before-pack.mjs
publish: null
extraMetadata:
  desktopName: verbslab-app.desktop

# Every library is inside a bundle, and the addon is for the hosts, not for Electron.
npmRebuild: false
files:
  - dist/electron/main.cjs

# Outside the asar, where shippedPath() looks. asarUnpack would not do: electron-builder leaves .cc files out of `files`.
extraResources:
  - from: .
    to: shipped
    filter:
      - LICENSE
      - dist/THIRD-PARTY-NOTICES.txt
      - dist/agent/*.cjs
      - dist/agent/include/**
      - dist/agent/prebuilt/**
      - dist/preload/**
      - dist/renderer/**
      - dist/app-worker.cjs
      - examples/**
      - native/**
      - "!**/.*"

icon: src-renderer/icon.svg

# The default AppImage runtime needs libfuse2, which Ubuntu 24.04 lacks, and always turns the sandbox off.
toolsets:
  appimage: "1.0.3"

linux:
  target: [AppImage, deb]
  # `verbslab` is the npm package's command.
  executableName: verbslab-app
  syncDesktopName: true
  category: Network
  synopsis: Test RDMA clusters
  maintainer: The VerbsLab authors

mac:
  target:
    - target: dmg
      arch: [arm64, x64]
  category: public.app-category.developer-tools
  # A signature could change the Linux addons, which never run on a Mac.
  signIgnore: /shipped/
  extendInfo:
    NSLocalNetworkUsageDescription: VerbsLab reaches the hosts that it tests over SSH.

win:
  target: nsis

nsis:
  oneClick: false
  allowToChangeInstallationDirectory: true
