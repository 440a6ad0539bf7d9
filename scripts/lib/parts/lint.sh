# shellcheck shell=bash
# scripts/test lint
# shellcheck disable=SC2154  # setup.sh and common.sh set the variables

bridge_manifest=$root/src/driver/native/bridge/Cargo.toml

run_clang_format() { over_files '*.c *.cpp *.h' "$(llvm_tool clang-format)" --dry-run -Werror; }

run_clang_tidy() {
  "$oracle/python" "$root/scripts/lint/tidy.py" --build "$build" --cache "$cache/tidy" \
    --program "$(llvm_tool clang-tidy)"
}

run_mypy() {
  over_files '*.py :!tests :!python' "$oracle/mypy" --no-error-summary
  # The build's copy of python/weft has the extension's stubs beside it.
  "$oracle/mypy" --no-error-summary "$build/python/weft"
}

run_cargo_fmt() {
  need_rust_linters
  cargo fmt --manifest-path "$bridge_manifest" --check
}

run_clippy() {
  need_rust_linters
  # `cargo clippy` would compile every dependency again. This takes them from the build, and makes
  # another type of library so as to leave the build's own alone.
  RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver) cargo rustc --crate-type lib \
    --manifest-path "$bridge_manifest" --target-dir "$build/cargo" --release --locked --quiet \
    -- -D warnings
}

part_lint() {
  package_tables+=("$lint_packages")
  with_oracle
  with_build all # clang-tidy needs the generated sources too
  task layers oracle "$oracle/python" "$root/scripts/lint/layers.py"
  task clang-format '' run_clang_format
  task shellcheck '' over_files '*.sh scripts/cross-* scripts/fuzz scripts/package scripts/run scripts/site scripts/test .ci/run' shellcheck -x
  task ruff-check oracle "$oracle/ruff" check --quiet "$root"
  task ruff-format oracle "$oracle/ruff" format --check --quiet "$root"
  task mypy build run_mypy
  task cargo-fmt '' with_lock "$cache/setup.lock" run_cargo_fmt
  task clippy build with_lock "$cache/setup.lock" run_clippy
  idle_task clang-tidy build run_clang_tidy
}
