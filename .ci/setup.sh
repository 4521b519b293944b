# shellcheck shell=bash
# Installing and building, for examples/run and tests/run. All of it prints to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# With HOME unset, ~ is the account's own folder.
cache=${XDG_CACHE_HOME:-~/.cache}/tokenstop
llama_prefix=$cache/llama.cpp-9222
jinja_requirement=jinja2==3.1.6
gguf_requirements=(gguf==0.19.0 'numpy>=2,<3') # for examples/llama/convert.py
export jinja_requirement gguf_requirements
cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

die() {
  say "$*"
  exit 1
}

# Retries for ten minutes while another apt runs. Its own DPkg::Lock::Timeout does not cover the
# locks on the package lists and the downloads.
when_unlocked() {
  local log tries
  for ((tries = 0; tries < 300; ++tries)); do
    if log=$("$@" </dev/null 2>&1); then return; fi
    [[ $log == *"Could not get lock"* ]] || break
    ((tries > 0)) || say "Waiting for another apt to finish"
    sleep 2
  done
  say "$log"
  return 1
}

# Fails, and asks for no password, where Debian's packages cannot be installed.
apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive LC_ALL=C)
  have apt-get || return 1
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n "${as_root[@]}")
  fi
  say "Installing $*"
  [[ -n ${apt_is_updated:-} ]] || when_unlocked "${as_root[@]}" apt-get update -qq || true
  apt_is_updated=yes
  when_unlocked "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# need_program PROGRAM [PACKAGE...]
