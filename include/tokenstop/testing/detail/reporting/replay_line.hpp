#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "../reference/utf8.hpp"
#include "show.hpp"

namespace tokenstop::testing::detail {

/// A JSON string that is also safe on a terminal and inside a shell's single quotes.
/// Bytes that are not UTF-8 become a list of numbers.
inline std::string json_bytes(std::string_view bytes) {
  if (!is_utf8(bytes)) return bracketed(std::vector<unsigned char>(bytes.begin(), bytes.end()));
  std::string text;
  while (!bytes.empty()) {
    const std::string_view character = bytes.substr(0, announced_length(bytes[0]));
    bytes.remove_prefix(character.size());
    if (tokenstop::detail::is_control(character) || character.find_first_of("\"'\\") == 0) {
      text += fmt::format("\\u{:04x}", static_cast<unsigned char>(character.back()));
    } else {
      text += character;
    }
  }
  return '"' + text + '"';
}

inline std::string json_markup(const PlainMarkup& markup) {
  const auto when = [](bool is_given, const std::string& text) { return is_given ? text : ""; };
  const auto json_marker = [&](const PlainMarkup::Marker& marker) {
    return fmt::format(R"({{"text": {}, "to": {}{}{}{}}})", json_bytes(marker.text),
                       json_bytes(marker.to), when(marker.leading, R"(, "leading": true)"),
                       when(!marker.followed_by.empty(),
                            R"(, "followed_by": [)" + joined(marker.followed_by, json_bytes) + ']'),
                       when(marker.hidden_only, R"(, "hidden_only": true)"));
  };
  const auto json_quote = [](const Markup::Quote& quote) {
    return fmt::format(R"({{"open": {}, "close": {}, "has_escapes": {}}})", json_bytes(quote.open),
                       json_bytes(quote.close), quote.has_escapes);
  };
  const auto json_section = [&](const PlainMarkup::Section& section) {
    return fmt::format(
        R"({}: {{"channel": "{}", "markers": [{}]{}{}}})", json_bytes(section.name),
        channel_name(section.channel), joined(section.markers, json_marker),
        when(!section.quotes.empty(),
             R"(, "quotes": [)" + joined(section.quotes, json_quote) + ']'),
        when(!section.otherwise.empty(), R"(, "otherwise": )" + json_bytes(section.otherwise)));
  };
  return fmt::format(R"({{"start": {}, "sections": {{{}}}}})", json_bytes(markup.start),
                     joined(markup.sections, json_section));
}

inline std::string json_rules(const PlainRules& rules) {
  std::string text;
  const auto add = [&](bool present, const char* key, const auto& value) {
    if (present) text += fmt::format("{}\"{}\": {}", text.empty() ? "" : ", ", key, value);
  };
  add(!rules.eos.empty(), "eos", bracketed(rules.eos));
  add(!rules.stop_tokens.empty(), "stop_tokens",
      '[' + joined(rules.stop_tokens, bracketed<std::vector<Token>>) + ']');
  add(!rules.stop_strings.empty(), "stop_strings",
      '[' + joined(rules.stop_strings, json_bytes) + ']');
  add(rules.max_tokens.has_value(), "max_tokens", rules.max_tokens.value_or(0));
  add(rules.min_tokens != 0, "min_tokens", rules.min_tokens);
  add(rules.include_eos, "include_eos", true);
  add(rules.include_stop, "include_stop", true);
  if (const auto& rule = rules.repetition) {
    add(true, "repetition",
        fmt::format(R"({{"min_period": {}, "max_period": {}, "count": {}}})", rule->min_period,
                    rule->max_period, rule->count));
  }
  if (rules.markup) add(true, "markup", json_markup(*rules.markup));
  add(!rules.hidden.empty(), "hidden", bracketed(rules.hidden));
  add(rules.max_reasoning_tokens.has_value(), "max_reasoning_tokens",
      rules.max_reasoning_tokens.value_or(0));
  add(!rules.closing_tokens.empty(), "closing_tokens", bracketed(rules.closing_tokens));
  add(rules.must_answer, "must_answer", true);
  return '{' + text + '}';
}

inline std::string json_row(const Script& script, bool with_steps) {
  std::string text = fmt::format(
      R"({{"rules": {}, "tokens": [{}], "pieces": [{}])", json_rules(script),
      joined(script.samples, [](const Sample& sample) { return std::to_string(sample.id); }),
      joined(script.samples, [](const Sample& sample) { return json_bytes(sample.piece); }));
  if (script.markup && !script.markup->prefill.empty()) {
    text += ", \"prefill\": " + json_bytes(script.markup->prefill);
  }
  if (with_steps && !script.steps.empty()) {
    std::vector<std::size_t> steps;
    for (std::size_t left = script.samples.size(); left != 0; left -= steps.back()) {
      steps.push_back((std::min)(left, script.width_of_step(steps.size())));
    }
    text += ", \"steps\": " + bracketed(steps);
  }
  return text + '}';
}

/// The rows as one line of a replay file. A replayed batch takes one token a step.
inline std::string replay_line(const std::vector<Script>& rows, const Profile& profile) {
  if (rows.size() == 1) return json_row(rows[0], true);
  return fmt::format(R"({{{}{}"rows": [{}]}})",
                     profile.layout == Layout::Compact ? R"("layout": "compact", )" : "",
                     profile.pad ? fmt::format(R"("pad": {}, )", *profile.pad) : "",
                     joined(rows, [](const Script& row) { return json_row(row, false); }));
}

}  // namespace tokenstop::testing::detail
