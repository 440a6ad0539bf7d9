# shellcheck shell=bash
# The steps of scripts/package.
# shellcheck disable=SC2154  # setup.sh sets the variables

# shellcheck disable=SC2034  # the scripts that source this file read the tables
packaging_packages='
program:dpkg-shlibdeps 1.19 dpkg-dev             -                   -                 -
program:file        5.0    file                  -                   -                 -
'
# shellcheck disable=SC2034
python_packages='
python              3.10   python3-dev           python3-devel       python            python
python              3.10   python3-venv          -                   -                 -
'

build_setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
build_has() { ! grep -qsx "WEFT_$1:BOOL=OFF" "$build/CMakeCache.txt"; }

need_patchelf() {
  [[ $OSTYPE == linux* ]] || return 0
  # auditwheel refuses Debian 12's.
  version_at_least 0.14.5 patchelf --version || need_conda_env patchelf patchelf=0.17
  PATH=$cache/patchelf/bin:$PATH
}

# need_wheel_tools PYTHON: sets wheel_python, to an environment over PYTHON's own packages.
need_wheel_tools() {
  local identity tools=('scikit-build-core>=0.11' 'nanobind>=2.12,<3' 'numpy>=1.24')
  if [[ -n ${WEFT_NO_SETUP:-} ]]; then wheel_python=$1 && return; fi
  if [[ $OSTYPE == linux* ]]; then tools+=('auditwheel>=6.4'); fi
  identity=$("$1" -c 'import sys; print(sys.base_prefix, sys.version)' | cksum)
  local folder=$cache/wheel-${identity%% *}
  wheel_python=$folder/bin/python
  "$wheel_python" -m pip --version >/dev/null 2>&1 ||
    "$1" -m venv --clear --system-site-packages "$folder" || die "$1 cannot make an environment"
  "$wheel_python" -m pip install --quiet --disable-pip-version-check "${tools[@]}" ||
    die "could not install ${tools[*]} with pip"
}

# run_cpack GENERATOR FOLDER
run_cpack() {
  say "packing with CPack's $1"
  cpack --config "$build/CPackConfig.cmake" -G "$1" -B "$2" >/dev/null || die "CPack failed"
}

# make_wheel FOLDER: builds beside the main build and with its settings, so that the compiler cache
# and cargo's folder spare most of the work.
make_wheel() {
  local name type settings=("build-dir=$build-wheel" 'install.components=python;python_notices')
  type=$(build_setting CMAKE_BUILD_TYPE)
  settings+=("cmake.build-type=$type")
  for name in CMAKE_CXX_{COMPILER,FLAGS} "CMAKE_CXX_FLAGS_$(tr '[:lower:]' '[:upper:]' <<<"$type")" \
    WEFT_{CARGO,CARGO_DIR,CURL,GPU,SERVER,UNITY,WARNINGS_AS_ERRORS}; do
    settings+=("cmake.define.$name=$(build_setting "$name")")
  done
  say "building the wheel"
  "$wheel_python" -m pip wheel --quiet --disable-pip-version-check --no-build-isolation --no-deps \
    "${settings[@]/#/--config-settings=}" --wheel-dir "$1/plain" "$root" ||
    die "the wheel's build failed"
  if [[ $OSTYPE == linux* ]]; then
    "$wheel_python" -m auditwheel repair --wheel-dir "$1" "$1"/plain/*.whl >"$1/repair.log" 2>&1 ||
      die "auditwheel failed: $(tail -n 20 "$1/repair.log")"
  else
    mv "$1"/plain/*.whl "$1/"
  fi
}
