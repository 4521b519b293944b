#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../json/detail/value.hpp"
#include "checkpoint_files.hpp"
#include "tokenizer.hpp"

namespace tokenstop::detail {

/// None, if the key is absent or an empty list.
template <class Token>
std::vector<Token> read_ids(const FileField& field) {
  std::vector<Token> ids;
  const std::size_t count = field.is_list() ? field.json().size() : field ? 1 : 0;
  for (std::size_t index = 0; index < count; ++index) {
    const auto id = natural_number<Token>(field.is_list() ? field.json()[index] : field.json());
    if (!id) field.refuse("must be a token id or a list of them");
    ids.push_back(id.value_or(0));
  }
  return ids;
}

/// `words` are lower-case letters, and match either case.
inline bool mentions_any(std::string_view name, std::initializer_list<const char*> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    const auto same = [](char given, char lower) { return (given | 0x20) == lower; };
    return std::search(name.begin(), name.end(), word.begin(), word.end(), same) != name.end();
  });
}

/// Adds the objects in a config that have an EOS and may be its language model, the likeliest
/// first. Each family has its own name for that part, so it is the others that are known by name.
inline void add_language_parts(const FileField& config, std::vector<FileField>& parts,
                               int levels = 3) {
  if (!config.is_object() || levels == 0) return;
  for (const bool is_likely : {true, false}) {
    for (const auto& item : config.json().items()) {
      const std::string& name = item.key();
      const bool is_another_model = mentions_any(
          name, {"vision", "visual", "vit",    "clip",    "siglip", "image",   "img",
                 "video",  "audio",  "speech", "sound",   "voice",  "whisper", "talker",
                 "tts",    "wav",    "codec",  "vocoder", "vae",    "vq",      "encoder"});
      if (!item.value().is_object() || is_another_model) continue;
      if (mentions_any(name, {"text", "language", "lm", "thinker", "decoder"}) != is_likely)
        continue;
      const FileField part = config.at(name);
      if (part.at("eos_token_id") || part.at("eos_id")) parts.push_back(part);
      add_language_parts(part, parts, levels - 1);
    }
  }
}

/// The ids of the first place that has any. config.json is read only if it is needed.
template <class Token>
std::vector<Token> configured_eos(CheckpointFiles& files) {
  std::vector<Token> ids;
  const auto found = [&](const FileField& object, const char* key) {
    ids = read_ids<Token>(object.at(key));
    return !ids.empty();
  };
  // The places where Hugging Face's own classes keep it.
  if (found(files.generation_config(), "eos_token_id")) return ids;
  const FileField config = files.config();
  std::vector<FileField> places = {config, config.at("text_config"), config.at("decoder"),
                                   config.at("generator")};
  for (const FileField& place : places) {
    if (found(place, "eos_token_id")) return ids;
  }
  // Those of models that bring their own code.
  places.insert(places.begin(), files.generation_config());
  add_language_parts(config, places);
  for (const FileField& place : places) {
    if (found(place, "eos_token_id") || found(place, "eos_id")) break;
  }
  return ids;
}

/// The id of `eos_token`, if it has one. tokenizer.json is read only if it is needed.
template <class Token>
std::optional<Token> tokenizer_eos(CheckpointFiles& files) {
  const std::string_view text = token_text(files.tokenizer_config().at("eos_token"));
  if (text.empty()) return std::nullopt;
  std::optional<Token> found;
  for (const auto file : {&CheckpointFiles::tokenizer_config, &CheckpointFiles::tokenizer}) {
    for_each_added_token((files.*file)(), [&](const AddedToken& token) {
      if (!found && token.text() == text) found = id_of<Token>(token);
    });
    if (found) return found;
  }
  const FileField vocabulary = files.tokenizer().at("model").at("vocab");
  for_each_in_vocabulary(vocabulary, [&](std::string_view token, std::optional<std::size_t> id) {
    if (token == text) found = id_of<Token>({files.tokenizer_config().at("eos_token"), id});
  });
  return found;
}

template <class Token>
std::vector<Token> read_eos(CheckpointFiles& files) {
  std::vector<Token> ids = configured_eos<Token>(files);
  const std::optional<Token> named = tokenizer_eos<Token>(files);
  if (named && std::find(ids.begin(), ids.end(), *named) == ids.end()) ids.push_back(*named);
  return ids;
}

}  // namespace tokenstop::detail
