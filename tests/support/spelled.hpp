#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <tokenstop/message_reader.hpp>
#include <vector>

// Turns written in each spelling of each family.
namespace spelled {

using namespace tokenstop;
using Json = nlohmann::ordered_json;

struct Call {
  std::string name;
  Json arguments = Json::object();

  std::string shown() const { return name + nlohmann::json(arguments).dump(); }
};

inline std::string filled(std::string text,
                          std::initializer_list<std::pair<const char*, std::string>> holes) {
  for (const auto& [hole, value] : holes) detail::replace_all(text, hole, value);
  return text;
}

struct Format {
  ModelFamily family;
  detail::CallForm form;
  detail::Spelling spelling;

  const detail::Family& row() const { return detail::row_of(family); }
  bool has_headers() const { return row().start == "header"; }
  bool takes_several() const { return spelling.between != "$none"; }

  std::string arguments(const Json& object) const {
    if (spelling.argument.empty()) return object.dump();
    std::string text;
    for (const auto& [key, value] : object.items()) {
      const bool is_tagged = form.syntax == detail::Syntax::Tags;
      const bool has_own = value.is_string() && !spelling.string_argument.empty();
      if (!text.empty() && !is_tagged) text += ',';
      text +=
          filled(has_own ? spelling.string_argument : spelling.argument,
                 {{"$key", key},
                  {"$type", value.type_name()},
                  {"$value", has_own || (is_tagged && value.is_string()) ? value.get<std::string>()
                                                                         : value.dump()}});
    }
    return text;
  }

  std::string block(const std::vector<Call>& calls) const {
    std::string text;
    for (const Call& call : calls) {
      text += (text.empty() ? spelling.open : spelling.between) +
              filled(spelling.call, {{"$name", call.name},
                                     {"$id", "a1b2c3d4e"},
                                     {"$index", "1"},
                                     {"$arguments", arguments(call.arguments)}});
    }
    return calls.empty() ? "" : text + spelling.close;
  }

  /// Empty for a family that does not think.
  std::string thought(const std::string& text) const {
    if (!row().thought_spelling.empty()) return filled(row().thought_spelling, {{"$text", text}});
    return row().thinking.empty() ? "" : row().thinking[0].open + text + row().thinking[0].close;
  }

  std::string answer(const std::string& text) const {
    return row().answer_spelling.empty() ? text : filled(row().answer_spelling, {{"$text", text}});
  }

  /// Apriel's begins in its thinking, and Inkling's with a token that its prompt has.
  std::string prompt() const {
    return row().start == "thinking" ? row().thinking[0].close
           : row().name == "inkling" ? "<|message_model|>"
                                     : "";
  }
};

inline const std::vector<Format>& formats() {
  static const std::vector<Format> all = [] {
    std::vector<Format> list;
    for (const std::string_view name : Markup::preset_names()) {
      const ModelFamily family = ModelFamily::preset(name);
      for (const detail::CallForm& form : detail::row_of(family).forms) {
        for (const detail::Spelling& spelling : form.spellings)
          list.push_back({family, form, spelling});
      }
    }
    return list;
  }();
  return all;
}

}  // namespace spelled
