# shellcheck shell=bash
# scripts/test packages
# shellcheck disable=SC2154  # setup.sh, packaging.sh and common.sh set the variables

# shellcheck source=scripts/lib/packaging.sh
. "$root/scripts/lib/packaging.sh"

consumer_packages='
program:git         2.0    git                   git                 git               git
program:make        4.0    make                  make                make              -
program:fish        3.0    fish                  fish                fish              fish
program:zsh         5.0    zsh                   zsh                 zsh               -
'
tested_packages=$build/tested-packages

need_packaging_tools() {
  need_patchelf
  need_wheel_tools "$oracle/python"
}

make_tested_packages() {
  rm -rf "$tested_packages"
  "$root/scripts/package" --out "$tested_packages" --python "$oracle/python"
}

run_package_tests() {
  use_lavapipe
  cd "$root" || return
  WEFT_PACKAGES=$tested_packages "$oracle/python" -m pytest -q tests/packages "$@"
}

part_packages() {
  package_tables+=("$packaging_packages" "$consumer_packages")
  with_oracle
  with_lavapipe
  with_build weft_installable weft_python
  download packaging-tools need_packaging_tools
  task package 'build packaging-tools' make_tested_packages
  task package-tests 'package lavapipe' run_package_tests "$@"
}
