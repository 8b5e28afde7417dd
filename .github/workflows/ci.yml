name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CUQUIRKS_CMAKE_ARGS: -DCUQUIRKS_CUDA=ON

jobs:
  cuda-13:
    name: Linux, CUDA 13, libraries from apt
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test -R .

  cuda-12:
    name: Linux, CUDA 12.4 and libraries from conda-forge, no root
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/cuda-12 -R .

  package:
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    steps:
      - uses: actions/checkout@v4
      - run: .ci/package
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: build-package/packages/cuquirks-*

  lint-and-wine:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/install
      - run: .ci/lint
      - run: .ci/cross-build all
      - run: .ci/wine

  msvc:
    runs-on: windows-2022
    env:
      CUQUIRKS_CMAKE_ARGS: -DCMAKE_CUDA_ARCHITECTURES=all
    steps:
      - uses: actions/checkout@v4
      - uses: Jimver/cuda-toolkit@v0.2.23
        with:
          cuda: 12.6.0
          method: network
          sub-packages: >-
            ["nvcc", "cudart", "thrust", "cupti", "nvtx", "cuda_profiler_api",
             "cublas", "cublas_dev", "cufft", "cufft_dev"]
      - run: scripts/test.ps1 -R .
      - run: cpack --config build/CPackConfig.cmake
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: build/packages/cuquirks-*
