#pragma once

// The parts of xgrammar's structural tag, each as its JSON text.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "../../family/detail/family.hpp"
#include "../../message/detail/json_text.hpp"

namespace tokenstop::detail::formats {

inline std::string quoted_text(std::string_view text) {
  std::string json = "\"";
  append_escaped(json, text);
  return json += '"';
}

inline std::string joined(const Texts& items, const char* open = "[", const char* close = "]") {
  std::string json = open;
  for (const std::string& item : items) json.append(&item == items.data() ? "" : ",").append(item);
  return json += close;
}

inline std::string quoted_list(Texts texts) {
  for (std::string& text : texts) text = quoted_text(text);
  return joined(texts);
}

inline std::string format(const char* type, const std::string& members) {
  return std::string(R"({"type":")").append(type).append("\",").append(members) += '}';
}

inline std::string text(std::string_view value) {
  return format("const_string", R"("value":)" + quoted_text(value));
}
inline std::string regex(std::string_view pattern) {
  return format("regex", R"("pattern":)" + quoted_text(pattern));
}
inline std::string maybe(const std::string& content) {
  return format("optional", R"("content":)" + content);
}

inline std::string repeat(const std::string& content, std::size_t least,
                          std::optional<std::size_t> most) {
  const std::string bound = most ? std::to_string((std::max)(least, *most)) : "-1";
  return format("repeat", R"("min":)" + std::to_string(least) + R"(,"max":)" + bound +
                              R"(,"content":)" + content);
}

inline std::string sequence(const Texts& parts) {
  return parts.empty()       ? text("")
         : parts.size() == 1 ? parts[0]
                             : format("sequence", R"("elements":)" + joined(parts));
}

/// There must be at least one.
inline std::string one_of(const Texts& parts) {
  return parts.size() == 1 ? parts[0] : format("or", R"("elements":)" + joined(parts));
}

inline std::string any_text(const Texts& excludes, std::optional<std::size_t> max_chars = {}) {
  return format("any_text", R"("excludes":)" + quoted_list(excludes) +
                                (max_chars ? R"(,"max_chars":)" + std::to_string(*max_chars) : ""));
}

inline std::string tag(std::string_view begin, const std::string& content, const Texts& ends) {
  return format("tag", R"("begin":)" + quoted_text(begin) + R"(,"content":)" + content +
                           R"(,"end":)" +
                           (ends.size() == 1 ? quoted_text(ends[0]) : quoted_list(ends)));
}

inline std::string between(std::string_view begin, const std::string& content,
                           std::string_view end) {
  if (!end.empty()) return tag(begin, content, {std::string(end)});
  return begin.empty() ? content : sequence({text(begin), content});
}

inline std::string one_or_more(const Texts& tags, std::string_view separator) {
  return format("tags_with_separator", R"("at_least_one":true,"separator":)" +
                                           quoted_text(separator) + R"(,"tags":)" + joined(tags));
}

/// The blanks are bounded, or a model would write them up to its cap. An exclusion that the schema
/// spells, as in an `enum`, could leave nothing to write.
inline std::string json(const std::string& schema, const Texts& excludes, std::size_t max_blanks,
                        const char* style = "json") {
  Texts kept;
  for (const std::string& exclude : excludes) {
    const std::string spelled = quoted_text(exclude);
    if (schema.find(spelled.c_str() + 1, 0, spelled.size() - 2) == std::string::npos)
      kept.push_back(exclude);
  }
  return format("json_schema", R"("style":")" + std::string(style) + R"(","max_whitespace_cnt":)" +
                                   std::to_string(max_blanks) + R"(,"excludes":)" +
                                   quoted_list(std::move(kept)) + R"(,"json_schema":)" + schema);
}

}  // namespace tokenstop::detail::formats
