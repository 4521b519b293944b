#pragma once

// The tokens that tokenizer.json and tokenizer_config.json name.

#include <nlohmann/json.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../json/detail/value.hpp"
#include "checkpoint_files.hpp"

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
  void refuse_id() const {
    entry.refuse("its id must be a whole number, not negative, within the id type");
  }
};

/// Visits those of either file, until there is an error: tokenizer.json lists them, and
/// tokenizer_config.json maps ids to them.
template <class Visit>
void for_each_added_token(const FileField& file, Visit visit) {
  if (const FileField list = file.at("added_tokens"); list.is_list()) {
    list.for_each([&](const FileField& entry) {
      visit(AddedToken{entry, natural_number<std::size_t>(entry.at("id").json())});
    });
  }
  if (const FileField map = file.at("added_tokens_decoder"); map.is_object()) {
    map.for_each_member([&](std::string_view id, const FileField& entry) {
      if (!entry.json().is_null())
        visit(AddedToken{entry, natural_number<std::size_t>(nlohmann::json(std::string(id)))});
    });
  }
}

/// Those of both files. Each is checked as it comes, so that a list of junk is never copied.
inline std::vector<AddedToken> read_added_tokens(CheckpointFiles& files) {
  std::vector<AddedToken> tokens;
  const auto add = [&](AddedToken token) {
    const FileField content = token.entry.at("content");
    if (!content.is_string()) return content.refuse("must be a string");
    if (!token.id) return token.refuse_id();
    tokens.push_back(std::move(token));
  };
  for_each_added_token(files.tokenizer_config(), add);
  for_each_added_token(files.tokenizer(), add);
  return tokens;
}

template <class Token>
Token id_of(const AddedToken& token) {
  if (token.id && fits<Token>(*token.id)) return static_cast<Token>(*token.id);
  token.refuse_id();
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
