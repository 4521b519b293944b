#!/usr/bin/env bash
# usage: example_test.sh EXAMPLE REPLAY MODEL
set -euo pipefail
saved=$(mktemp)
trap 'rm -f "$saved"' EXIT

output=$("$1" --model "$3" --chat --slots 2 --max-tokens 20 --stop ' is Par' --stop-tokens 359,42 --save "$saved" \
  "What is the capital of France?" "Name the days of the week." "Say hello in Chinese with an emoji." \
  "Tell me about the sea." "List three fruits.")
echo "$output"
grep -q '^row 0: " capital" \[3575\]$' <<<"$output"
grep -q '^row 0: "The capital of France" .* ended by stop_string " is Par" .*logprob -' <<<"$output"
grep -q '^row 1: "The days of the week" .* ended by stop_tokens \[359, 42\]' <<<"$output"
[[ $("$2" "$saved" | wc -l) -eq 5 ]]
"$2" "$saved" >/dev/null

# Under --min-tokens a stop id is masked, as EOS is. 3575 is " capital".
output=$("$1" --model "$3" --chat --min-tokens 4 --max-tokens 4 --stop-tokens 3575 "What is the capital of France?")
[[ $output == *'ended by length'* && $output != *3575* ]]

# A row that fills its context is saved as one that met its cap.
"$1" --model "$3" --context 8 --save "$saved" "Once upon a time" | grep 'ended by context_full'
"$2" "$saved" >/dev/null
