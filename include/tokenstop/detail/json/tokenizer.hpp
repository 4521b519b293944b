#pragma once

// The tokens that tokenizer.json and tokenizer_config.json name.

#include <nlohmann/json.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checkpoint_files.hpp"
#include "value.hpp"

namespace tokenstop::detail {

/// A token's text is a string, or an object's `content`. Empty for anything else.
inline std::string_view token_text(const FileField& token) {
  return token.is_object() ? token.at("content").text_or_empty() : token.text_or_empty();
}

/// As a file gives it: whoever uses it checks it.
struct AddedToken {
  FileField entry;
  std::optional<std::size_t> id;

  std::string_view text() const { return token_text(entry); }
  bool is_special() const { return entry.at("special").is(true); }
};

/// Those of either file: tokenizer.json lists them, and tokenizer_config.json maps ids to them.
inline std::vector<AddedToken> added_tokens(const FileField& file) {
  std::vector<AddedToken> tokens;
  if (const FileField list = file.at("added_tokens"); list.is_list()) {
    list.for_each([&](const FileField& entry) {
      tokens.push_back({entry, natural_number<std::size_t>(entry.at("id").json())});
    });
  }
  if (const FileField map = file.at("added_tokens_decoder"); map.is_object()) {
    for (const auto& item : map.json().items()) {
      const auto id = natural_number<std::size_t>(nlohmann::json(item.key()));
      if (const FileField entry = map.at(item.key())) tokens.push_back({entry, id});
    }
  }
  return tokens;
}

template <class Token>
Token id_of(const AddedToken& token) {
  if (token.id && fits<Token>(*token.id)) return static_cast<Token>(*token.id);
  token.entry.refuse("its id must be a whole number, not negative, within the id type");
  return 0;
}

/// Visits `(text, id)` for each token of `model.vocab`, which maps text to ids or, for Unigram,
/// lists [text, score] in order of id. A malformed entry has no id.
template <class Visit>
void for_each_in_vocabulary(const FileField& vocabulary, Visit visit) {
  if (vocabulary.is_object()) {
    for (const auto& [text, id] : vocabulary.json().get_ref<const nlohmann::json::object_t&>())
      visit(std::string_view(text), natural_number<std::size_t>(id));
  }
  for (std::size_t id = 0; vocabulary.is_list() && id < vocabulary.json().size(); ++id) {
    const nlohmann::json& entry = vocabulary.json()[id];
    const bool has_text = entry.is_array() && !entry.empty() && entry[0].is_string();
    visit(has_text ? text_of(entry[0]) : "", has_text ? std::optional(id) : std::nullopt);
  }
}

}  // namespace tokenstop::detail
