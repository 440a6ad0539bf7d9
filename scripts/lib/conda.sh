# shellcheck shell=bash
# Environments from conda-forge, kept in Weft's cache folder. They need no root.
# shellcheck disable=SC2154  # setup.sh and packages.sh set the variables

download_micromamba() {
  local platform target=$1
  case $(uname -sm) in
    'Linux x86_64') platform=linux-64 ;;
    'Linux aarch64') platform=linux-aarch64 ;;
    'Darwin x86_64') platform=osx-64 ;;
    'Darwin arm64') platform=osx-arm64 ;;
    *) die "install micromamba, mamba or conda, and run again" ;;
  esac
  need_packages "$download_packages"
  say "downloading micromamba to $target"
  curl -fsSL --retry 3 --create-dirs -o "$target.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" ||
    die "could not download micromamba; install it, mamba or conda, and run again"
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

has_conda() { has micromamba || has mamba || has conda; }

run_conda() {
  local program own=$cache/bin/micromamba
  for program in micromamba mamba conda; do
    if has "$program"; then
      "$program" "$@"
      return
    fi
  done
  [[ -x $own ]] || download_micromamba "$own"
  MAMBA_ROOT_PREFIX=$cache/mamba "$own" "$@"
}

# conda_env_has PREFIX SPEC...: a SPEC is NAME, NAME=VERSION, NAME=VERSION=BUILD or NAME>=VERSION.
conda_env_has() {
  local prefix=$1 spec records
  shift
  for spec; do
    [[ $spec != *=*=* ]] || spec=${spec%=*}
    case $spec in
      *'>='*)
        records=("$prefix/conda-meta/${spec%>=*}"-[0-9]*.json)
        version_at_least "${spec#*=}" echo "${records[0]##*/}" || return 1
        ;;
      *=*) records=("$prefix/conda-meta/${spec/=/-}"[.-]*.json) ;;
      *) records=("$prefix/conda-meta/$spec"-[0-9]*.json) ;;
    esac
    [[ -f ${records[0]} ]] || return 1
  done
}

# need_conda_env NAME SPEC...
need_conda_env() {
  [[ -z ${WEFT_NO_SETUP:-} ]] || return 0
  local prefix=$cache/$1 action=install
  shift
  # An environment cannot be moved into place, so a marker tells of one that was cut short.
  [[ ! -e $prefix.unfinished ]] || rm -rf "$prefix"
  if conda_env_has "$prefix" "$@"; then return; fi
  if [[ ! -d $prefix/conda-meta ]]; then
    action=create
    touch "$prefix.unfinished"
  fi
  say "installing $* from conda-forge into $prefix"
  run_conda "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" || die "could not install $* from conda-forge"
  rm -f "$prefix.unfinished"
}
