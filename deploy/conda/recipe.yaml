# rattler-build build --recipe deploy/conda --channel conda-forge
package:
  name: gateline
  version: "0.3.0"

source:
  path: ../..

build:
  script:
    env:
      CMAKE_CXX_COMPILER_LAUNCHER: ${{ env.get("CMAKE_CXX_COMPILER_LAUNCHER", default="") }}
    content:
      - cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_PREFIX="$PREFIX"
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build

requirements:
  build:
    - gxx_linux-64 >=15,<16
    - sysroot_linux-64 2.28.*
    - cmake >=3.28
    - ninja
    - mold
    - pkg-config
  host:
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
  run:
    - duckdb-cli >=1.5
    - tzdata

tests:
  - script:
      - gateline ingest "$PREFIX/share/gateline/examples/harbour" --feed harbour --feed-date 2026-03-02
      - gateline ingest "$PREFIX/share/gateline/examples/records/bins.ndjson" --feed bins --kind telemetry
      - gateline audit
      - gateline sql "select count(*) from stop_times"
      - test -s "$PREFIX/share/man/man1/gateline.1"

about:
  summary: Checks transit data, publishes what is sound as Parquet, and accounts for every record
  license: MIT
  license_file: LICENSE
