#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats.hpp"
#include "schema_writer.hpp"

namespace tokenstop::detail {

/// What a string must not hold, so that it is read back as it was written.
struct Exclusions {
  /// In JSON, a lone surrogate is no text, and Python keeps the backslash of an escaped slash.
  Exclusions(Texts markers, bool is_json)
      : texts(std::move(markers)), narrow(first_bytes(texts) + (is_json ? "\"\\\n\t" : "")) {
    if (is_json) texts.insert(texts.end(), {"\\ud", "\\uD", "\\/"});
  }

  static std::string first_bytes(const Texts& markers) {
    std::string bytes;
    for (const std::string& marker : markers) {
      if (marker[0] > ' ' && !is_word_byte(marker[0])) bytes += marker[0];
    }
    return bytes;
  }

  Texts texts;
  NarrowPattern narrow;
};

/// The text before a spelling's hole, and that after it.
inline std::pair<std::string, std::string> around(std::string_view spelling,
                                                  std::string_view hole) {
  const std::size_t at = (std::min)(spelling.find(hole), spelling.size());
  return {std::string(spelling.substr(0, at)),
          std::string(spelling.substr((std::min)(at + hole.size(), spelling.size())))};
}

/// Writes the format of a call's arguments, in one spelling.
class ArgumentsFormat {
  using Json = nlohmann::ordered_json;

 public:
  /// `tags` would end or spoil a value.
  ArgumentsFormat(const CallForm& form, const Spelling& spelling, const Texts& tags)
      : form_(form), spelling_(spelling), in_raw_(tags, false), in_json_(tags, true) {}

  std::string write(const Json& parameters) const {
    SchemaSplitter splitter(parameters);
    std::vector<PlainSchema> choices = splitter.split(parameters);
    static const Json closed = {{"properties", Json::object()}};
    for (PlainSchema& choice : choices) {
      choice = {std::move(choice.parts), "object"};
      choice.parts.push_back(&closed);
    }
    if (is_json() && !needs_own_strings(splitter, choices)) return as_json(splitter, choices);
    Texts each;
    for (const PlainSchema& choice : choices) each.push_back(all_arguments(splitter, choice));
    return is_json() ? formats::between("{", formats::one_of(each), "}") : formats::one_of(each);
  }

 private:
  static constexpr std::size_t max_blanks = 4;

  bool is_tagged() const { return form_.syntax == Syntax::Tags; }

  bool is_json() const { return spelling_.argument.empty(); }

  /// In xgrammar's JSON, a string with a length has no escapes, and so no quote and no second line.
  /// An object that has such a one is written key by key, if a required key can anchor its commas.
  static bool needs_own_strings(SchemaSplitter& splitter, const std::vector<PlainSchema>& objects) {
    bool has_required = false;
    bool has_bounded = false;
    for (const PlainSchema::Property& property : objects[0].properties()) {
      has_required |= property.is_required;
      for (const PlainSchema& value : splitter.split(*property.schema))
        has_bounded |= has_length(value);
    }
    return objects.size() == 1 && has_required && has_bounded;
  }

  std::string as_json(SchemaSplitter& splitter, const std::vector<PlainSchema>& choices) const {
    const bool is_gemmas =
        form_.syntax == Syntax::Gemma && form_.quote == R"(<|"|>)";  // xgrammar knows it
    const Exclusions& banned = is_gemmas ? in_raw_ : in_json_;
    return formats::json(SchemaWriter(splitter, banned.narrow).write(choices), banned.texts,
                         max_blanks, is_gemmas ? "gemma" : "json");
  }

  /// Where commas part them, those before the last required one have theirs after them. If none is
  /// required, the last comma may trail.
  std::string all_arguments(SchemaSplitter& splitter, const PlainSchema& object) const {
    std::vector<PlainSchema::Property> properties = object.properties();
    const auto is_unreadable = [&](const auto& property) {
      return !splitter.spend(property.key.size() + 8) || spelled_key(property.key).empty();
    };
    properties.erase(std::remove_if(properties.begin(), properties.end(), is_unreadable),
                     properties.end());
    std::size_t anchor = properties.size() - 1;
    for (std::size_t at = 0; at < properties.size(); ++at)
      anchor = properties[at].is_required ? at : anchor;

    const std::string comma = is_tagged() ? "" : form_.syntax == Syntax::Gemma ? "," : ", ";
    Texts all;
    for (std::size_t at = 0; at < properties.size(); ++at) {
      std::set<std::string> ways;
      for (const PlainSchema& value : splitter.split(*properties[at].schema)) {
        const auto way = ways.insert(argument(splitter, properties[at].key, value)).first;
        if (!splitter.spend(way->size() / 8)) break;
      }
      const Texts each(ways.begin(), ways.end());
      const std::string one = formats::between(at > anchor ? comma : "", formats::one_of(each),
                                               at < anchor ? comma : "");
      all.push_back(properties[at].is_required ? one : formats::maybe(one));
    }
    return formats::sequence(all);
  }

