#!/usr/bin/env bash
# usage: setup_test.sh SOURCE_FOLDER
set -euo pipefail
trap 'echo "failed at line $LINENO"' ERR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

said=$(env -u HOME -u XDG_CACHE_HOME "$1/examples/run" no-such-example 2>&1 || true)
[[ $said == "No example is called"* ]]

# shellcheck source=.ci/setup.sh
source "$1/.ci/setup.sh"

# Stands in for apt: fails with the given message the first time, and then succeeds.
fail_once() {
  rm "$work/first" 2>/dev/null || return 0
  echo "$1" >&2
  return 100
}

touch "$work/first"
when_unlocked fail_once "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7"

touch "$work/first"
if said=$(when_unlocked fail_once "E: Unable to locate package" 2>&1); then false; fi
[[ $said == "E: Unable to locate package" ]]
