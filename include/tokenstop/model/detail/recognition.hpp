#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../model_family.hpp"

namespace tokenstop::detail {

/// The texts of the family's markers whose two channels pass `test(from, to)`.
template <class Test>
Texts marker_texts(const ModelFamily& family, Test test) {
  Texts texts;
  if (!family.markup()) return texts;
  const std::vector<Markup::Section>& sections = family.markup()->sections();
  for (const Markup::Section& section : sections) {
    for (const Markup::Marker& marker : section.markers) {
      const Channel to = sections[find_section(sections, marker.to)].channel;
      const bool is_new = std::count(texts.begin(), texts.end(), marker.text) == 0;
      if (is_new && test(section.channel, to)) texts.push_back(marker.text);
    }
  }
  return texts;
}

inline Texts thinking_closers(const ModelFamily& family) {
  return marker_texts(family, [](Channel from, Channel to) {
    return from == Channel::Reasoning && (to == Channel::Answer || to == Channel::Hidden);
  });
}

/// Whether `text` is in one of the family's markers, or in a pattern that begins a call.
inline bool family_reads(const ModelFamily& family, std::string_view text) {
  Texts own = marker_texts(family, [](Channel /*from*/, Channel /*to*/) { return true; });
  own.insert(own.end(), row_of(family).punctuation.begin(), row_of(family).punctuation.end());
  for (const CallForm& form : row_of(family).forms)
    own.insert(own.end(), form.begin.begin(), form.begin.end());
  return std::any_of(own.begin(), own.end(),
                     [&](const std::string& one) { return has_text(one, text); });
}

/// What a model shows of its family: its chat template, which is searched and never run, and the
/// texts of its named tokens.
class Evidence {
 public:
  Evidence() = default;
  Evidence(std::string_view chat_template, std::set<std::string, std::less<>> tokens)
      : template_(as_written(chat_template)), tokens_(std::move(tokens)) {}

  /// Later families are more particular, so a sign goes to the last that has one, and a weak sign
  /// to the first.
  ModelFamily recognise(const std::vector<ModelFamily>& families) const {
    const auto with_weak_sign = [&](Test is_in) {
      return std::find_if(families.begin(), families.end(), [&](const ModelFamily& family) {
        return fits(family, &Family::weak_signs, is_in);
      });
    };
    for (auto family = families.rbegin(); family != families.rend(); ++family) {
      if (has_sign(*family, &Evidence::in_template)) return *family;
    }
    // A fine-tune keeps its base's vocabulary, which must not overrule what its template writes.
    auto hinted = with_weak_sign(&Evidence::in_template);
    for (auto family = families.rbegin(); family != families.rend(); ++family) {
      if (!has_sign(*family, &Evidence::in_vocabulary)) continue;
      if (hinted == families.end() || reads_what_is_shown(*family, row_of(*hinted).weak_signs))
        return *family;
    }
    if (hinted == families.end()) hinted = with_weak_sign(&Evidence::in_vocabulary);
    return hinted == families.end() ? ModelFamily() : *hinted;
  }

  bool in_template(std::string_view text) const { return has_text(template_, text); }

  /// Of the family's closing texts, the first that the model shows.
  std::string closing_text(const ModelFamily& family) const {
    const Texts& own = row_of(family).closing_texts;
    const Texts texts = own.empty() ? thinking_closers(family) : own;
    for (const Test is_in : {&Evidence::in_template, &Evidence::in_vocabulary}) {
      for (const std::string& text : texts) {
        if ((this->*is_in)(trim(text))) return text;
      }
    }
    return texts.empty() ? "" : texts.front();
  }

