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
# The scripted row has "The" only in its thinking, which a stop does not see.
[[ $(reasons --stop 'The' --stop 'three f') == "stop_string stop_string stop_string stop_string eos " ]]
[[ $(./demo) == *'(scripted)'*'reasoning  "The clock'*'answer  "Let me'*'tool_call  "{'* ]]
[[ $(./demo) == *'"The capital of France is Paris. "'* && $(./demo) != *$'\e'* ]]
[[ $(status_of ./demo --stop '') == 2 && $(status_of ./demo --max-tokens -1) == 2 ]]

# util-linux's script gives the demo a terminal.
if script --version &>/dev/null; then
  screen=$(script -qec './demo --delay 0' /dev/null </dev/null)
  [[ $screen == *$'\e[0;2;4mParis'* && $screen == *'frozen: eos'* ]]
  [[ $screen == *$'\e[0;3;35mThe clock'* && $screen == *$'\e[0;0mLet me'* && $screen == *$'\e[0;33m{'* ]]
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

# The manual shows these programs' real output.
[[ $(<"$2/docs/harness.md") == *"$(./harness || true)"* ]]
[[ $(<"$2/README.md") == *"$(./demo | tail -n 5)"* ]]
