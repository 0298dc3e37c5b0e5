# Everything runs in a conda environment of its own, in .env, which is made on first use.
ENV := $(CURDIR)/.env
BUILD ?= build
TARGET ?= all
FLAGS ?= -O2
PREFIX ?= $(HOME)/.local
CONDA := $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))) $(MAMBA_EXE) $(CONDA_EXE))
export PATH := $(ENV)/bin:$(PATH)
export CCACHE_SLOPPINESS := pch_defines,time_macros
export PKG_CONFIG_PATH := $(ENV)/lib/pkgconfig

.PHONY: build install demo test faults sanitize sanitize-threads fuzz test-heavy lint format bench docs clean

build: $(BUILD)/build.ninja $(ENV)/dbt/.made
	@$(ENV)/bin/ninja -C $(BUILD) -j$$(nproc) $(TARGET)

$(ENV)/.made: environment.yml
ifeq ($(CONDA),)
	@echo "gateline takes its compiler and libraries from conda-forge, and found no micromamba, mamba or conda."
	@echo "Install one (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html),"
	@echo "open a new shell and run make again."
	@exit 2
endif
	rm -rf $(ENV)
	$(CONDA) env create --yes --quiet --prefix $(ENV) --file environment.yml
	@touch $@

CONFIGURE = $(ENV)/bin/cmake --fresh -S . -B $(@D) -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(ENV) \
  -DCMAKE_CXX_COMPILER_LAUNCHER=$(ENV)/bin/ccache

$(BUILD)/build.ninja: $(ENV)/.made
	$(CONFIGURE) -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++ -DCMAKE_CXX_FLAGS="$(FLAGS)"
	@touch $@

DUCKDB = $$($(ENV)/bin/python -c 'import duckdb; print(duckdb.__version__)')

# What `gateline dbt` starts. It is not on conda-forge, and `gateline sql` reads its database, so their DuckDBs match.
# dbt-core 1.12 needs a package that downloads itself from outside the index.
$(ENV)/dbt/.made: $(ENV)/.made
	$(ENV)/bin/python -m venv $(@D)
	$(@D)/bin/pip install -q 'dbt-core>=1.10.5,<1.12' 'dbt-duckdb>=1.9' duckdb==$(DUCKDB)
	@touch $@

# For tests of a lake in a bucket: DuckDB's own signed build. conda-forge's is unsigned, so DuckDB refuses it.
$(ENV)/httpfs/.made: $(ENV)/.made
	$(ENV)/bin/python -m pip install -q --no-deps --upgrade --target $(@D) duckdb-extension-httpfs==$(DUCKDB)
	@touch $@

# The official GTFS-Realtime bindings and another validator, to compare with. It uses the environment's pyarrow.
$(ENV)/realtime/.made: $(ENV)/.made
	$(ENV)/bin/python -m venv --system-site-packages $(@D)
	$(@D)/bin/pip install -q 'gtfs-realtime-bindings>=3' gtfs-rt-validator==0.3.0
	@touch $@

test bench-realtime bench-realtime_rules: $(ENV)/realtime/.made

# For tests/heavy and the benchmark of the marts.
$(ENV)/gtfs-kit/.made: $(ENV)/.made
	$(ENV)/bin/python -m venv $(@D)
	$(@D)/bin/pip install -q 'gtfs-kit>=13'
	@touch $@

$(ENV)/dlt/.made: $(ENV)/.made
	$(ENV)/bin/python -m venv $(@D)
	$(@D)/bin/pip install -q 'dlt[parquet,filesystem]>=1.20,<2'
	@touch $@

bench-api: $(ENV)/dlt/.made
bench-warehouse: $(ENV)/gtfs-kit/.made

install: build
	@deploy/install.sh "$(CONDA)" "$(ENV)" "$(BUILD)" "$(PREFIX)"

demo: build
	@rm -rf $(BUILD)/demo
	@PATH=$(abspath $(BUILD)):$$PATH examples/demo.sh $(BUILD)/demo

test faults: TARGET = gateline gateline-faulty
test: build $(ENV)/httpfs/.made
	GATELINE=$(abspath $(BUILD))/gateline $(ENV)/bin/pytest -q -rs -n auto tests --ignore tests/heavy

# Fails every operation of the store in turn, where `make test` picks a few.
faults: build
	GATELINE=$(abspath $(BUILD))/gateline GATELINE_FAULTS=all $(ENV)/bin/pytest -q -rP -n auto tests/test_faults.py

$(BUILD)/address/build.ninja $(BUILD)/thread/build.ninja: $(ENV)/.made
	$(CONFIGURE) -DCMAKE_CXX_COMPILER=$(ENV)/bin/clang++-22 -DSANITIZER=$(notdir $(@D))
	@touch $@

