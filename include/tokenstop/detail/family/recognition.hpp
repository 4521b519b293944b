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

namespace tokenstop::detail {

/// What a model shows of its family: its chat template, which is searched and never run, and the
/// texts of its named tokens.
class Evidence {
 public:
  Evidence() = default;
  Evidence(std::string_view chat_template, std::set<std::string, std::less<>> tokens)
      : tokens_(std::move(tokens)) {
    // Inside a Jinja string, "name" may be spelled \"name\".
    for (const char byte : chat_template) {
      if (byte == '"' && !template_.empty() && template_.back() == '\\') template_.pop_back();
      template_ += byte;
    }
  }

  bool in_template(std::string_view text) const {
    return template_.find(text) != std::string::npos;
  }
  bool in_vocabulary(std::string_view text) const { return tokens_.count(text) != 0; }

  /// The index of the model's family, or `families.size()`. Later families are more particular, so
  /// a sign goes to the last that has one, and a weak sign to the first.
  template <class Record>
  std::size_t recognise(const std::vector<const Record*>& families) const {
    for (const auto is_in : {&Evidence::in_template, &Evidence::in_vocabulary}) {
      for (std::size_t index = families.size(); index-- > 0;) {
        if (has_any(families[index]->signs, is_in)) return index;
      }
    }
    for (const auto is_in : {&Evidence::in_template, &Evidence::in_vocabulary}) {
      for (std::size_t index = 0; index < families.size(); ++index) {
        if (has_any(families[index]->weak_signs, is_in)) return index;
      }
    }
    return families.size();
  }

  /// Of the family's closing texts, the first that the model shows.
  template <class Record>
  std::string closing_text(const Record& family) const {
    const Texts texts =
        family.closing_texts.empty() ? thinking_closers(family) : family.closing_texts;
    for (const auto is_in : {&Evidence::in_template, &Evidence::in_vocabulary}) {
      for (const std::string& text : texts) {
        if ((this->*is_in)(trim(text))) return text;
      }
    }
    return texts.empty() ? "" : texts.front();
  }

  /// What the template writes that the family does not read.
  template <class Record>
  Texts warnings(const Record& family) const {
    const std::string subject =
        family.name.empty() ? "no known family" : "the family " + family.name;
    const auto warning = [&](const char* what, const char* result) {
      return std::string("the chat template writes ") + what + " in a way that " + subject +
             (family.name.empty() ? " has" : " does not have") + ", so " + result;
    };
    Texts found;
    if (has_any({{"reasoning_content"}, {"think>"}}, &Evidence::in_template) &&
        !shows_any(markers_round(family, Channel::Reasoning))) {
      found.push_back(warning("thinking", "it will reach the client as the answer"));
    }
    const bool shows_calls = shows_any(markers_round(family, Channel::ToolCall)) ||
                             shows_any(family.special_tokens) || !family.unmarked_calls.empty();
    if (in_template("tool_calls") && !shows_calls) {
      found.push_back(warning("tool calls", "they will reach the client as text"));
    }
    return found;
  }

 private:
  using Test = bool (Evidence::*)(std::string_view) const;

  bool has_any(const std::vector<Texts>& signs, Test is_in) const {
    return std::any_of(signs.begin(), signs.end(), [&](const Texts& sign) {
      return std::all_of(sign.begin(), sign.end(),
                         [&](const std::string& text) { return (this->*is_in)(text); });
    });
  }

  bool shows_any(const Texts& texts) const {
    return std::any_of(texts.begin(), texts.end(),
                       [&](const std::string& text) { return in_template(text); });
  }

  template <class Record>
  static Channel channel_of(const Record& family, const std::string& name) {
    const auto is_named = [&](const auto& section) { return section.name == name; };
    return std::find_if(family.sections.begin(), family.sections.end(), is_named)->channel;
  }

  template <class Record>
  static Texts thinking_closers(const Record& family) {
    Texts texts;
    for (const auto& section : family.sections) {
      for (const auto& marker : section.markers) {
        const bool opens_call = channel_of(family, marker.to) == Channel::ToolCall;
        if (section.channel == Channel::Reasoning && !opens_call) texts.push_back(marker.text);
      }
    }
    return texts;
  }

  /// Those that lead into the channel, and for thinking those that close it.
  template <class Record>
  static Texts markers_round(const Record& family, Channel channel) {
    Texts texts = channel == Channel::Reasoning ? thinking_closers(family) : Texts();
    for (const auto& section : family.sections) {
      for (const auto& marker : section.markers) {
        if (channel_of(family, marker.to) == channel) texts.push_back(marker.text);
      }
    }
    return texts;
  }

  std::string template_;
  std::set<std::string, std::less<>> tokens_;
};

}  // namespace tokenstop::detail
