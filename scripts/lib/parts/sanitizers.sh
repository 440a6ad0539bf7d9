# shellcheck shell=bash
# scripts/test sanitizers, and scripts/test threads
# shellcheck disable=SC2154  # setup.sh and tasks.sh set the variables

memory_tests=(core autograd io text fuzz)
thread_tests=(c_api generate kernels text)
thread_build=$root/build-threads

# configure_sanitized SANITIZERS CMAKE-OPTION...
configure_sanitized() {
  # It instruments in half of GCC's time.
  if has clang++-22; then export CC=clang-22 CXX=clang++-22; fi
  configure -DCMAKE_BUILD_TYPE=None -DWEFT_TESTS=ON -DWEFT_SCI=OFF -DWEFT_CURL=OFF \
    -DWEFT_INSTALL=OFF "-DWEFT_SANITIZE=$1" "${@:2}"
}

build_for_memory() {
  # Unoptimised and for one instruction set, since compiling costs far more than running.
  configure_sanitized address,undefined -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC -DWEFT_GPU=OFF \
    -DWEFT_COMMANDS=OFF
  build_target "${memory_tests[@]/#/test_}"
}

run_memory_tests() {
  local build=$root/build-sanitized
  with_lock "$build/build.lock" build_for_memory
  export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
  run_ctest -R "^($(join_by '|' "${memory_tests[@]}"))\$"
}

part_sanitizers() {
  package_tables+=("$sanitizer_packages")
  with_lavapipe
  task sanitizers lavapipe run_memory_tests
}

build_for_threads() {
  local cargo=$build/cargo build=$thread_build
  configure_sanitized thread -DCMAKE_CXX_FLAGS=-O1 "-DWEFT_CARGO_DIR=$cargo"
  build_target weft_cli "${thread_tests[@]/#/test_}"
}

# without_races COMMAND...: reports go to files, since tests kill the programs that they start.
without_races() {
  local build=$thread_build reports
  reports=$(mktemp -d "$logs/races.XXX")
  export TSAN_OPTIONS="suppressions=$root/tests/races.supp log_path=$reports/report"
  # MPICH's transport would patch mmap, under the sanitizer's feet.
  export UCX_MEM_EVENTS=no
  "$@"
  rmdir "$reports" 2>/dev/null || { cat "$reports"/* && die "ThreadSanitizer has reports"; }
}

run_threaded_cpp() {
  local name
  use_lavapipe
  export GALLIVM_PERF=nopt
  for name in "${thread_tests[@]}"; do
    "$build/tests/test_$name" --gtest_brief=1 --gtest_filter='*Thread*:*Job*:*Pool*:CApi.*'
  done
}

part_threads() {
  package_tables+=("$sanitizer_packages" "$mpi_packages")
  with_oracle
  with_lavapipe
  task thread-build '' with_lock "$thread_build/build.lock" build_for_threads
  task thread-cpp 'thread-build lavapipe' without_races run_threaded_cpp
  task thread-commands 'thread-build oracle lavapipe' without_races run_pytest \
    tests/python/test_{serve,serve_http,serve_faults,distributed}.py \
    -k 'clients or client_ or crowd or shutdown or buckets or interrupted'
}
