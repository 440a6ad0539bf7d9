# shellcheck shell=bash
# The tasks that several parts of scripts/test need.
# shellcheck disable=SC2154  # setup.sh sets the variables

oracle=$cache/oracle/bin

# A part adds to these. The tables of system packages are installed at once, before the build.
# shellcheck disable=SC2034  # scripts/test reads it
package_tables=("$test_packages")
build_options=(-DWEFT_TESTS=ON -DWEFT_EXAMPLES=ON -DWEFT_WARNINGS_AS_ERRORS=ON)
build_targets=()

# Declares `oracle`: Python, with the libraries that tests compare with.
with_oracle() {
  download oracle need_conda_env oracle python=3.12 pytorch-cpu transformers=5 pytest numpy \
    ruff=0.16 mypy matplotlib-base gguf peft openai sentencepiece nanobind=2.12 scipy mpmath
}

tests_use_lavapipe() { [[ ${WEFT_TEST_GPU:-} != real && $OSTYPE == linux* ]]; }

need_lavapipe() {
  if tests_use_lavapipe; then need_conda_env lavapipe mesa-lavapipe=26.2; fi
}

# Declares `lavapipe`. A task that needs it calls use_lavapipe.
with_lavapipe() { download lavapipe need_lavapipe; }

use_lavapipe() {
  tests_use_lavapipe || return 0
  local manifests=("$cache"/lavapipe/share/vulkan/icd.d/lvp_icd*.json)
  # Older Vulkan loaders know only the second name.
  export VK_DRIVER_FILES=${manifests[0]} VK_ICD_FILENAMES=${manifests[0]}
}

build_all_targets() {
  configure "${build_options[@]}"
  build_target "${build_targets[@]}"
}

# with_build TARGET...: declares `build`, the native build.
with_build() {
  local needs=''
  build_targets+=("$@")
  if is_task oracle; then
    needs=oracle
    build_options+=(-DWEFT_PYTHON=ON "-DPython_EXECUTABLE=$oracle/python")
  fi
  urgent_task build "$needs" with_lock "$build/build.lock" build_all_targets
}

# over_files PATTERNS COMMAND...: appends the matching files that git does not ignore.
over_files() {
  local patterns file files=()
  read -r -a patterns <<<"$1"
  shift
  cd "$root" || return
  while IFS= read -r -d '' file; do
    [[ ! -f $file ]] || files+=("$file")
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  [[ ${#files[@]} -gt 0 ]] || die "git lists no files for $1; the linters need a git checkout"
  "$@" "${files[@]}"
}
