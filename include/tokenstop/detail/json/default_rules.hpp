#pragma once

// What a checkpoint's files say of a server's default rules, besides the EOS.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../markup.hpp"
#include "../../rules.hpp"
#include "checkpoint_files.hpp"
#include "tokenizer.hpp"
#include "value.hpp"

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

/// The texts of the added tokens, and of tokenizer_config.json's `*_token` values.
inline std::set<std::string_view> named_tokens(const FileField& tokenizer_config,
                                               const std::vector<AddedToken>& added) {
  std::set<std::string_view> texts;
  for (const AddedToken& token : added) texts.insert(token.text());
  if (!tokenizer_config) return texts;
  for (const auto& item : tokenizer_config.json().items()) {
    const std::string& key = item.key();
    if (std::string_view(key).substr(key.rfind('_') + 1) == "token")
      texts.insert(token_text(tokenizer_config.at(key)));
  }
  return texts;
}

/// How many of a markup's distinct markers are among `tokens`.
inline std::size_t count_markers(const Markup& markup, const std::set<std::string_view>& tokens) {
  const auto is_token = [&](const Markup::Marker& marker) {
    return tokens.count(marker.text) != 0;
  };
  // A row that never left a hidden first section would show nothing: Phi has harmony's `<|end|>`.
  const auto& start = markup.start();
  if (start.channel == Channel::Hidden &&
      std::none_of(start.markers.begin(), start.markers.end(), is_token)) {
    return 0;
  }
  std::set<std::string_view> found;
  for (const Markup::Section& section : markup.sections()) {
    for (const Markup::Marker& marker : section.markers) {
      if (is_token(marker)) found.insert(marker.text);
    }
  }
  return found.size();
}

/// The preset with the most markers among `tokens`; empty if none has one.
inline std::string choose_preset(const std::set<std::string_view>& tokens) {
  std::string best;
  std::size_t most = 0;
  for (const auto& name : Markup::preset_names()) {
    const std::size_t count = count_markers(Markup::preset(name), tokens);
    if (count == 0 || count < most || (count == most && name != "qwen3")) continue;
    best = name;
    most = count;
  }
  return best;
}

/// The first marker of the first reasoning section; empty if there is none.
inline std::string_view closing_marker(const Markup& markup) {
  for (const Markup::Section& section : markup.sections()) {
    if (section.channel == Channel::Reasoning && !section.markers.empty())
      return section.markers.front().text;
  }
  return {};
}

}  // namespace tokenstop::detail
