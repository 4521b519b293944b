#!/usr/bin/env bash
# usage: package_test.sh SOURCE_FOLDER VERSION WITH_PARTS
# Uses the library as a project outside the checkout would, in each way that the manual offers.
set -euo pipefail
trap 'echo "failed at line $LINENO"' ERR
source=$1 version=$2 with_parts=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$source/tests/build/package/consumer" .

# Any search for a package finds one of these first, and is fatal.
mkdir trap
for package in fmt nlohmann_json Catch2 CLI11; do
  echo "message(FATAL_ERROR \"$package was looked for\")" >"trap/${package}Config.cmake"
  without_libraries+=("-D${package}_DIR=$work/trap")
done

# consume NAME [CMAKE OPTION...]
consume() {
  cmake -S consumer -B "$1" "${@:2}"
  cmake --build "$1"
  "$1/core"
  if grep PCRE2 "$1/CMakeCache.txt"; then false; fi
}

cmake -S "$source" -B packed -DBUILD_TESTING=OFF "${without_libraries[@]}"
cmake --install packed --prefix installed
(cd packed && cpack -G TGZ)
tar xf "packed/tokenstop-$version.tar.gz"
diff -r installed "tokenstop-$version"
archive=(-DFROM=archive "-DCMAKE_PREFIX_PATH=$work/tokenstop-$version")

consume from-archive "${archive[@]}" -DVERSION=1.0 "${without_libraries[@]}"
if cmake -S consumer -B too-new "${archive[@]}" -DVERSION=99; then false; fi
if cmake -S consumer -B no-such-part "${archive[@]}" -DCOMPONENTS=yaml; then false; fi

consume from-subdirectory -DFROM=subdirectory "-DSOURCE=$source" "${without_libraries[@]}"
[[ ! -e from-subdirectory/tokenstop/tests && ! -e from-subdirectory/tokenstop/examples ]]

mkdir repository
cp -R "$source"/{include,.cmake,CMakeLists.txt,LICENSE} repository
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm Release
git -C repository tag release
consume from-git -DFROM=git "-DSOURCE=$work/repository" "${without_libraries[@]}"

export PKG_CONFIG_PATH=$work/tokenstop-$version/share/pkgconfig
[[ $(pkg-config --modversion tokenstop) == "$version" ]]
read -ra flags <<<"$(pkg-config --cflags tokenstop)"
"${CXX:-c++}" -std=c++17 "${flags[@]}" consumer/core.cpp -o from-pkg-config
./from-pkg-config

cp -R "$source/include" bare
"${CXX:-c++}" -std=c++17 -Ibare consumer/core.cpp -o from-copy
./from-copy

# Small programs, from the single header alone. One of them asks for it by another name.
mkdir -p single/tokenstop
cp "tokenstop-$version/share/tokenstop/tokenstop.hpp" single/tokenstop
echo '#include "tokenstop.hpp"' >single/tokenstop/stop_matcher.hpp
for program in "$source"/tests/build/package/programs/*; do
  "${CXX:-c++}" -std=c++17 -Wall -Wextra -Wpedantic -Isingle "$program" -o from-single-header
  ./from-single-header
done

# consume_part NAME PART [CMAKE OPTION...]
consume_part() {
  cmake -S consumer -B "$1" "-DPART=$2" "${@:3}"
  cmake --build "$1" --target part
  [[ $2 == catch2 ]] || "$1/parts/part"
}

if ((with_parts)); then
  consume_part from-archive json "${archive[@]}" -DCOMPONENTS=json -U'*_DIR'
  consume_part from-archive catch2 -DCOMPONENTS=
  consume_part from-archive checkpoint -DCOMPONENTS=checkpoint
  consume_part from-archive c -DCOMPONENTS=c
  if grep PCRE2 from-archive/CMakeCache.txt; then false; fi
  consume_part from-archive regex -DCOMPONENTS=regex "${without_libraries[@]}"
  for way in from-subdirectory from-git; do
    consume_part "$way" regex
    consume_part "$way" checkpoint -Unlohmann_json_DIR
    consume_part "$way" message
  done
fi
