# Tests on the three systems, and keeps the binaries, wheels and npm packages as artifacts. It publishes nothing.
name: Release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0
  MACOSX_DEPLOYMENT_TARGET: "11.0"
  # Otherwise the program would need the Visual C++ runtime to be installed.
  CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - name: Keep line ends as they are
        if: runner.os == 'Windows'
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          package-manager-cache: false
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Test
        run: cargo test --locked

  build:
    strategy:
      fail-fast: false
      matrix:
        # On Linux, the container's glibc 2.28 is the oldest that the program runs on. Node 20 needs the same.
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { platform: darwin-x64, runner: macos-15-intel, tag: macosx_11_0_x86_64 }
          - { platform: darwin-arm64, runner: macos-15, tag: macosx_11_0_arm64 }
          - { platform: win32-x64, runner: windows-2025, tag: win_amd64 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - name: Keep line ends as they are
        if: runner.os == 'Windows'
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Equip the container
        if: matrix.container
        run: |
          dnf install --quiet --assumeyes procps-ng
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp311-cp311/bin >>"$GITHUB_PATH"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build the wheel, which holds the binary
        run: python -m pip wheel --no-deps --wheel-dir target/wheel .
      # This fails if the wheel needs a later glibc than the container promises.
      - name: Check and tag the wheel for manylinux
        if: runner.os == 'Linux'
        run: auditwheel repair --wheel-dir dist target/wheel/*.whl
      # The runner's Python may call a wheel universal2 that has code for one processor.
      - name: Tag the wheel
        if: runner.os != 'Linux'
        env:
          TAG: ${{ matrix.tag }}
        run: |
          python -m pip install wheel==0.45.1
          python -m wheel tags --remove --platform-tag "$TAG" target/wheel/*.whl
          mkdir dist
          mv target/wheel/*.whl dist
      - name: Install and test the wheel
        run: |
          python -m venv target/venv
          scripts=$PWD/target/venv/$([[ $RUNNER_OS == Windows ]] && echo Scripts || echo bin)
          binary=$scripts/skillroute$([[ $RUNNER_OS == Windows ]] && echo .exe || true)
          "$scripts/python" -m pip install dist/*.whl pytest==9.2.0 pydantic
          "$scripts/python" -m pytest -q tests/python/test_module.py
          mkdir target/binary
          cp "$binary" target/binary
      - name: Pack the binary and the npm packages
        run: |
          node npm/pack target/binary/skillroute* dist "$PLATFORM"
          cp LICENSE-* crates/core/LICENSE-UNICODE target/binary
          (cd target/binary && tar -czf "../../dist/skillroute-$PLATFORM.tar.gz" -- *)
      - name: Test the npm packages
        run: .ci/npm target/binary/skillroute* target/npm
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  # A static program for Alpine and the like. It allocates more slowly, so systems with glibc get the one above.
  build-musl:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-musl, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
      TARGET_CC: musl-gcc
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust and musl
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          sudo apt-get update -qq
          sudo apt-get install -qq -y musl-tools
      - name: Build the binary
        run: |
          cargo build --locked --release --target "$TARGET"
          mkdir target/binary
          cp "target/$TARGET/release/skillroute" target/binary
      - name: Pack the binary and the npm packages
        run: |
          node npm/pack target/binary/skillroute dist "$PLATFORM"
          cp LICENSE-* crates/core/LICENSE-UNICODE target/binary
          (cd target/binary && tar -czf "../../dist/skillroute-$PLATFORM.tar.gz" -- *)
      - name: Route on Alpine
        run: |
          docker run --rm --network none --volume "$PWD:/checkout:ro" --workdir /srv node:24-alpine sh -ec '
            npm install --offline /checkout/dist/*.tgz
            npx skillroute route "write the release notes" --from /checkout/fixtures/skills | grep "^- release-notes"'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error
