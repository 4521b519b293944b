#!/usr/bin/env bash
# usage: programs_test.sh BIN_FOLDER SOURCE_FOLDER
set -euo pipefail
trap 'echo "failed at line $LINENO"' ERR
cd "$1"

status_of() {
  local status=0
  "$@" &>/dev/null || status=$?
  echo "$status"
}
reasons() { ./demo "$@" | awk '/^[0-9]/ { printf "%s ", $2 }'; }

[[ $(reasons) == "eos stop_string stop_tokens length eos " ]]
[[ $(reasons --max-tokens 3) == "length length length length length " ]]
# The chat row has "Tokyo" only in a call, which a stop does not see.
[[ $(reasons --stop 'The' --stop 'three f' --stop Tokyo) == "stop_string stop_string stop_string stop_string eos " ]]
[[ $(./demo) == *'calls get_weather({"city": "Paris"})'*'calls get_weather({"city": "Tokyo"})' ]]
[[ $(./demo --max-tokens 34) == *'calls get_weather({"city": "Paris"})' ]]
[[ $(./demo) == *'"The capital of France is Paris. "'* && $(./demo) != *$'\e'* ]]
[[ $(status_of ./demo --stop '') == 2 && $(status_of ./demo --max-tokens -1) == 2 ]]

# util-linux's script gives the demo a terminal.
if script --version &>/dev/null; then
  screen=$(script -qec './demo --delay 0' /dev/null </dev/null)
  [[ $screen == *$'\e[0;2;4mParis'* && $screen == *'frozen: eos'* ]]
  [[ $screen == *$'\e[0;33mget_weather('* && $screen == *$'\e[0;0mThe capital'* ]]
fi

[[ $(echo '{"tokens": [1]}' | ./replay - 2>&1) == '{"name":null,"text":"","tokens":[1],"reason":"cancelled"'* ]]
[[ $(echo '{"tokens": 1}' | status_of ./replay -) == 1 ]]
[[ $(status_of ./replay) == 2 && $(status_of ./replay no-such-file) == 2 && $(status_of ./replay .) == 2 ]]

[[ $(status_of ./harness) == 1 && $(status_of ./harness --fixed) == 0 ]]

if [[ -w /dev/full ]]; then
  to_full_disk() { "$@" >/dev/full; }
  [[ $(status_of to_full_disk ./demo) == 1 && $(status_of to_full_disk ./harness --fixed) == 1 ]]
  [[ $(echo '{"tokens": [1]}' | status_of to_full_disk ./replay -) == 1 ]]
fi

[[ $(./demo | tail -n 1) == *'calls get_weather({"city": "Tokyo"})' ]]

# The manual shows this program's real output.
[[ $(<"$2/docs/harness.md") == *"$(./harness || true)"* ]]
