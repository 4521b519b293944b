#!/usr/bin/env bash
# Compares checkpoint.hpp's pieces with the tokenizers package. Arguments are more folders to try.
set -euo pipefail
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

repositories=(openai-community/gpt2 HuggingFaceTB/SmolLM2-135M-Instruct google-t5/t5-small
  google-bert/bert-base-uncased)

skip() {
  say "Skipped: $1 could not be downloaded, so no real tokenizer was compared."
  exit 77
}

need_program curl curl ca-certificates
folders=()
for repository in "${repositories[@]}"; do
  folder=$cache/tokenizers/${repository#*/}
  folders+=("$folder")
  mkdir -p "$folder"
  for file in config.json tokenizer_config.json tokenizer.json; do
    [[ ! -e $folder/$file ]] || continue
    curl -fsSL --retry 2 -o "$folder/$file.part" "https://huggingface.co/$repository/resolve/main/$file" ||
      skip "$file of $repository"
    mv "$folder/$file.part" "$folder/$file"
  done
done
python_with tokenizers tokenizers==0.23.3 || skip "the tokenizers package"

configure_suite
build tests print_pieces
exec "$python_bin/python" "$root/tests/external/tokenizers/compare.py" "$root/.build/tests/bin/print_pieces" \
  "${folders[@]}" "$@"
