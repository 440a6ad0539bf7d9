# shellcheck shell=bash
# The web build's tools and steps, which scripts/site and scripts/test share.
# shellcheck disable=SC2154  # setup.sh sets the variables

web=$root/web
web_build=$build/web
emscripten_version=4.0.9
emscripten=$cache/emscripten/lib/emscripten-$emscripten_version

# The wasm needs no native compiler and no Rust: only the build tools, and three libraries' headers.
# shellcheck disable=SC2034  # the scripts that source this file read it
web_packages=$(grep -E '^(program:(cmake|ninja|pkg-config)|\?program:ccache|library:(fmt|nlohmann_json|libhwy)) ' \
  <<<"$build_packages$test_packages")

need_emscripten() {
  need_conda_env emscripten "emscripten=$emscripten_version"
  # The Binaryen that comes with it cannot link.
  need_conda_env binaryen binaryen=121
}

use_emscripten() {
  export EM_BINARYEN_ROOT=$cache/binaryen EMSDK_PYTHON=$cache/emscripten/bin/python3
}

# Emscripten brings a Node of its own, which serves where the system's is missing or too old.
use_node() {
  { has npm && version_at_least 20.19 node --version; } || PATH=$cache/emscripten/bin:$PATH
}

need_node_modules() {
  use_node
  # npm writes its own record of what it installed last.
  [[ $web/node_modules/.package-lock.json -nt $web/package-lock.json || -n ${WEFT_NO_SETUP:-} ]] ||
    (cd "$web" && npm ci --loglevel=error) || die "npm could not install web/'s dependencies"
}

# build_wasm [-DNAME=VALUE...]
# shellcheck disable=SC2120  # scripts/test passes settings
# shellcheck disable=SC2120  # scripts/test passes settings
build_wasm() {
  local build=$web_build
  use_emscripten
  CMAKE_TOOLCHAIN_FILE=$emscripten/cmake/Modules/Platform/Emscripten.cmake configure "$@"
  build_target weft_web
}

# web_run ARGS...: `npm run` in web/.
web_run() {
  use_node
  (cd "$web" && npm run --silent "$@")
}
