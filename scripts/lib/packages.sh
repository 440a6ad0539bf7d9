# shellcheck shell=bash
# System packages. A row is: what to look for, its minimum version, and its package under apt, dnf,
# pacman and brew ("-" where the system needs none). Weft works without a row that starts with "?".
# Only the apt column is tested. The libraries' versions follow cmake/dependencies.cmake.
# shellcheck disable=SC2034  # the tables are read by the scripts that source this file

build_packages='
compiler            -      g++                   gcc-c++             gcc               llvm
program:cmake       3.22   cmake                 cmake               cmake             cmake
program:ninja       1.10   ninja-build           ninja-build         ninja             ninja
program:pkg-config  0.29   pkg-config            pkgconf-pkg-config  pkgconf           pkgconf
library:fmt         9      libfmt-dev            fmt-devel           fmt               fmt
library:nlohmann_json 3.10 nlohmann-json3-dev    json-devel          nlohmann-json     nlohmann-json
library:CLI11       2.1    libcli11-dev          cli11-devel         cli11             cli11
library:libcurl     7.68   libcurl4-openssl-dev  libcurl-devel       curl              -
library:libcrypto   1.1    libssl-dev            openssl-devel       openssl           openssl
library:zlib        1.2    zlib1g-dev            zlib-devel          zlib              -
library:libhwy      1.0.3  libhwy-dev            highway-devel       highway           highway
library:libpcre2-8  10.34  libpcre2-dev          pcre2-devel         pcre2             pcre2
library:libutf8proc 2.5    libutf8proc-dev       utf8proc-devel      libutf8proc       utf8proc
library:cpp-httplib 0.11   libcpp-httplib-dev    cpp-httplib-devel   -                 cpp-httplib
library:lapacke     3.9    liblapacke-dev        lapack-devel        lapacke           lapack
?library:openblas   0.3    libopenblas-dev       openblas-devel      openblas          -
library:eigen3      3.4    libeigen3-dev         eigen3-devel        eigen             eigen
header:boost/math/special_functions.hpp - libboost-dev boost-devel   boost             boost
?library:libedit    3.0    libedit-dev           libedit-devel       libedit           -
?vulkan-loader      -      libvulkan1            vulkan-loader       vulkan-icd-loader -
'
test_packages='
library:gtest       1.11   libgtest-dev          gtest-devel         gtest             googletest
?program:ccache     4.0    ccache                ccache              ccache            ccache
?program:mold       1.0    mold                  mold                mold              -
'
mpi_packages='
file:/usr/bin/mpirun.openmpi - openmpi-bin       -                   -                 -
file:/usr/bin/mpirun.mpich -   mpich             -                   -                 -
'
sanitizer_packages='
program:clang++-22         22.1 clang-22           - - -
program:llvm-symbolizer-22 22.1 llvm-22            - - -
file:/usr/lib/llvm-22/lib/clang/22/include/fuzzer/FuzzedDataProvider.h - libclang-rt-22-dev - - -
'
lint_packages='
program:git         2.0    git                   git                 git               git
program:shellcheck  0.9    shellcheck            ShellCheck          shellcheck        shellcheck
llvm:clang-format   19     clang-format-19       clang19-tools-extra clang19           llvm@19
llvm:clang-tidy     22     clang-tidy-22         clang-tools-extra   clang             llvm@22
'
download_packages='
program:curl        7.0    curl                  curl                curl              curl
certificates        -      ca-certificates       -                   -                 -
'

# llvm_tool NAME: its path. Other versions format and warn differently, so only the table's will do.
llvm_tool() {
  local candidate version
  version=$(awk -v row="llvm:$1" '$1 == row { print $2 }' <<<"$lint_packages")
  for candidate in "$1-$version" "$1" /usr/{lib,lib64}/"llvm$version/bin/$1" \
    {/opt/homebrew,/usr/local}/opt/"llvm@$version/bin/$1"; do
    if [[ $("$candidate" --version 2>/dev/null) == *"version $version."* ]]; then
      command -v "$candidate"
      return
    fi
  done
  return 1
}

