#!/usr/bin/env bash
# What `make install` runs: install.sh CONDA ENV BUILD PREFIX
# The program's libraries, DuckDB and dbt go into an environment of their own, so the checkout can be deleted.
set -euo pipefail
conda=$1 env=$2 build=$3 prefix=$(realpath --canonicalize-missing "${4/#\~/$HOME}")
runtime=$prefix/libexec/gateline

# The very builds that it was linked against, as name=version=build.
mapfile -t libraries < <(
  for name in libstdcxx tzdata python $(sed -n '/# Libraries/,/# Tests/s/^  - \([^ ]*\).*/\1/p' environment.yml); do
    basename "$env/conda-meta/$name"-[0-9]*.json .json | sed -E 's/-([^-]+)-([^-]+)$/=\1=\2/'
  done
)

mkdir -p "$prefix/libexec"
verb=$([ -d "$runtime/conda-meta" ] && echo install || echo create)
"$conda" "$verb" --yes --quiet --override-channels --channel conda-forge --prefix "$runtime" "${libraries[@]}"
"$runtime/bin/python" -m venv --clear "$runtime/dbt"
"$runtime/dbt/bin/pip" install --quiet --disable-pip-version-check --requirement <("$env/dbt/bin/pip" freeze)
"$env/bin/cmake" --install "$build" --prefix "$prefix" >/dev/null
# shellcheck disable=SC2016
"$env/bin/patchelf" --force-rpath --set-rpath '$ORIGIN/../libexec/gateline/lib' "$prefix/bin/gateline"
echo "Installed $("$prefix/bin/gateline" --version) as $prefix/bin/gateline"
