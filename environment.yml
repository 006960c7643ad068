channels: [conda-forge]
dependencies:
  # build: clang, because clang-tidy can then reuse the precompiled headers
  - cxx-compiler
  - clang=22
  - clangxx=22
  - lld=22
  - cmake>=3.28
  - ninja
  - ccache
  - pkg-config
  - libgl-devel
  # libraries
  - qt6-main=6.12
  - libprotobuf=7.35
  - libonnx=1.22
  - graphviz=14
  - onnxruntime-cpp=1.24.*=*cpu
  - libtorch=2.13.*=cpu_generic*
  - libzip=1.12
  - zlib
  - fmt=12
  - nlohmann_json=3.12
  # tests and lint
  - catch2=3
  - clang-tools=22
  - ruff=0.16
  - mypy=2.3
  - pytest=9
  - strace # to make system calls fail in the tests of saving
  # independent references for tests and benchmarks; the product never needs Python
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.24.*=*cpu
  - pytorch=2.13.*=cpu_generic*
  - torchvision=*=cpu*
  - transformers=4.57
  - onnxscript
  - ml_dtypes
  - psutil
  # to build and install the Python package in its tests
  - pip
  - setuptools>=77
