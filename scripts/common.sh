# shellcheck shell=bash
# Installing and building, shared by the scripts in this folder. Source it from the repository's root.
#
#   FUSE_BUILD_DIR              where to build (default: build)
#   CMAKE_BUILD_PARALLEL_LEVEL  how many jobs to run at once (default: one per core)
#   CMAKE_PREFIX_PATH           further prefixes that hold Boost, CLI11, GoogleTest or Google Benchmark

build_dir=${FUSE_BUILD_DIR:-build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
python_venv=$build_dir/venv
nanobind='nanobind>=3.1,<4'
PATH=$PATH:/usr/local/cuda/bin

say() { echo "fuse: $*" >&2; }

die() {
  say "$@"
  exit 1
}

has_command() { command -v "$1" >/dev/null; }

has_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }

# Asks the compiler rather than dpkg, so that a copy installed any other way counts.
has_header() {
  local prefix prefixes flags=()
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}:${BOOST_ROOT:-}"
  for prefix in "${prefixes[@]}"; do
    [[ -z $prefix ]] || flags+=("-I$prefix" "-I$prefix/include")
  done
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-g++}" "${flags[@]}" -E -x c++ - &>/dev/null
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  # Short timeouts keep a machine without a network from waiting for minutes.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=1 \
    -o Acquire::http::Timeout=10 -o DPkg::Lock::Timeout=60 "$@" >/dev/null
}

# Installs Debian packages, and returns whether that worked.
try_install() {
  has_command apt-get || return 1
  say "installing $*"
  if [[ -z ${package_lists_updated:-} ]]; then
    package_lists_updated=yes
    apt_get update || say "could not update the package lists; trying the old ones"
  fi
  apt_get install -y --no-install-recommends "$@"
}

# require CHECK NAME:PACKAGE...: installs each package for whose NAME the function CHECK fails.
require() {
  local check=$1 entry missing=()
  shift
  for entry in "$@"; do
    "$check" "${entry%:*}" || missing+=("${entry#*:}")
  done
  ((${#missing[@]} == 0)) || try_install "${missing[@]}" ||
    die "could not install ${missing[*]}; install what is missing and run this again"
}

install_library_needs() {
  require has_command "${CXX:-g++}:g++"
  require has_header boost/hana.hpp:libboost-dev
}

install_build_tools() {
  install_library_needs
  require has_command cmake:cmake
  require has_header CLI/CLI.hpp:libcli11-dev
  has_command ninja || try_install ninja-build || require has_command make:make
  has_command ccache || try_install ccache || say "going on without ccache, so rebuilds will be slower"
}

install_test_libraries() {
  require has_header gtest/gtest.h:libgtest-dev
  has_header dlpack/dlpack.h || try_install libdlpack-dev || say "going on without DLPack, so its tests are skipped"
}

install_optional_libraries() {
  has_header netcdf.h || try_install libnetcdf-dev || say "going on without netCDF-C, so its tests are skipped"
  has_header udunits2.h || try_install libudunits2-dev || say "going on without UDUNITS-2, so NetCDF tests are skipped"
  { has_command mpicxx && has_command mpirun; } || try_install libopenmpi-dev openmpi-bin ||
    say "going on without MPI, so its tests are skipped"
}

install_benchmark_libraries() {
  require has_header benchmark/benchmark.h:libbenchmark-dev
  has_header eigen3/Eigen/Core || try_install libeigen3-dev || say "going on without Eigen, so its benchmarks are skipped"
}

# make_venv FOLDER: creates a virtual environment unless it exists, and returns whether that worked.
make_venv() {
  [[ ! -x $1/bin/pip ]] || return 0
  { python3 -c 'import ensurepip' &>/dev/null || try_install python3-venv; } && python3 -m venv "$1" >&2
}

# install_for_python PACKAGE...: installs packages from PyPI for $python_venv, and the headers of its Python.
install_for_python() {
  make_venv "$python_venv" || return 1
  [[ -f $(python_headers)/Python.h ]] || try_install python3-dev || return 1
  "$python_venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@" >&2
}

install_python_test_needs() { install_for_python "$nanobind" 'scikit-build-core>=1.2,<2' numpy scipy pytest; }

python_headers() { "$python_venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))'; }

# configure NEEDED [CMAKE OPTION...]: NEEDED names the optional CMake packages that must be found this time.
configure() {
  local needed=" $1 " package options=()
  shift
  for package in GTest benchmark; do
    if [[ $needed == *" $package "* ]]; then
      options+=("-DCMAKE_REQUIRE_FIND_PACKAGE_$package=ON")
    else
      options+=("-UCMAKE_REQUIRE_FIND_PACKAGE_$package")
    fi
  done
  # A folder that is already configured keeps its generator.
  if [[ ! -f $build_dir/CMakeCache.txt ]] && has_command ninja; then options+=(-G Ninja); fi
  cmake -S . -B "$build_dir" "${options[@]}" "$@" >&2
}

build() { cmake --build "$build_dir" --parallel "$jobs" "$@" >&2; }

# Tests run side by side, so their idle OpenMP threads must sleep rather than spin. Their kernels stay out of the
# user's own cache.
run_ctest() {
  OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive} FUSE_CACHE_DIR=${FUSE_CACHE_DIR:-$(realpath "$build_dir")/kernel-cache} \
    ctest --test-dir "$build_dir" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
}
