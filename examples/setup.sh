# Shared by examples/run and the scripts in tests: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Usage: require 'DEBIAN_PACKAGE:TEST' ...   Installs each package whose test command fails.
require() {
  local missing=() need
  for need in "$@"; do
    eval "${need#*:}" >/dev/null 2>&1 || missing+=("${need%%:*}")
  done
  ((${#missing[@]})) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null ||
    ! { "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; } >&2; then
    echo "Install these and run this again (the names are Debian's): ${missing[*]}" >&2
    exit 1
  fi
}

# Usage: has_header HEADER [CONDITION]
has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n%b' "$1" "${2:+#include <$1>\n#if !($2)\n#error\n#endif\n}" |
    ${CXX:-c++} -E -x c++ -
}

require_build_tools() {
  require 'g++:command -v ${CXX:-c++}' 'cmake:command -v cmake' 'ninja-build:command -v ninja'
  # Debian 12's default Boost is too old; later releases no longer carry 1.81.
  local boost=libboost-dev
  ! grep -qsE '^VERSION_ID="(12|22\.04)"' /etc/os-release || boost=libboost1.81-dev
  require "$boost:has_header boost/version.hpp 'BOOST_VERSION >= 108100'" \
    'libeigen3-dev:has_header eigen3/Eigen/Core || has_header Eigen/Core' \
    'libprotozero-dev:has_header protozero/pbf_reader.hpp' \
    'libcli11-dev:has_header CLI/CLI.hpp'
}

require_sanitizers() {
  require 'clang-19:command -v clang++-19' \
    'libclang-rt-19-dev:compgen -G "$(clang++-19 -print-resource-dir)/lib/*/libclang_rt.asan*"'
}

# ONNX's own C++ library, which only one example and its tests use.
require_onnx() {
  require 'libonnx-dev:has_header onnx/common/ir.h' 'libprotobuf-dev:has_header google/protobuf/message.h'
}

# Usage: build TARGET [CMAKE_OPTION...]   Prints only to standard error, and nothing if the target is up to date.
build() {
  local target=$1 static=OFF
  shift
  [[ $(uname) != Linux || $(${CXX:-c++} -print-file-name=libstdc++.a) != /* || $(${CXX:-c++} -print-file-name=libc.a) != /* ]] || static=ON
  if (($#)) || [[ ! -f $root/build/build.ninja ]]; then
    cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
      -DPLEAT_NATIVE=ON -DPLEAT_STATIC=$static "$@" >&2
  fi
  ninja -C "$root/build" -j "$(getconf _NPROCESSORS_ONLN)" "$target" |
    { grep --line-buffered -vE '^ninja: (Entering|no work)' >&2 || true; }
}

# Makes build/venv hold the Python packages of the tests, and puts it on the PATH.
require_python() {
  require 'python3-venv:python3 -c "import ensurepip"'
  local venv=$root/build/venv
  if ! cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$root/tests/requirements.txt"
    cp "$root/tests/requirements.txt" "$venv"
  fi
  PATH=$venv/bin:$PATH
}