need_program() {
  local program=$1
  (($# == 1)) || shift
  have "$program" || apt_install "$@" || die "Please install $program (on Debian: $*)."
}

has_header() {
  local prefixes prefix flags=(-I/usr/local/include)
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in ${prefixes[@]+"${prefixes[@]}"}; do flags+=("-I$prefix/include"); done
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" "${flags[@]}" -E -x c++ - &>/dev/null
}

# want_library PACKAGE HEADER...: installs the package if none of the headers is there.
# CMake fetches a pinned release of whatever is still missing, with git.
want_library() {
  local package=$1 header
  for header in "${@:2}"; do
    if has_header "$header"; then return; fi
  done
  apt_install "$package" || need_program git git ca-certificates
}

set_up_examples() {
  need_program "${CXX:-c++}" g++
  need_program cmake
  have ninja || need_program make
  want_library libfmt-dev fmt/format.h
  want_library nlohmann-json3-dev nlohmann/json.hpp
  want_library libcli11-dev CLI/CLI.hpp
  want_library libpcre2-dev pcre2.h
}

# let_cmake_find PREFIX
let_cmake_find() { export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$1; }

# conda_install PREFIX SPEC...: from conda-forge, once. Fails if it cannot be had.
conda_install() {
  local prefix=$1 tool
  [[ ! -e $prefix/.complete ]] || return 0
  for tool in micromamba mamba conda; do
    have "$tool" || continue
    say "Installing ${*:2} from conda-forge"
    rm -rf "$prefix"
    "$tool" create -q -y -p "$prefix" --override-channels -c conda-forge "${@:2}" </dev/null >&2 &&
      touch "$prefix/.complete"
    return
  done
  say "Installing ${*:2} needs micromamba, mamba or conda."
  return 1
}

install_llama() { conda_install "$llama_prefix" 'llama.cpp=9222=cpu*'; }

# Debian 12's cannot tell a handler that its client has gone. Failing this, CMake fetches it.
set_up_httplib() {
  local prefix=$cache/cpp-httplib-0.43.2
  if conda_install "$prefix" cpp-httplib=0.43.2; then
    let_cmake_find "$prefix"
  else
    need_program git git ca-certificates
  fi
}

# python_with NAME REQUIREMENT...: sets $python_bin to the bin folder of an environment with them.
python_with() {
  local venv=$cache/python-$1
  shift
  python_bin=$venv/bin
  [[ ! -e $venv/complete || $(<"$venv/complete") != "$*" ]] || return 0
  need_program python3
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || return
  python3 -m venv --clear "$venv" && "$python_bin/pip" install -q "$@" >&2 &&
    printf '%s\n' "$*" >"$venv/complete"
}

# Builds xgrammar's C++ library from its source package, once. Fails if it cannot be had.
install_xgrammar() {
  local name=xgrammar-0.2.9 python_bin log
  local sha256=87b466bca2475e29bb0323abc62c6c33cbcbcff47e5fb800a3e2099ac9620b90
  local prefix=$cache/$name work=$cache/$name/work
  let_cmake_find "$prefix"
  [[ ! -e $prefix/.complete ]] || return 0
  say "Building $name, which takes a minute or two"
  python_with serve "$jinja_requirement" || return
  rm -rf "$prefix"
  mkdir -p "$work/build"
  touch "$work/build/config.cmake" # in place of its own, which turns the Python bindings on
  echo "${name/-/==} --hash=sha256:$sha256" >"$work/requirements.txt"
  # Without link-time optimisation, any compiler can link it.
  if ! log=$({
    "$python_bin/pip" download --no-deps --no-binary xgrammar -d "$work" -r "$work/requirements.txt" &&
      tar -xf "$work/$name.tar.gz" -C "$work" &&
      cmake -S "$work/$name" -B "$work/build" -DXGRAMMAR_BUILD_PYTHON_BINDINGS=OFF \
        -DCMAKE_BUILD_TYPE=None '-DCMAKE_CXX_FLAGS=-O1 -fno-lto -w' -DCMAKE_INSTALL_LIBDIR=lib &&
      cmake --build "$work/build" --parallel "$cores" &&
      cmake --install "$work/build" --prefix "$prefix"
  } </dev/null 2>&1); then
    say "$log"
    return 1
  fi
  rm -rf "$work"
  touch "$prefix/.complete"
}

# get_model REPOSITORY TYPE FILE...: downloads the usual files and those named, once, and makes of
# them $cache/NAME/model.gguf. Returns 77 if something cannot be downloaded.
get_model() {
  local file folder=$cache/${1#*/} python_bin
  [[ ! -e $folder/model.gguf ]] || return 0
  say "Fetching and converting $1"
  need_program curl curl ca-certificates
  python_with convert "${gguf_requirements[@]}" || return 77
  mkdir -p "$folder"
  for file in config.json generation_config.json tokenizer.json tokenizer_config.json "${@:3}"; do
    [[ ! -e $folder/$file ]] || continue
    curl -fsSL --retry 2 -o "$folder/$file.part" "https://huggingface.co/$1/resolve/main/$file" ||
      return 77
    mv "$folder/$file.part" "$folder/$file"
  done
  "$python_bin/python" "$root/examples/llama/convert.py" --type "$2" "$folder" "$folder/model.gguf.part" &&
    mv "$folder/model.gguf.part" "$folder/model.gguf"
}

# The example server's own model, as get_model's arguments.
granite=(ibm-granite/granite-4.0-350m q8_0 chat_template.jinja model.safetensors)
export granite

# configure NAME [CMAKE OPTION...]: sets up .build/NAME, unless it has been with the same options.
configure() {
  local dir=$root/.build/$1 log
  shift
  [[ ! -e $dir/options || $(<"$dir/options") != "$root $*" ]] || return 0
  mkdir -p "$dir"
  rm -rf "$dir"/{options,CMakeCache.txt,CMakeFiles}
  if have ninja; then export CMAKE_GENERATOR=Ninja; fi
  if ! log=$(cmake -S "$root" -B "$dir" "$@" </dev/null 2>&1); then
    say "$log"
    return 1
  fi
  printf '%s\n' "$root $*" >"$dir/options"
}

# build NAME [TARGET...]
build() {
  local dir=$root/.build/$1 targets=(all)
  (($# == 1)) || targets=("${@:2}")
  cmake --build "$dir" --parallel "$cores" --target "${targets[@]}" </dev/null |
    sed -e '/no work to do/d' -e '/Built target/d' >&2
}
