#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <vector>

#include "../../family/detail/family.hpp"
#include "read_family.hpp"

// A family as JSON. The bindings name every column, so a new one does not compile until it is here.
namespace tokenstop::detail {

/// Leaves out the members that have their defaults.
inline nlohmann::json sparse(nlohmann::json object) {
  for (auto member = object.begin(); member != object.end();) {
    const bool is_default =
        member->is_structured() ? member->empty() : *member == "" || *member == false;
    member = is_default ? object.erase(member) : ++member;
  }
  return object;
}

template <class Item, class Write>
nlohmann::json write_list(const std::vector<Item>& items, Write write) {
  nlohmann::json list = nlohmann::json::array();
  for (const Item& item : items) list.push_back(sparse(write(item)));
  return list;
}

inline nlohmann::json write_pair(const MarkerPair& pair) {
  const auto& [open, close, needs_start] = pair;
  return {{"open", open}, {"close", close}, {"needs_start", needs_start}};
}

inline nlohmann::json write_marker(const Markup::Marker& marker) {
  const auto& [text, to, leading, followed_by, hidden_only] = marker;
  return {{"text", text},
          {"to", to},
          {"leading", leading},
          {"followed_by", followed_by},
          {"hidden_only", hidden_only}};
}

inline nlohmann::json write_quote(const Markup::Quote& quote) {
  return {{"open", quote.open}, {"close", quote.close}, {"has_escapes", quote.has_escapes}};
}

inline nlohmann::json write_value_tag(const ValueTag& tag) {
  const auto& [open, close, is_string, is_padded, has_entities, nests] = tag;
  return {{"open", open},
          {"close", close},
          {"is_string", is_string},
          {"is_padded", is_padded},
          {"has_entities", has_entities},
          {"nests", nests}};
}

inline nlohmann::json write_spelling(const Spelling& spelling) {
  const auto& [sign, open, call, between, close, argument, string_argument] = spelling;
  return {{"sign", sign},
          {"open", open},
          {"call", call},
          {"between", between},
          {"close", close},
          {"argument", argument},
          {"string_argument", string_argument}};
}

inline nlohmann::json write_form(const CallForm& form) {
  const auto& [syntax, begin, end, values, quote, spellings] = form;
  return {{"syntax", syntax_name(syntax)},
          {"begin", syntax == Syntax::Object ? Texts() : begin},
          {"end", end},
          {"values", write_list(values, write_value_tag)},
          {"quote", quote},
          {"spellings", write_list(spellings, write_spelling)}};
}

inline nlohmann::json write_family(const Family& family) {
  const auto& [name, signs, sure_signs, weak_signs, ruled_out_by, thinking, calls, wrappers,
               calls_in_thinking, start, sections, closing_texts, thought_spelling, answer_spelling,
               forms, call_starts, unmarked_calls, punctuation, special_tokens, ends_turn] = family;
  nlohmann::json json = sparse({{"name", name},
                                {"signs", signs},
                                {"sure_signs", sure_signs},
                                {"weak_signs", weak_signs},
                                {"ruled_out_by", ruled_out_by},
                                {"thinking", write_list(thinking, write_pair)},
                                {"calls", write_list(calls, write_pair)},
                                {"wrappers", write_list(wrappers, write_pair)},
                                {"start", start},
                                {"closing_texts", closing_texts},
                                {"thought_spelling", thought_spelling},
                                {"answer_spelling", answer_spelling},
                                {"forms", write_list(forms, write_form)},
                                {"call_starts", call_starts},
                                {"unmarked_calls", write_list(unmarked_calls, write_marker)},
                                {"punctuation", punctuation},
                                {"special_tokens", special_tokens},
                                {"ends_turn", ends_turn}});
  if (!calls_in_thinking) json["calls_in_thinking"] = false;
  for (const auto& [title, channel, markers, quotes, otherwise] : sections) {
    json["sections"][title] = sparse({{"channel", channel_name(channel)},
                                      {"markers", write_list(markers, write_marker)},
                                      {"quotes", write_list(quotes, write_quote)},
                                      {"otherwise", otherwise}});
  }
  return json;
}

}  // namespace tokenstop::detail
