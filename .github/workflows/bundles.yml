name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, name: linux }
          - { runner: windows-latest, name: windows }
          # PuLP's CBC for macOS is an Intel program. On Apple silicon the whole bundle runs through Rosetta.
          - { runner: macos-15-intel, name: macos }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the X libraries that go into the bundle, and Xvfb for its smoke test
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool libegl1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 \
            libxcb-render-util0 libxcb-shape0 libxkbcommon-x11-0
      - name: Build and smoke-test
        run: python packaging/build.py
      # An archive keeps the permissions and links that an uploaded folder would lose.
      - name: Pack for Linux
        if: runner.os == 'Linux'
        run: tar -C dist -czf Scorecard-linux.tar.gz Scorecard
      - name: Pack for Windows
        if: runner.os == 'Windows'
        run: Compress-Archive dist/Scorecard Scorecard-windows.zip
      - name: Build the installer, then install, run and uninstall
        if: runner.os == 'Windows'
        shell: bash
        run: |
          choco install nsis --no-progress -y
          PATH="$PATH:/c/Program Files (x86)/NSIS" python packaging/build_installer.py
          python packaging/try_installer.py dist/Scorecard-windows-setup.exe
          mv dist/Scorecard-windows-setup.exe .
      - name: Pack for macOS
        if: runner.os == 'macOS'
        run: tar -czf Scorecard-macos.tar.gz -C dist Scorecard.app -C Scorecard LICENSE.txt NOTICES.txt
      - uses: actions/upload-artifact@v7
        with:
          name: Scorecard-${{ matrix.name }}
          path: Scorecard-${{ matrix.name }}*
