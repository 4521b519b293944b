#!/usr/bin/env bash
# usage: server_harness_test.sh EXAMPLE REPLAY
# Build 9222 of llama-server does not stream text that it was holding back when the cap comes.
set -euo pipefail

status=0
report=$("$1" --port "$TOKENSTOP_SERVER_PORT") || status=$?
echo "$report"
((status == 1))

failure=$(sed -n '/^What was held back must be released at the cap/,/Replay:/p' <<<"$report")
grep -q 'see: streamed text\.$' <<<"$failure"
grep -Eq '"stop_strings": \["[abc]{2}"\], "max_tokens": 1}, "tokens": \[[0-9]+\], "pieces": \["[abc]"\]' <<<"$failure"
grep -Eq 'streamed text +"[abc]" +"" +<--' <<<"$failure"
grep -Eq 'returned text +"[abc]" +"[abc]"$' <<<"$failure"
sed -n "s/.*echo '\(.*\)' |.*/\1/p" <<<"$failure" | "$2" - | grep -Eq '"text":"[abc]","tokens":\[[0-9]+\],"reason":"length"'
