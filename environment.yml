name: gateline
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx >=15,<16
  - cmake >=3.28
  - ninja
  - mold
  - ccache
  - pkg-config
  - patchelf
  # Libraries
  - libarrow >=23,<24
  - libparquet >=23,<24
  - libzip >=1.10
  - isa-l >=2.31
  - zstd >=1.5
  - zlib
  - libhwy >=1.2
  - fast_float >=8
  - tbb-devel >=2022
  - nlohmann_json >=3.11
  - simdjson >=3.10
  - re2
  - openssl >=3
  - icu >=75
  - libiconv
  - geos >=3.12
  - libpsl
  - xxhash >=0.8
  - cli11 >=2.4
  - tomlplusplus >=3.3
  - inja >=3.4
  - libcurl >=8.10
  - prometheus-cpp
  - aws-sdk-cpp
  - libgoogle-cloud-storage-devel
  # What `gateline sql` starts
  - duckdb-cli >=1.5
  # Tests and checks
  - python >=3.12,<3.14
  - pytest
  - pytest-xdist
  - pyarrow >=23,<24
  - python-duckdb >=1.5
  - polars >=1.20
  - pandas
  - pydantic >=2
  - pyyaml
  - sqlglot
  - openssh
  - seaweedfs >=4
  - actionlint
  - clang-tools >=22,<23
  - clang-22
  - ruff
  - mypy
  - fish
  - zsh
  - pip
  - pip:
      - gcp-storage-emulator
