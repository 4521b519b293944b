#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../markup.hpp"
#include "../family/record.hpp"
#include "field.hpp"

// A markup or a family from JSON, in which each key is a member's name.
namespace tokenstop::detail {

using FamilyField = JsonField<nlohmann::json>;

/// An absent list is an empty one.
template <class Read>
auto read_list(const FamilyField& field, Read read) {
  if (field.json().size() > max_markers) {
    field.refuse("that is past the limit of " + std::to_string(max_markers) + " items");
  }
  return field ? field.list(read) : decltype(field.list(read))();
}

inline std::string read_text(const FamilyField& field) {
  const std::string_view text = field.text();
  if (trim(text).empty()) field.refuse("must have more than blanks");
  if (text.size() > max_marker_bytes) {
    field.refuse("that is past the limit of " + std::to_string(max_marker_bytes) + " bytes");
  }
  if (!is_utf8(text)) field.refuse("must be valid UTF-8");
  return std::string(text);
}

inline Texts read_texts(const FamilyField& field) { return read_list(field, read_text); }

/// What is looked for in a row, where blanks before it are skipped.
inline std::string read_spelling(const FamilyField& field) {
  std::string text = read_text(field);
  if (text != skip_blanks(text)) field.refuse("must not begin with a blank");
  return text;
}

inline Texts read_sign(const FamilyField& field) {
  if (field.json().empty()) field.refuse("must be a list of one text or more");
  return read_texts(field);
}

inline Markup::Marker read_marker(const FamilyField& field) {
  field.allow_only({"text", "to", "leading", "followed_by", "hidden_only"});
  Markup::Marker marker;
  marker.text = field.at("text").text();
  marker.to = field.at("to").text();
  marker.leading = field.at("leading").flag(false);
  marker.followed_by = read_texts(field.at("followed_by"));
  marker.hidden_only = field.at("hidden_only").flag(false);
  return marker;
}

inline Markup::Quote read_quote(const FamilyField& field) {
  field.allow_only({"open", "close", "has_escapes"});
  Markup::Quote quote;
  quote.open = field.at("open").text();
  quote.close = field.at("close").text();
  quote.has_escapes = field.at("has_escapes").flag(false);
  return quote;
}

/// From the keys `start` and `sections`.
inline std::optional<Markup> read_sections(const FamilyField& field) {
  std::vector<Markup::Section> sections;
  field.at("sections").for_each_member([&](std::string_view name, const FamilyField& given) {
    given.allow_only({"channel", "markers", "quotes", "otherwise"});
    Markup::Section& section = sections.emplace_back();
    section.name = name;
    section.channel = given.at("channel").one_of(
        {Channel::Answer, Channel::Reasoning, Channel::ToolCall, Channel::Hidden}, channel_name);
    section.markers = read_list(given.at("markers"), read_marker);
    section.quotes = read_list(given.at("quotes"), read_quote);
    section.otherwise = given.at("otherwise").text("");
  });
  return field.require(Markup::try_build(field.at("start").text(), std::move(sections)));
}

/// A preset's name, or sections.
inline std::optional<Markup> read_markup(const FamilyField& field) {
  if (field.is_string()) return field.require(Markup::try_preset(field.text()));
  if (!field.is_object()) field.refuse("must be a preset's name or an object");
  field.allow_only({"start", "sections"});
  return read_sections(field);
}

/// A record's first section is the one in which a row starts.
inline std::vector<Markup::Section> sections_from_start(const Markup& markup) {
  std::vector<Markup::Section> sections = markup.sections();
  std::swap(sections.front(), sections[find_section(sections, markup.start().name)]);
  return sections;
}

/// A pattern that could match nothing would never let its reader move on.
inline std::string read_pattern(const FamilyField& field) {
  std::string pattern = read_text(field);
  if (begins_with(skip_blanks(pattern), "$_")) field.refuse("must not begin with $_");
  return pattern;
}

inline std::string read_call_header(const FamilyField& field) {
  std::string pattern = read_pattern(field);
  if (pattern.find("$name") == std::string::npos && pattern.find("$id") == std::string::npos) {
    field.refuse("must have $name or $id");
  }
  return pattern;
}

inline ValueTag read_value_tag(const FamilyField& field) {
  field.allow_only({"open", "close", "is_string", "is_padded"});
  ValueTag tag;
  tag.open = read_pattern(field.at("open"));
  if (tag.open.find("$key") == std::string::npos) field.at("open").refuse("must have $key");
  tag.close = read_text(field.at("close"));
  tag.is_string = field.at("is_string").flag(false);
  tag.is_padded = field.at("is_padded").flag(false);
  return tag;
}

inline CallForm read_form(const FamilyField& field) {
  field.allow_only({"syntax", "begin", "end", "values"});
  CallForm form;
  form.syntax = field.at("syntax").one_of<Syntax>({{"object", Syntax::Object},
                                                   {"json", Syntax::Json},
                                                   {"tags", Syntax::Tags},
                                                   {"gemma", Syntax::Gemma},
                                                   {"python", Syntax::Python}});
  if (form.syntax == Syntax::Object) {
    field.allow_only({"syntax", "end"});
  } else {
    if (form.syntax != Syntax::Tags) field.allow_only({"syntax", "begin", "end"});
    if (field.at("begin").json().empty()) field.at("begin").refuse("must have a pattern");
    form.begin = read_list(field.at("begin"), read_call_header);
  }
  form.end = read_list(field.at("end"), read_pattern);
  form.values = read_list(field.at("values"), read_value_tag);
  return form;
}

inline Markup::Marker read_unmarked_call(const FamilyField& field) {
  field.allow_only({"text", "leading", "followed_by"});
  Markup::Marker marker;
  marker.text = read_spelling(field.at("text"));
  marker.leading = field.at("leading").flag(false);
  marker.followed_by = read_list(field.at("followed_by"), read_spelling);
  if (marker.followed_by.empty()) field.at("followed_by").refuse("must have a text");
  return marker;
}

inline std::pair<FamilyRecord<Markup::Section>, std::optional<Markup>> read_family(
    const FamilyField& field) {
  field.allow_only({"name", "signs", "weak_signs", "ruled_out_by", "start", "sections",
                    "closing_texts", "forms", "call_starts", "unmarked_calls", "punctuation",
                    "special_tokens"});
  FamilyRecord<Markup::Section> family;
  family.name = read_text(field.at("name"));
  family.signs = read_list(field.at("signs"), read_sign);
  family.weak_signs = read_list(field.at("weak_signs"), read_sign);
  family.ruled_out_by = read_texts(field.at("ruled_out_by"));
  const std::optional<Markup> markup = read_sections(field);
  if (markup) family.sections = sections_from_start(*markup);
  family.closing_texts = read_texts(field.at("closing_texts"));
  family.forms = read_list(field.at("forms"), read_form);
  family.call_starts = read_list(field.at("call_starts"), read_spelling);
  family.unmarked_calls = read_list(field.at("unmarked_calls"), read_unmarked_call);
  family.punctuation = read_list(field.at("punctuation"), read_pattern);
  family.special_tokens = read_texts(field.at("special_tokens"));
  return {std::move(family), markup};
}

}  // namespace tokenstop::detail
