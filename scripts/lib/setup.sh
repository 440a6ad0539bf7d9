# shellcheck shell=bash
# What scripts/run and scripts/test share. All of it suits Bash 3.2, which macOS ships.

root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build
cache=${XDG_CACHE_HOME:-$HOME/.cache}/weft

say() { echo "weft: $*" >&2; }
die() {
  say "$*"
  exit 1
}
has() { command -v "$1" >/dev/null; }

# join_by SEPARATOR WORD...
join_by() {
  local separator=$1 joined=$2 word
  shift 2
  for word; do joined+=$separator$word; done
  echo "$joined"
}

# version_at_least MINIMUM COMMAND...: judges the first dotted number that COMMAND prints.
version_at_least() {
  local minimum=$1 output
  shift
  output=$("$@" 2>/dev/null) && [[ $output =~ [0-9]+(\.[0-9]+)+ ]] &&
    printf '%s\n' "$minimum" "${BASH_REMATCH[0]}" | sort -C -V
}

# with_lock FILE COMMAND...: waits for others that hold FILE. A process that dies frees its lock.
with_lock() {
  local file=$1
  shift
  mkdir -p "${file%/*}" || die "cannot create ${file%/*}"
  {
    if has flock; then
      flock -n 9 || { say "waiting for another run to finish its set-up or build" && flock 9; }
    else
      perl -e 'open(my $lock, ">&=", 9); flock($lock, 2) or die "cannot lock: $!"'
    fi
    "$@"
  } 9>"$file"
}

# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/conda.sh
. "$root/scripts/lib/conda.sh"
# shellcheck source=scripts/lib/rust.sh
. "$root/scripts/lib/rust.sh"

# need_build_tools [TABLE...]: what the build needs, and the packages of any further tables.
need_build_tools() {
  need_packages "$build_packages" "$@"
  need_rust
}

# configure [-DNAME=VALUE...]: runs CMake unless the build folder already has these settings.
# shellcheck disable=SC2120  # scripts/test passes settings
configure() {
  local setting current=yes
  [[ -f $build/build.ninja || -f $build/Makefile ]] || current=no
  for setting; do
    setting=${setting#-D}
    grep -qsx "${setting%%=*}:[A-Z]*=${setting#*=}" "$build/CMakeCache.txt" || current=no
  done
  [[ $current == no ]] || return 0
  say "configuring $build"
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" --log-level=WARNING "$@" ||
    die "CMake could not configure the build"
}

build_target() {
  configure
  # With this, every checkout on the machine shares one compiler cache.
  export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}
  # A build with nothing to do prints nothing.
  cmake --build "$build" --target "$@" |
    { grep --line-buffered -v -e 'Re-checking globbed' -e '^ninja: no work to do' || true; } ||
    die "the build failed"
}
