#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../family/presets.hpp"
#include "../../json/detail/field.hpp"
#include "../../stream/markup.hpp"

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

inline std::vector<Markup::Section> read_sections(const FamilyField& field) {
  std::vector<Markup::Section> sections;
  field.for_each_member([&](std::string_view name, const FamilyField& given) {
    given.allow_only({"channel", "markers", "quotes", "otherwise"});
    Markup::Section& section = sections.emplace_back();
    section.name = name;
    section.channel = given.at("channel").one_of(
        {Channel::Answer, Channel::Reasoning, Channel::ToolCall, Channel::Hidden}, channel_name);
    section.markers = read_list(given.at("markers"), read_marker);
    section.quotes = read_list(given.at("quotes"), read_quote);
    section.otherwise = given.at("otherwise").text("");
  });
  return sections;
}

/// A preset's name, or sections.
inline std::optional<Markup> read_markup(const FamilyField& field) {
  if (field.is_string()) return field.require(Markup::try_preset(field.text()));
  if (!field.is_object()) field.refuse("must be a preset's name or an object");
  field.allow_only({"start", "sections"});
  auto sections = read_sections(field.at("sections"));
  return field.require(Markup::try_build(field.at("start").text(), std::move(sections)));
}

inline MarkerPair read_pair(const FamilyField& field) {
  field.allow_only({"open", "close"});
  return {read_spelling(field.at("open")), read_spelling(field.at("close"))};
}

inline MarkerPair read_call_pair(const FamilyField& field) {
  field.allow_only({"open", "close", "needs_start"});
  const std::string open = read_spelling(field.at("open"));
  const std::string close = field.at("close") ? read_spelling(field.at("close")) : "";
  return {open, close, field.at("needs_start").flag(false)};
}

inline std::string_view syntax_name(Syntax syntax) {
  constexpr std::string_view names[] = {"object", "json", "tags", "gemma", "python"};
  return names[static_cast<std::size_t>(syntax)];
}

/// A pattern that could match nothing would never let its reader move on.
inline std::string read_pattern(const FamilyField& field) {
  std::string pattern = read_text(field);
  for (const std::string empty : {"$_", "${", "$(", "$<"}) {
    if (begins_with(skip_blanks(pattern), empty)) field.refuse("must not begin with " + empty);
  }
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
  field.allow_only({"open", "close", "is_string", "is_padded", "has_entities", "nests"});
  ValueTag tag;
  tag.open = read_pattern(field.at("open"));
  if (tag.open.find("$key") == std::string::npos) field.at("open").refuse("must have $key");
  tag.close = read_text(field.at("close"));
  tag.is_string = field.at("is_string").flag(false);
  tag.is_padded = field.at("is_padded").flag(false);
  tag.has_entities = field.at("has_entities").flag(false);
  tag.nests = field.at("nests").flag(false);
  return tag;
}

/// A spelling's texts may be empty, or only blanks.
inline std::string read_with_holes(const FamilyField& field,
                                   std::initializer_list<const char*> holes = {}) {
  const std::string_view text = field.text("");
  if (text.size() > 2 * max_marker_bytes || !is_utf8(text))
    field.refuse("must be UTF-8, of at most 512 bytes");
  for (const std::string hole : holes) {
    if (!text.empty() && (!has_text(text, hole) || text.find(hole) != text.rfind(hole)))
      field.refuse("must have " + hole + " once");
  }
  return std::string(text);
}

inline Spelling read_exact_spelling(const FamilyField& field) {
  field.allow_only({"sign", "open", "call", "between", "close", "argument", "string_argument"});
  if (!has_text(field.at("call").text(), "$name")) field.at("call").refuse("must have $name");
  return {read_with_holes(field.at("sign")),
          read_with_holes(field.at("open")),
          read_with_holes(field.at("call"), {"$arguments"}),
          read_with_holes(field.at("between")),
          read_with_holes(field.at("close")),
          read_with_holes(field.at("argument"), {"$value"}),
          read_with_holes(field.at("string_argument"), {"$value"})};
}

inline CallForm read_form(const FamilyField& field) {
  field.allow_only({"syntax", "begin", "end", "values", "quote", "spellings"});
  CallForm form;
  form.syntax = field.at("syntax").one_of(
      {Syntax::Object, Syntax::Json, Syntax::Tags, Syntax::Gemma, Syntax::Python}, syntax_name);
  if (form.syntax == Syntax::Gemma) form.quote = "<|\"|>";
  if (field.at("quote")) form.quote = read_spelling(field.at("quote"));
  if (form.syntax == Syntax::Object) {
    field.allow_only({"syntax", "end", "spellings"});
  } else {
    const bool has_literals = form.syntax == Syntax::Gemma || form.syntax == Syntax::Python;
    field.allow_only({"syntax", "begin", "end", "spellings",
                      form.syntax == Syntax::Tags ? "values"
                      : has_literals              ? "quote"
                                                  : "end"});
    if (field.at("begin").json().empty()) field.at("begin").refuse("must have a pattern");
    form.begin = read_list(field.at("begin"), read_call_header);
  }
  form.end = read_list(field.at("end"), read_pattern);
  form.values = read_list(field.at("values"), read_value_tag);
  form.spellings = read_list(field.at("spellings"), read_exact_spelling);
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

inline Family read_family(const FamilyField& field) {
  field.allow_only(
      {"name",        "signs",          "sure_signs",       "weak_signs",        "ruled_out_by",
       "thinking",    "calls",          "wrappers",         "calls_in_thinking", "start",
       "sections",    "closing_texts",  "thought_spelling", "answer_spelling",   "forms",
       "call_starts", "unmarked_calls", "punctuation",      "special_tokens",    "ends_turn"});
  Family family;
  family.name = read_text(field.at("name"));
  family.signs = read_list(field.at("signs"), read_sign);
  family.sure_signs = read_list(field.at("sure_signs"), read_sign);
  family.weak_signs = read_list(field.at("weak_signs"), read_sign);
  family.ruled_out_by = read_texts(field.at("ruled_out_by"));
  family.thinking = read_list(field.at("thinking"), read_pair);
  family.calls = read_list(field.at("calls"), read_call_pair);
  family.wrappers = read_list(field.at("wrappers"), read_pair);
  family.calls_in_thinking = field.at("calls_in_thinking").flag(true);
  family.start = field.at("start").text("answer");
  if (field.at("sections")) family.sections = read_sections(field.at("sections"));
  family.closing_texts = read_texts(field.at("closing_texts"));
  family.thought_spelling = read_with_holes(field.at("thought_spelling"), {"$text"});
  family.answer_spelling = read_with_holes(field.at("answer_spelling"), {"$text"});
  family.forms = read_list(field.at("forms"), read_form);
  if (family.forms.empty() && !family.calls.empty())
    field.at("forms").refuse("must say how the calls are written");
  family.call_starts = read_list(field.at("call_starts"), read_spelling);
  family.unmarked_calls = read_list(field.at("unmarked_calls"), read_unmarked_call);
  family.punctuation = read_list(field.at("punctuation"), read_pattern);
  family.special_tokens = read_texts(field.at("special_tokens"));
  family.ends_turn = read_texts(field.at("ends_turn"));
  // In the long form, a call that is a bare object or list has only the signs to show for it.
  for (const Markup::Marker& unmarked : family.unmarked_calls) {
    if (unmarked.leading && family.calls.empty() && family.sure_signs.empty())
      family.sure_signs = family.signs;
  }
  return family;
}

}  // namespace tokenstop::detail
