# shellcheck shell=bash
# scripts/test web
# shellcheck disable=SC2154  # setup.sh and common.sh set the variables

# shellcheck source=scripts/lib/web.sh
. "$root/scripts/lib/web.sh"

browser_packages='
program:chromium    120.0  chromium              chromium            chromium          -
?font:DejaVu        -      fonts-dejavu-core     dejavu-sans-fonts   ttf-dejavu        -
'

build_web_packages() {
  web_run build --workspace package
  web_run build --workspace site
}

# run_web_tests NPM-ARGS...
run_web_tests() {
  use_lavapipe
  WEFT_BIN=$build/weft WEFT_CHROMIUM=${WEFT_CHROMIUM:-$(command -v chromium || true)} web_run test "$@"
}

run_web_tidy() {
  use_emscripten
  "$EMSDK_PYTHON" -B "$root/scripts/lint/tidy.py" --build "$web_build" --cache "$cache/tidy" \
    --program "$(llvm_tool clang-tidy)" --web-sysroot "$emscripten/cache/sysroot"
}

# Declares `emscripten`, which brings Node where that is missing, and `npm-install`.
with_node_modules() {
  download emscripten need_emscripten
  task npm-install emscripten with_lock "$web_build/npm.lock" need_node_modules
}

part_web() {
  package_tables+=("$browser_packages" "$lint_packages")
  with_lavapipe
  with_build weft_cli
  with_node_modules
  task wasm emscripten with_lock "$web_build/build.lock" build_wasm -DWEFT_WARNINGS_AS_ERRORS=ON
  task web-build 'wasm npm-install' with_lock "$web_build/build.lock" build_web_packages
  task eslint npm-install web_run eslint
  task prettier npm-install web_run prettier
  task tsc web-build web_run typecheck --workspaces
  task wasm-tests 'web-build build' run_web_tests
  task npm-tests 'web-build build lavapipe' run_web_tests --workspace package
  task site-tests 'web-build build lavapipe' run_web_tests --workspace site
  idle_task web-tidy wasm run_web_tidy
}
