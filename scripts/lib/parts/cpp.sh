# shellcheck shell=bash
# scripts/test cpp
# shellcheck disable=SC2154  # setup.sh and tasks.sh set the variables

run_ctest() {
  use_lavapipe
  ctest --test-dir "$build" --output-on-failure --no-tests=error --timeout 1800 \
    --parallel "$cores" "$@"
}

part_cpp() {
  with_lavapipe
  with_build all
  task ctest 'build lavapipe' run_ctest "$@"
}