# The tests under ASan and UBSan, and those of threaded paths under TSan. ARGS="-k realtime" chooses among them.
THREADED = api_* buckets compact gate metrics properties realtime realtime_mishaps realtime_poll records run* s3 stores*
sanitize: TESTS = tests --ignore tests/heavy
sanitize-threads: TESTS = $(THREADED:%=tests/test_%.py)
sanitize: $(BUILD)/address/build.ninja
sanitize-threads: $(BUILD)/thread/build.ninja
sanitize sanitize-threads: SANITIZED = $(abspath $(dir $(filter %.ninja,$^)))
sanitize sanitize-threads: $(patsubst %,$(ENV)/%/.made,dbt httpfs realtime)
	@$(ENV)/bin/ninja -C $(SANITIZED) -j$$(nproc) gateline gateline-faulty
	GATELINE=$(SANITIZED)/gateline PYTHONPATH=tests $(ENV)/bin/pytest -q -rfEs -n auto -p sanitizers $(TESTS) $(ARGS)

# Each keeps its inputs in $(BUILD)/address/fuzz, and leaves there any that fails. fuzz-csv runs that one alone.
FUZZ_SECONDS ?= 600
fuzz: $(addprefix fuzz-,csv cells gtfs contracts zip realtime)
fuzz-%: fuzzers
	cd $(BUILD)/address/fuzz && ASAN_OPTIONS=malloc_context_size=2 ../tests/fuzz/$@ $* -artifact_prefix=$*- -max_len=4096 \
	  -max_total_time=$(FUZZ_SECONDS) -entropic_scale_per_exec_time=1 -timeout=60 -detect_leaks=0 -verbosity=0 -print_final_stats=1

.PHONY: fuzzers
fuzzers: $(BUILD)/address/build.ninja
	@$(ENV)/bin/ninja -C $(<D) -j$$(nproc) fuzzers
	PYTHONPATH=tests $(ENV)/bin/python -m fuzz.seeds $(<D)/fuzz

# A real Airflow, a real Spark (which needs Java 17), and two builds from nothing. ARGS="-k spark" chooses among them.
test-heavy: build $(patsubst %,$(ENV)/%/.made,airflow spark rattler httpfs gtfs-kit)
	GATELINE=$(abspath $(BUILD))/gateline $(ENV)/bin/pytest -q -rs tests/heavy $(ARGS)

$(ENV)/airflow/.made: PACKAGE = apache-airflow>=3.4,<4
$(ENV)/spark/.made: PACKAGE = pyspark>=4,<5
$(ENV)/airflow/.made $(ENV)/spark/.made: $(ENV)/.made
	$(ENV)/bin/python -m venv $(@D)
	$(@D)/bin/pip install --quiet '$(PACKAGE)'
	@touch $@

$(ENV)/rattler/.made: $(ENV)/.made
	$(CONDA) create --yes --quiet --override-channels --channel conda-forge --prefix $(@D) rattler-build
	@touch $@

SOURCES = $(shell find src tests -name '*.cc' -o -name '*.h')

# clang-tidy cannot read GCC's precompiled header, so it gets its own.
$(BUILD)/lint/standard.pch: $(BUILD)/build.ninja cmake/standard.h
	@mkdir -p $(@D)
	sed -E 's/ (-Winvalid-pch -include [^ ]+|-O1)//g' $(BUILD)/compile_commands.json > $(@D)/compile_commands.json
	$(ENV)/bin/clang-22 -std=gnu++23 -O2 -fno-math-errno -pthread -fpch-instantiate-templates -x c++-header cmake/standard.h -o $@

lint: $(BUILD)/lint/standard.pch
	@$(ENV)/bin/clang-format --dry-run --Werror $(SOURCES)
	$(ENV)/bin/ruff format --check .
	$(ENV)/bin/ruff check .
	$(ENV)/bin/mypy bench deploy
	find src tests -name '*.cc' | xargs -n1 -P$$(nproc) $(ENV)/bin/clang-tidy --quiet -p $(<D) \
	  --extra-arg=-isystem$(ENV)/include --extra-arg=-include-pch --extra-arg=$(abspath $<)

format: $(ENV)/.made
	@$(ENV)/bin/clang-format -i $(SOURCES)
	$(ENV)/bin/ruff format .

# One after another, and on past a missed target. bench-gtfs runs that one alone.
BENCHMARKS = gtfs records run api realtime realtime_poll realtime_rules fares warehouse status export roundtrip store \
  commands growth limits
bench:
	@$(MAKE) --no-print-directory --keep-going --jobs=1 $(BENCHMARKS:%=bench-%)

bench-%: build
	$(ENV)/bin/python bench/$*.py --gateline $(BUILD)/gateline --work $(BUILD)/bench $(ARGS)

docs: build
	$(BUILD)/gateline explain --markdown > docs/rules.md

clean:
	rm -rf $(BUILD)
