#pragma once

// What a checkpoint's files say of a server's default rules, besides the EOS.

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../../json/detail/value.hpp"
#include "../../stream/rules.hpp"
#include "checkpoint_files.hpp"
#include "tokenizer.hpp"

namespace tokenstop::detail {

template <class Token>
void read_generation_config(CheckpointFiles& files, Rules<Token>& rules) {
  const FileField stops = files.generation_config().at("stop_strings");
  std::vector<std::string_view> strings;
  stops.for_each([&](const FileField& stop) {
    if (!stop.text().empty()) strings.push_back(stop.text());
  });
  if (auto set = stops.require(StopSet<char>::try_build(strings)))
    rules.stop_strings = std::move(*set);

  const FileField cap = files.generation_config().at("max_new_tokens");
  if (!cap || whole_number(cap.json()) == -1) return;
  rules.max_tokens = natural_number<std::size_t>(cap.json());
  if (!rules.max_tokens) cap.refuse("must be a whole number from 0 to 2^63 - 1, or -1");
}

/// The texts of tokenizer_config.json's `*_token` values.
inline std::set<std::string, std::less<>> role_tokens(const FileField& tokenizer_config) {
  std::set<std::string, std::less<>> texts;
  for (const auto& item : tokenizer_config.json().items()) {
    const std::string& key = item.key();
    if (std::string_view(key).substr(key.rfind('_') + 1) == "token")
      texts.emplace(token_text(tokenizer_config.at(key)));
  }
  return texts;
}

/// Whether a special token is a tag that an answer may well have, as Granite's <schema> is.
/// Control tokens have a bar or an underscore, are as short as <s> and <unk>, or name a role.
inline bool is_plain_tag(std::string_view text) {
  if (!begins_with(text, "<") || !ends_with(text, ">")) return false;
  text.remove_prefix(begins_with(text, "</") ? 2 : 1);
  text.remove_suffix(1);
  for (const char* role :
       {"user", "assistant", "system", "human", "model", "endoftext", "unused"}) {
    if (text == role) return false;
  }
  return text.size() > 3 && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == text.npos;
}

/// A bare vocabulary does not say what was added. Those pieces do not begin as a word does.
inline bool may_be_added(std::string_view piece) {
  return piece.size() > 4 && !is_word_byte(piece[0]) && !is_blank(piece[0]);
}

/// All of the model's chat templates, end to end. As in transformers, a file of their own outranks
/// tokenizer_config.json.
inline std::string read_chat_templates(CheckpointFiles& files) {
  std::string text = files.text("chat_template.jinja");
  if (!text.empty()) return text + files.text("additional_chat_templates/tool_use.jinja");
  const FileField own = files.chat_template().at("chat_template");
  const FileField given = own ? own : files.tokenizer_config().at("chat_template");
  if (given.is_object()) {
    given.for_each_member([&](std::string_view, const FileField& named) { text += named.text(); });
  } else {
    given.for_each(
        [&](const FileField& one) { text += (one.is_object() ? one.at("template") : one).text(); });
  }
  return text;
}

}  // namespace tokenstop::detail