  /// Empty for a key that could not be read back.
  std::string spelled_key(std::string_view key) const {
    if (is_json()) return formats::quoted_text(key);
    const auto is_in_key = [&](const std::string& tag) { return has_text(key, tag); };
    if (key.size() > 256 || std::any_of(in_raw_.texts.begin(), in_raw_.texts.end(), is_in_key))
      return {};
    if (!is_tagged())
      return !key.empty() && std::all_of(key.begin(), key.end(), is_word_byte)
                 ? std::string(key)
                 : formats::quoted_text(key);
    const std::string ends = "<\r\n" + around(spelling_.argument, "$key").second.substr(0, 1);
    return key == trim(key) && key.find_first_of(ends) == std::string_view::npos ? std::string(key)
                                                                                 : "";
  }

  std::string argument(SchemaSplitter& splitter, std::string_view key,
                       const PlainSchema& value) const {
    const bool has_own = !spelling_.string_argument.empty();
    const bool is_raw =
        (value.type == "string" && (has_own || is_tagged())) || (value.type.empty() && is_tagged());
    auto [begin, end] = around(is_json()           ? "$key: $value"
                               : is_raw && has_own ? spelling_.string_argument
                                                   : spelling_.argument,
                               "$value");
    replace_all(begin, "$type",
                is_raw                    ? "string"
                : value.type == "integer" ? "number"
                                          : value.type);
    replace_all(begin, "$key", spelled_key(key));
    replace_all(end, "$key", spelled_key(key));
    if (is_raw) return formats::between(begin, raw_string(splitter, value), end);
    if (has_length(value) && !is_tagged() && !pattern_of(value, in_json_.narrow)) {
      const std::string character =
          formats::regex(Exclusions({}, true).narrow.any() + R"(|\\["\\nrt])");
      return formats::between(begin + '"',
                              formats::repeat(character, value.count("minLength").value_or(0),
                                              value.count("maxLength")),
                              '"' + end);
    }
    const bool is_python = form_.syntax == Syntax::Python && value.members.empty();
    if (is_python && value.type == "boolean")
      return formats::between(begin, formats::regex("True|False"), end);
    return formats::between(
        begin,
        is_python && value.type == "null" ? formats::text("None") : as_json(splitter, {value}),
        end);
  }

  std::string raw_string(SchemaSplitter& splitter, const PlainSchema& value) const {
    Texts members;
    for (const Json* one : value.members) {
      const auto is_held = [&](const std::string& tag) { return has_text(text_of(*one), tag); };
      if (splitter.spend(text_of(*one).size()) &&
          std::none_of(in_raw_.texts.begin(), in_raw_.texts.end(), is_held))
        members.push_back(formats::text(text_of(*one)));
    }
    if (!members.empty()) return formats::one_of(members);
    const std::optional<std::string> pattern = pattern_of(value, in_raw_.narrow);
    if (pattern && splitter.spend(pattern->size() / 8)) return formats::regex(*pattern);
    const std::size_t least = value.count("minLength").value_or(0);
    const std::optional<std::size_t> most = value.count("maxLength");
    // Any text can count wrongly if it is not UTF-8, and a class of characters lacks the tags'
    // first.
    const std::string character = formats::regex(in_raw_.narrow.any());
    if (most && *most <= max_pattern_count) return formats::repeat(character, least, most);
    const std::string rest = formats::any_text(
        in_raw_.texts, most ? std::optional(*most - (std::min)(least, *most)) : most);
    return least == 0 ? rest : formats::sequence({formats::repeat(character, least, least), rest});
  }

  const CallForm& form_;
  const Spelling& spelling_;
  Exclusions in_raw_;
  Exclusions in_json_;
};

}  // namespace tokenstop::detail
