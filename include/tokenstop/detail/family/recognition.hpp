#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../channel.hpp"
#include "../support/text.hpp"
#include "record.hpp"

// `Record` is a FamilyRecord.
namespace tokenstop::detail {

template <class Record>
Channel channel_of(const Record& family, const std::string& section_name) {
  const auto is_named = [&](const auto& section) { return section.name == section_name; };
  return std::find_if(family.sections.begin(), family.sections.end(), is_named)->channel;
}

template <class Record>
Texts markers_into(Channel channel, const Record& family) {
  Texts texts;
  for (const auto& section : family.sections) {
    for (const auto& marker : section.markers) {
      if (channel_of(family, marker.to) == channel) texts.push_back(marker.text);
    }
  }
  return texts;
}

template <class Record>
Texts thinking_closers(const Record& family) {
  Texts texts;
  for (const auto& section : family.sections) {
    for (const auto& marker : section.markers) {
      const bool opens_call = channel_of(family, marker.to) == Channel::ToolCall;
      if (section.channel == Channel::Reasoning && !opens_call) texts.push_back(marker.text);
    }
  }
  return texts;
}

/// Whether `text` is in one of the family's markers, or in a pattern that begins a call.
template <class Record>
bool family_reads(const Record& family, std::string_view text) {
  Texts own = family.punctuation;
  for (const auto& section : family.sections) {
    for (const auto& marker : section.markers) own.push_back(marker.text);
  }
  for (const CallForm& form : family.forms)
    own.insert(own.end(), form.begin.begin(), form.begin.end());
  return std::any_of(own.begin(), own.end(),
                     [&](const std::string& one) { return one.find(text) != std::string::npos; });
}

/// What a model shows of its family: its chat template, which is searched and never run, and the
/// texts of its named tokens.
class Evidence {
 public:
  Evidence() = default;
  Evidence(std::string_view chat_template, std::set<std::string, std::less<>> tokens)
      : template_(as_written(chat_template)), tokens_(std::move(tokens)) {}

  /// The index of the model's family, or `families.size()`. Later families are more particular, so
  /// a sign goes to the last that has one, and a weak sign to the first.
  template <class Record>
  std::size_t recognise(const std::vector<const Record*>& families) const {
    const std::size_t none = families.size();
    const auto first_with_weak_sign = [&](Test is_in) {
      std::size_t index = 0;
      while (index < none && !fits(*families[index], &Record::weak_signs, is_in)) ++index;
      return index;
    };
    for (std::size_t index = none; index-- > 0;) {
      if (fits(*families[index], &Record::signs, &Evidence::in_template)) return index;
    }
    // A fine-tune keeps its base's vocabulary, which must not overrule what its template writes.
    const std::size_t hinted = first_with_weak_sign(&Evidence::in_template);
    for (std::size_t index = none; index-- > 0;) {
      const Record& family = *families[index];
      if (!fits(family, &Record::signs, &Evidence::in_vocabulary)) continue;
      if (hinted == none || reads_what_is_shown(family, families[hinted]->weak_signs)) return index;
    }
    return hinted != none ? hinted : first_with_weak_sign(&Evidence::in_vocabulary);
  }

  /// Of the family's closing texts, the first that the model shows.
  template <class Record>
  std::string closing_text(const Record& family) const {
    const Texts texts =
        family.closing_texts.empty() ? thinking_closers(family) : family.closing_texts;
    for (const Test is_in : {&Evidence::in_template, &Evidence::in_vocabulary}) {
      for (const std::string& text : texts) {
        if ((this->*is_in)(trim(text))) return text;
      }
    }
    return texts.empty() ? "" : texts.front();
  }

  /// What the template writes that the family does not read.
  template <class Record>
  Texts warnings(const Record& family) const {
    const std::string which = family.name.empty() ? "no known family has"
                                                  : "the family " + family.name + " does not have";
    const auto warning = [&](const std::string& what, const char* result) {
      return "the chat template writes " + what + " in a way that " + which + ", so " + result;
    };
    Texts found;
    if (misses_thinking(family))
      found.push_back(warning("thinking", "it will reach the client as the answer"));
    if (misses_calls(family))
      found.push_back(warning("tool calls", "they will reach the client as text"));
    return found;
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

  bool in_template(std::string_view text) const {
    return template_.find(text) != std::string::npos;
  }
  bool in_vocabulary(std::string_view text) const { return tokens_.count(text) != 0; }

  bool has_any(const Texts& texts, Test is_in = &Evidence::in_template) const {
    return std::any_of(texts.begin(), texts.end(),
                       [&](const std::string& text) { return (this->*is_in)(text); });
  }

  template <class Record>
  bool fits(const Record& family, std::vector<Texts> Record::*signs, Test is_in) const {
    const auto is_whole = [&](const Texts& sign) {
      return std::all_of(sign.begin(), sign.end(),
                         [&](const std::string& text) { return (this->*is_in)(text); });
    };
    return std::any_of((family.*signs).begin(), (family.*signs).end(), is_whole) &&
           !has_any(family.ruled_out_by, is_in);
  }

  template <class Record>
  bool reads_what_is_shown(const Record& family, const std::vector<Texts>& lists) const {
    for (const Texts& texts : lists) {
      for (const std::string& text : texts) {
        if (in_template(text) && !family_reads(family, text)) return false;
      }
    }
    return true;
  }

  template <class Record>
  bool misses_thinking(const Record& family) const {
    // A message's keys, then the edges of tags.
    const bool has_thinking =
        has_any({"reasoning_content", ".reasoning", ".thinking", "['reasoning']", "['thinking']",
                 "[\"reasoning\"]", "[\"thinking\"]"}) ||
        has_any({"<think", "think>", "think|>", "thinking>", "thinking|>", "THINK]", "THINKING|>",
                 "thought>", "thought|>", "reasoning>", "reasoning|>", "FINAL RESPONSE]"});
    return has_thinking && !has_any(markers_into(Channel::Reasoning, family)) &&
           !has_any(thinking_closers(family));
  }

  template <class Record>
  bool misses_calls(const Record& family) const {
    // Unrelated formats share these tags, and some nest one in another.
    const Texts tags = {"<tool_call>",      "<tool_calls>", "<function_call>",
                        "<function_calls>", "<function=",   "<invoke name="};
    if (!reads_what_is_shown(family, {tags})) return true;
    return has_any({"tool_calls", "function_call"}) &&
           (family.forms.empty() || !shows_opener(family));
  }

  template <class Record>
  bool shows_opener(const Record& family) const {
    const Texts openers = markers_into(Channel::ToolCall, family);
    // A template may put a marker together from a special token, as DeepSeek's do.
    const auto is_shown_part = [&](const std::string& token) {
      return family_reads(family, token) && in_template(token);
    };
    // A call that is a bare object or list has nothing to show, so the family's sign must do.
    const bool may_be_bare = std::any_of(family.unmarked_calls.begin(), family.unmarked_calls.end(),
                                         [](const auto& start) { return start.leading; });
    return has_any(openers) ||
           std::any_of(family.special_tokens.begin(), family.special_tokens.end(), is_shown_part) ||
           (may_be_bare && fits(family, &Record::signs, &Evidence::in_template));
  }

  std::string template_;
  std::set<std::string, std::less<>> tokens_;
};

}  // namespace tokenstop::detail
