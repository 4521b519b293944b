# shellcheck shell=bash
# What `tests/run llama` and `tests/run models` share.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

checkpoint=$cache/SmolLM2-135M-Instruct

skip() {
  say "Skipped: $1 could not be downloaded, so no real model was tested."
  exit 77
}

set_up_llama() {
  set_up_tests
  set_up_httplib
  need_program curl curl ca-certificates
  install_llama || skip "llama.cpp"
  python_with llama openai==3.76.1 anthropic==2.25.0 pytest==9.2.0 "$jinja_requirement" \
    "${gguf_requirements[@]}" || skip "a Python package"
  configure llama -DTOKENSTOP_LLAMA=ON -DTOKENSTOP_LLAMA_SERVER=ON \
    -DTOKENSTOP_WERROR=ON "-DCMAKE_PREFIX_PATH=$llama_prefix" "-DTOKENSTOP_CHECKPOINT=$checkpoint" \
    "-DTOKENSTOP_LLAMA_PYTHON=$python_bin/python"
}

# get_model REPOSITORY TYPE FILE...: downloads the usual files and those named, and makes model.gguf.
get_model() {
  local file folder=$cache/${1#*/}
  [[ ! -e $folder/model.gguf ]] || return 0
  mkdir -p "$folder"
  for file in config.json generation_config.json tokenizer.json tokenizer_config.json "${@:3}"; do
    [[ ! -e $folder/$file ]] || continue
    curl -fsSL --retry 2 -o "$folder/$file.part" "https://huggingface.co/$1/resolve/main/$file" ||
      skip "$file of $1"
    mv "$folder/$file.part" "$folder/$file"
  done
  "$python_bin/python" "$root/tests/llama/convert.py" --type "$2" "$folder" "$folder/model.gguf.part"
  mv "$folder/model.gguf.part" "$folder/model.gguf"
}
