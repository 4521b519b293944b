#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../request/chat_request.hpp"
#include "literal_reader.hpp"
#include "own_tags.hpp"
#include "slips.hpp"

namespace tokenstop::detail {

/// What the readers of a row's calls are told of its family and its request. It is immutable.
class CallContext {
 public:
  struct Form : CallForm {
    std::optional<OwnTags> tags;  ///< if its values are raw
  };

  /// One way in which a call begins.
  struct Header {
    std::string pattern;
    const Form* form;
    bool is_slip;
  };

  /// `markup` is the row's.
  CallContext(std::shared_ptr<const CallRules> rules, const Markup& row_markup)
      : markup(row_markup),
        tools(rules->tools),
        limits{(std::max<std::size_t>)(rules->max_depth, 1), tools.are_constrained},
        rules_(std::move(rules)) {
    const Family& family = row_of(rules_->family);
    list_markers(rules_->family.markup().value_or(markup).sections());
    punctuation = family.punctuation;
    forms_.reserve(family.forms.size());
    for (const CallForm& form : family.forms) {
      punctuation.insert(punctuation.end(), form.end.begin(), form.end.end());
      if (tools.choice == ToolChoice::None) continue;
      forms_.push_back({form, std::nullopt});
      if (form.syntax == Syntax::Tags)
        forms_.back().tags.emplace(form, openers, closers, tags_between_calls(family));
    }
    for (const std::size_t count : {2U, 1U, 0U}) add_headers(count);
    for (const CompiledSection& section : compiled_sections(markup)) {
      if (section.channel == Channel::ToolCall && !section.quotes.empty())
        quotes = QuoteTracker(section);
    }
  }

  CallContext(const CallContext&) = delete;
  CallContext& operator=(const CallContext&) = delete;

  const Tool* offered(std::string_view name) const { return find_tool(tools, name); }

  const Markup markup;
  const Tools& tools;
  const LiteralLimits limits;  ///< of the arguments, with their own braces
  std::vector<Header> tagged_headers;
  std::vector<Header> bare_headers;  ///< those that begin with the name
  Texts openers;
  Texts closers;
  Texts punctuation;    ///< the forms' ends too
  QuoteTracker quotes;  ///< at a call's start

 private:
  static Texts tags_between_calls(const Family& family) {
    Texts tags;
    std::copy_if(family.punctuation.begin(), family.punctuation.end(), std::back_inserter(tags),
                 [](const std::string& text) { return text[0] == '<'; });
    return tags;
  }

  void list_markers(const std::vector<Markup::Section>& sections) {
    for (const Markup::Section& section : sections) {
      for (const Markup::Marker& marker : section.markers) {
        const Markup::Section& to = sections[find_section(sections, marker.to)];
        const bool is_call = section.channel == Channel::ToolCall;
        if (is_call == (to.channel == Channel::ToolCall)) continue;
        if (is_call && is_within_call(to, sections)) continue;
        if (!is_call && is_within_call(section, sections)) continue;
        Texts& texts = is_call ? closers : openers;
        if (std::count(texts.begin(), texts.end(), marker.text) == 0) texts.push_back(marker.text);
      }
    }
  }

  /// Harmony's call has a hidden section in its header. Only a call leads to such a one.
  bool is_within_call(const Markup::Section& section,
                      const std::vector<Markup::Section>& sections) const {
    if (section.channel != Channel::Hidden || section.name == row_of(rules_->family).start)
      return false;
    return std::none_of(sections.begin(), sections.end(), [&](const Markup::Section& from) {
      const auto leads_there = [&](const Markup::Marker& marker) {
        return marker.to == section.name;
      };
      return from.channel != Channel::ToolCall &&
             std::any_of(from.markers.begin(), from.markers.end(), leads_there);
    });
  }

  static const char* first_bracket(Syntax syntax) {
    return syntax == Syntax::Tags ? "$<" : syntax == Syntax::Python ? "$(" : "${";
  }

  /// Each form's, with one of its tags written `count` times.
  void add_headers(std::size_t count) {
    for (const Form& form : forms_) {
      for (const std::string& begin : form.begin) {
        for (std::string pattern : count == 1 ? Texts{begin} : with_each_tag(begin, count)) {
          const bool is_open =
              count == 0 && (ends_with(pattern, "$name") || ends_with(pattern, "$id"));
          if (is_open) pattern += first_bracket(form.syntax);
          (pattern[0] == '$' ? bare_headers : tagged_headers)
              .push_back({pattern, &form, count != 1});
        }
      }
    }
  }

  std::shared_ptr<const CallRules> rules_;
  std::vector<Form> forms_;
};

/// What has been read of one call.
struct CallSoFar {
  std::string name;
  std::string id;
  const Tool* tool = nullptr;  ///< null if it is not offered
  std::string json = {};       ///< the arguments
  bool is_bare_name = false;   ///< nothing round the name says that it is one
  bool has_arguments = false;  ///< they have begun
  bool needs_fit = false;      ///< it had a slip, or a tag as text, so it must fit its tool
};

}  // namespace tokenstop::detail