has_compiler() {
  printf '%s\n' '#if defined(__clang__) ? __clang_major__ < 16 : __GNUC__ < 12' '#error' '#endif' |
    "${CXX:-c++}" -x c++ -E - >/dev/null 2>&1
}

# For libraries that come with no file for pkg-config.
has_header() { [[ -f /usr/include/$1 || -f /usr/local/include/$1 || -f /opt/homebrew/include/$1 ]]; }

# has_python MINIMUM: with its headers, and able to make a virtual environment.
has_python() {
  version_at_least "$1" python3 --version &&
    python3 -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
      2>/dev/null
}

# is_present WHAT MINIMUM
is_present() {
  local name=${1#*:}
  case $1 in
    compiler) has_compiler ;;
    program:*) version_at_least "$2" "$name" --version ;;
    library:cpp-httplib) pkg-config --atleast-version="$2" "$name" 2>/dev/null || has_header httplib.h ;;
    font:*) compgen -G "/usr/share/fonts/*/*/$name*" >/dev/null || compgen -G "/usr/share/fonts/*/$name*" >/dev/null ;;
    file:*) [[ -f $name ]] ;;
    header:*) has_header "$name" ;;
    library:*) pkg-config --atleast-version="$2" "$name" 2>/dev/null ;;
    llvm:*) llvm_tool "$name" >/dev/null ;;
    python) has_python "$2" ;;
    vulkan-loader) [[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) == *libvulkan.so.1* ]] ;;
    certificates) [[ -s /etc/ssl/certs/ca-certificates.crt ]] ;;
  esac
}

package_manager() {
  local manager
  for manager in apt-get dnf pacman brew; do
    if has "$manager"; then echo "$manager" && return; fi
  done
}

# missing_rows MANAGER TABLE...: prints "what minimum package" for each.
missing_rows() {
  local manager=$1 what minimum apt dnf pacman brew package
  shift
  while read -r what minimum apt dnf pacman brew; do
    case $manager in
      dnf) package=$dnf ;;
      pacman) package=$pacman ;;
      brew) package=$brew ;;
      *) package=$apt ;;
    esac
    [[ -z $what || $package == - ]] || is_present "${what#\?}" "$minimum" ||
      echo "$what $minimum $package"
  done <<<"$(printf '%s\n' "$@")"
}

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    say "cannot install packages without root or sudo"
    return 1
  fi
}

# install_packages MANAGER PACKAGE...
install_packages() {
  local manager=$1
  shift
  say "installing $* with $manager"
  case $manager in
    apt-get)
      # One unreachable source fails the update, though the others may have all that is needed.
      as_root apt-get update -qq || true
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@"
      ;;
    dnf) as_root dnf install -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    brew) brew install "$@" ;;
  esac
}

# need_packages TABLE...
need_packages() {
  [[ -z ${WEFT_NO_SETUP:-} ]] || return 0
  local manager missing packages=() lacking=() what minimum package
  manager=$(package_manager)
  missing=$(missing_rows "$manager" "$@")
  if [[ -n $missing && -n $manager ]]; then
    while read -r _ _ package; do packages+=("$package"); done <<<"$missing"
    install_packages "$manager" "${packages[@]}" || true # judged by what is there afterwards
    hash -r
    missing=$(missing_rows "$manager" "$@")
  fi
  [[ -n $missing ]] || return 0

  while read -r what minimum package; do
    case $what in
      \?*) say "going on without $package" ;;
      compiler) lacking+=("GCC 12 or Clang 16 ($package)") ;;
      *) lacking+=("${what#*:} $minimum ($package)") ;;
    esac
  done <<<"$missing"
  [[ ${#lacking[@]} -eq 0 ]] ||
    die "missing or too old: $(join_by ', ' "${lacking[@]}"). Install these and run again," \
      "or set WEFT_NO_SETUP=1 if you have them elsewhere."
}
