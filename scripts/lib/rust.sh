# shellcheck shell=bash
# Rust, for the GPU driver's bridge. Most systems package one that is too old for wgpu, so a missing
# one comes from conda-forge, which leaves the user's own toolchains alone.
# shellcheck disable=SC2154  # setup.sh sets the variables

minimum_rust() {
  sed -n 's/^rust-version *= *"\(.*\)"/\1/p' "$root/src/driver/native/bridge/Cargo.toml"
}

use_cached_rust() {
  need_conda_env rust "rust>=$(minimum_rust)"
  PATH=$cache/rust/bin:$PATH
}

need_rust() {
  if grep -qsx 'WEFT_GPU:BOOL=OFF' "$build/CMakeCache.txt"; then return; fi
  # Cargo would search this folder first for its subcommands, were it not on PATH.
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  { has cargo && version_at_least "$(minimum_rust)" rustc --version; } || use_cached_rust
}

has_rust_linters() { cargo fmt --version >/dev/null 2>&1 && cargo clippy --version >/dev/null 2>&1; }

need_rust_linters() {
  if has_rust_linters; then return; fi
  if [[ -z ${WEFT_NO_SETUP:-} ]] && has rustup; then rustup component add clippy rustfmt || true; fi
  has_rust_linters || use_cached_rust
}
