# Builds the packages for every system when a version is tagged, and attaches them to a draft release.
name: Release
on:
  push:
    tags: ['v*']
  workflow_dispatch:
permissions:
  contents: read
jobs:
  # Every package carries both agents, and only Linux builds both.
  agents:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-win32
      - run: RDP_AGENT_DIR=agents cargo xtask agent
      - uses: actions/upload-artifact@v5
        with: { name: agents, path: agents }

  packages:
    needs: agents
    strategy:
      matrix:
        include:
          - { platform: linux-x86_64, also: source, runner: ubuntu-24.04 }
          - { platform: linux-aarch64, runner: ubuntu-24.04 }
          - { platform: windows-x86_64, runner: ubuntu-24.04 }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: macos-x86_64, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/download-artifact@v6
        with: { name: agents, path: agents }
      - if: matrix.platform == 'windows-x86_64'
        run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-win32
      # An artifact keeps no permissions.
      - run: chmod +x agents/rdp-agent
      - run: cargo xtask dist ${{ matrix.platform }} ${{ matrix.also }}
        env:
          RDP_AGENT_DIR: ${{ github.workspace }}/agents
      - uses: actions/upload-artifact@v5
        with: { name: 'dist-${{ matrix.platform }}', path: target/dist }

  load:
    needs: packages
    strategy:
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04 }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm }
          - { platform: windows-x86_64, runner: windows-2025 }
          - { platform: macos-aarch64, runner: macos-15 }
          - { platform: macos-x86_64, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/download-artifact@v6
        with: { name: 'dist-${{ matrix.platform }}' }
      - run: pip install ./*.whl && python -c "import rdp_automation as rdp; print(rdp.models.status())" && rdpctl --version
      - run: npm install --ignore-scripts ./*.tgz && node -e "import('rdp-automation').then((rdp) => rdp.models.status())"

  release:
    needs: load
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with: { pattern: 'dist-*', merge-multiple: true, path: release }
      - run: gh release create "$GITHUB_REF_NAME" release/* --draft --repo "$GITHUB_REPOSITORY" --notes ''
        env:
          GH_TOKEN: ${{ github.token }}