  /// Whether the template writes thinking that the family does not read.
  bool misses_thinking(const ModelFamily& family) const {
    // A message's keys, then the edges of tags.
    const bool has_thinking =
        has_any({"reasoning_content", ".reasoning", ".thinking", "['reasoning']", "['thinking']",
                 "[\"reasoning\"]", "[\"thinking\"]"}) ||
        has_any({"<think", "think>", "think|>", "thinking>", "thinking|>", "THINK]", "THINKING|>",
                 "thought>", "thought|>", "reasoning>", "reasoning|>", "FINAL RESPONSE]"});
    const Texts own = marker_texts(family, [](Channel from, Channel to) {
      return (from == Channel::Reasoning) != (to == Channel::Reasoning) && to != Channel::ToolCall;
    });
    return has_thinking && !has_any(own) && (own.empty() || !is_sure_of(family));
  }

  /// The same for tool calls.
  bool misses_calls(const ModelFamily& family) const {
    // Unrelated formats share these tags, and some nest one in another.
    const Texts tags = {"<tool_call>", "<tool_calls>",  "<function_call>", "<function_calls>",
                        "<function=",  "<invoke name=", "<use_mcp_tool>"};
    if (!reads_what_is_shown(family, {tags})) return true;
    const bool writes_calls = has_any({"tool_calls", "function_call"});
    if (row_of(family).forms.empty()) return writes_calls;
    if (is_sure_of(family) || shows_opener(family, &Evidence::in_template)) return false;
    // One that only lists the tools leaves the way to call them to the vocabulary.
    return writes_calls ||
           (in_template("tools") && !shows_opener(family, &Evidence::in_vocabulary));
  }

 private:
  using Test = bool (Evidence::*)(std::string_view) const;

  /// Leaves out Jinja's comments, and the backslash of \" in its strings.
  static std::string as_written(std::string_view source) {
    const std::size_t last_close = source.rfind("#}");
    std::string text;
    for (std::size_t at = 0; at < source.size(); ++at) {
      const std::string_view next = source.substr(at, 2);
      if (next == "{#" && last_close != std::string_view::npos && last_close >= at + 2) {
        at = source.find("#}", at + 2) + 1;
      } else if (next != "\\\"") {
        text += source[at];
      }
    }
    return text;
  }

  bool in_vocabulary(std::string_view text) const { return tokens_.count(text) != 0; }

  bool has_any(const Texts& texts, Test is_in = &Evidence::in_template) const {
    return std::any_of(texts.begin(), texts.end(),
                       [&](const std::string& text) { return (this->*is_in)(text); });
  }

  bool fits(const ModelFamily& family, std::vector<Texts> Family::*signs, Test is_in) const {
    const auto is_whole = [&](const Texts& sign) {
      return std::all_of(sign.begin(), sign.end(),
                         [&](const std::string& text) { return (this->*is_in)(text); });
    };
    const Family& row = row_of(family);
    return std::any_of((row.*signs).begin(), (row.*signs).end(), is_whole) &&
           !has_any(row.ruled_out_by, is_in);
  }

  bool has_sign(const ModelFamily& family, Test is_in) const {
    return fits(family, &Family::signs, is_in) || fits(family, &Family::sure_signs, is_in);
  }
  bool is_sure_of(const ModelFamily& family) const {
    return fits(family, &Family::sure_signs, &Evidence::in_template);
  }

  bool reads_what_is_shown(const ModelFamily& family, const std::vector<Texts>& lists) const {
    for (const Texts& texts : lists) {
      for (const std::string& text : texts) {
        if (in_template(text) && !family_reads(family, text)) return false;
      }
    }
    return true;
  }

  bool shows_opener(const ModelFamily& family, Test is_in) const {
    Texts openers =
        marker_texts(family, [](Channel /*from*/, Channel to) { return to == Channel::ToolCall; });
    // A template may put a marker together from a special token, as DeepSeek's do.
    for (const std::string& token : row_of(family).special_tokens) {
      if (family_reads(family, token)) openers.push_back(token);
    }
    return has_any(openers, is_in);
  }

  std::string template_;
  std::set<std::string, std::less<>> tokens_;
};

}  // namespace tokenstop::detail
