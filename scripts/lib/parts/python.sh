# shellcheck shell=bash
# scripts/test python, and scripts/test table
# shellcheck disable=SC2154  # setup.sh and common.sh set the variables

run_pytest() {
  use_lavapipe
  # pytest takes paths from the working directory, and finds its settings from them.
  [[ $PWD/ == "$root"/* && $# -gt 0 ]] || cd "$root" || return
  WEFT_BIN=$build/weft WEFT_LLAMA_CPP=$cache/llama/bin "$oracle/python" -m pytest -q "$@"
}

part_python() {
  package_tables+=("$mpi_packages")
  with_oracle
  with_lavapipe
  with_build weft_cli weft_python example_write_only test_ops test_nn test_optim c_client weft_probe
  download llama need_conda_env llama 'llama.cpp=9222=cpu*'
  urgent_task pytest 'build lavapipe llama' run_pytest "$@"
}

write_table() {
  use_lavapipe
  PYTHONPATH=$build/python:$root/tests/python "$oracle/python" -m op_suite.table
}

part_table() {
  with_oracle
  with_lavapipe
  with_build weft_python
  task table 'build lavapipe' write_table
}
