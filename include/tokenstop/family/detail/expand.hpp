#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../stream/markup.hpp"
#include "family.hpp"

namespace tokenstop::detail {

/// Which calls a row looks for.
struct Callable {
  enum Kind : std::uint8_t {
    None,     ///< a call's markers are text
    Any,      ///< an opener counts if a call's start follows it
    Offered,  ///< the same, and a call to one of `names` needs no opener
  };

  Kind kind;
  std::vector<std::string_view> names = {};
};

/// Makes a family's markup. A template, so that only the files that use a preset compile it.
template <class = void>
class Expansion {
 public:
  using Marker = Markup::Marker;
  using Section = Markup::Section;

  /// The sections of the bare markup, in which any opener begins a call.
  explicit Expansion(const Family& family) : family_(family), sections_(family.sections) {
    if (family.sections.empty() || has_pairs()) add_pairs();
  }

  Expected<Markup> build() && { return Markup::try_build(family_.start, std::move(sections_)); }

  /// Makes them more exact, for the calls that a row looks for. They must be valid.
  void narrow(const Callable& tools) {
    const Texts starts = for_each_tool(call_starts(), tools);
    // NOLINTNEXTLINE(modernize-loop-convert): narrowing may add a section
    for (std::size_t index = 0, count = sections_.size(); index < count; ++index) {
      if (sections_[index].channel == Channel::Answer ||
          sections_[index].channel == Channel::Reasoning) {
        Section section = narrowed(sections_[index], starts, tools);
        sections_[index] = std::move(section);
      }
    }
  }

 private:
  bool has_pairs() const {
    return !family_.thinking.empty() || !family_.calls.empty() || !family_.wrappers.empty();
  }

  static bool has(const Texts& texts, const std::string& text) {
    return std::find(texts.begin(), texts.end(), text) != texts.end();
  }

  Section& section(const char* name, Channel channel) {
    const std::size_t index = find_section(sections_, name);
    if (index == sections_.size()) sections_.push_back({name, channel});
    return sections_[index];
  }

  void add(const char* name, Channel channel, const Marker& marker) {
    std::vector<Marker>& markers = section(name, channel).markers;
    for (const Marker& other : markers) {
      if (other.text == marker.text && other.to == marker.to) return;
    }
    markers.push_back(marker);
  }

  /// Thinking opens only at the start of the answer, and a call anywhere.
  void add_pairs() {
    constexpr bool leading = true;
    section("answer", Channel::Answer);
    for (const MarkerPair& pair : family_.thinking) {
      add("answer", Channel::Answer, {pair.open, "thinking", leading});
      add("thinking", Channel::Reasoning, {pair.close, "answer"});
    }
    // The prompt may have opened it already.
    for (const MarkerPair& pair : family_.thinking) {
      if (pair.open != pair.close)
        add("thinking", Channel::Reasoning, {pair.open, "thinking", leading});
    }
    const bool thinks = find_section(sections_, "thinking") != sections_.size();
    for (const MarkerPair& pair : family_.calls) {
      add("answer", Channel::Answer, opener(pair, "call"));
      if (thinks && family_.calls_in_thinking)
        add("thinking", Channel::Reasoning, opener(pair, "call"));
      add_call("call", pair, "answer");
    }
    // A wrapper's closer is text unless its opener came first.
    for (const MarkerPair& wrapper : family_.wrappers) {
      add("answer", Channel::Answer, {wrapper.open, "response", leading});
      add("response", Channel::Answer, {wrapper.close, "answer"});
      for (const MarkerPair& pair : family_.calls) {
        add("response", Channel::Answer,
            opener(pair, pair.close.empty() ? "call" : "wrapped_call"));
        if (pair.close.empty()) continue;
        add_call("wrapped_call", pair, "response");
        add("wrapped_call", Channel::ToolCall, {wrapper.close, "answer"});
      }
    }
  }

  Marker opener(const MarkerPair& pair, const char* to) const {
    Marker marker{pair.open, to};
    for (const std::string& start : pair.needs_start ? call_starts() : Texts()) {
      if (!has_text(start, "$name")) marker.followed_by.push_back(start);
    }
    return marker;
  }

  void add_call(const char* name, const MarkerPair& pair, const char* after) {
    add(name, Channel::ToolCall,
        pair.close.empty() ? Marker{pair.open, name} : Marker{pair.close, after});
    Section& call = section(name, Channel::ToolCall);
    if (call.quotes.empty()) call.quotes = quotes();
  }

  /// The strings and the values of every form.
  std::vector<Markup::Quote> quotes() const {
    std::vector<Markup::Quote> all;
    const auto add_quote = [&](std::string_view open, std::string_view close, bool has_escapes) {
      for (const Markup::Quote& other : all) {
        if (other.open == open) return;
      }
      if (!open.empty()) all.push_back({std::string(open), std::string(close), has_escapes});
    };
    for (const CallForm& form : family_.forms) {
      if (!form.quote.empty()) {
        add_quote(form.quote, form.quote, false);
      } else if (form.syntax == Syntax::Python) {
        for (const char* quote : {"\"", "'", R"(""")", "'''"}) add_quote(quote, quote, true);
      } else if (form.syntax != Syntax::Tags) {
        add_quote("\"", "\"", true);
      }
      for (const ValueTag& tag : form.values) {
        const std::string_view last = std::string_view(tag.open).substr(tag.open.rfind('\n') + 1);
        if (!has_text(tag.close, "$")) add_quote(last.substr(0, last.find('$')), tag.close, false);
      }
    }
    return all;
  }

  /// The text with which a pattern begins, as far as a row can wait for it: a token that may be
  /// hidden ends the wait.
  std::string head(std::string_view pattern) const {
    std::size_t length = pattern.find_first_of("$\n");
    if (const std::size_t at = pattern.find('>'); at < length && pattern[0] == '<') length = at + 1;
    for (const std::string& token : family_.special_tokens) {
      if (const std::size_t at = pattern.find(token); at < length) length = at + token.size();
    }
    return std::string(pattern.substr(0, length));
  }

  /// What parts a bare name from the rest, as in `$name:`, unless that is a tag.
  std::string separator(std::string_view pattern) const {
    if (!begins_with(pattern, "$name")) return {};
    const std::string next(trim(head(pattern.substr(5))));
    return next.find_first_of("<[") == 0 ? "" : next;
  }

  /// What may follow an opener. A family in the long form has only those that it lists.
  Texts call_starts() const {
    Texts starts = family_.call_starts;
    if (!starts.empty() || family_.calls.empty()) return starts;
    const auto add_start = [&](const std::string& start) {
      if (!start.empty() && !has(starts, start)) starts.push_back(start);
    };
    for (const CallForm& form : family_.forms) {
      if (form.syntax == Syntax::Object) {
        for (const char* start : {"{\"", "[{\""}) add_start(start);
        continue;
      }
      for (const std::string& begin : form.begin) {
        const std::string first = head(begin);
        add_start(first);
        if (form.syntax == Syntax::Python && first.empty()) {
          add_start("[");
          add_start(begin.substr(0, begin.find("$(")) + '(');
        } else if (const std::string next = separator(begin); !next.empty()) {
          add_start("$name" + next);
        } else if (first.empty() || (first.back() == '>' && begin[first.size()] == '$')) {
          add_start(has_text(begin, "$name") ? "$name" : "functions.$name");  // its tag may be lost
        }
      }
    }
    for (const std::string& pattern : family_.punctuation) add_start(head(pattern));
    return starts;
  }

  /// Each text that has $name, once for each tool. With none known, a lone word is no start.
  static Texts for_each_tool(const Texts& texts, const Callable& tools) {
    Texts all;
    for (const std::string& text : texts) {
      const std::size_t at = text.find("$name");
      if (at == std::string::npos || (tools.kind == Callable::Any && text != "$name")) {
        all.push_back(text);
      } else if (tools.kind == Callable::Any) {
        for (const char* next : {"<", "[", "{", ">", "\">"}) all.push_back(text + next);
      }
      for (std::size_t index = 0; at != std::string::npos && index < tools.names.size(); ++index) {
        all.push_back(std::string(text).replace(at, 5, tools.names[index]));
      }
    }
    return all;
  }

  bool is_opener(const Marker& marker) const {
    return sections_[find_section(sections_, marker.to)].channel == Channel::ToolCall;
  }

  Section narrowed(Section section, const Texts& starts, const Callable& tools) {
    const std::vector<Marker> given = std::exchange(section.markers, {});
    const bool is_thinking = section.channel == Channel::Reasoning;
    const auto first = std::find_if(given.begin(), given.end(),
                                    [this](const Marker& marker) { return is_opener(marker); });
    const bool has_opener = first != given.end();
    Section call = has_opener ? sections_[find_section(sections_, first->to)]
                              : Section{"call", Channel::ToolCall, {}, quotes()};
    if (is_thinking) call = thinking_call(std::move(call), section.name, given);

    for (Marker marker : given) {
      if (is_opener(marker) && tools.kind == Callable::None) continue;
      if (is_opener(marker)) {
        // An opener that is written twice is still one.
        if (!starts.empty() && (marker.followed_by.empty() || !family_.calls.empty())) {
          marker.followed_by = starts;
          marker.followed_by.push_back(marker.text);
        }
        if (is_thinking) marker.to = call.name;
      }
      section.markers.push_back(std::move(marker));
    }
    if (is_thinking && has_opener && tools.kind != Callable::None) sections_.push_back(call);
    if (tools.kind == Callable::Offered && !family_.unmarked_calls.empty() &&
        (has_opener || !is_thinking)) {
      add_unmarked(section, std::move(call), tools);
    }
    return section;
  }

  /// It goes back to the thinking. The thinking's own closers end it too, even in a string.
  Section thinking_call(Section call, const std::string& thinking,
                        const std::vector<Marker>& markers) const {
    const std::string usual = std::exchange(call.name, thinking + '_' + call.name);
    call.quotes.clear();
    std::vector<Marker> own = std::exchange(call.markers, {});
    for (Marker& marker : own) {
      const auto is_same = [&](const Marker& other) {
        return other.text == marker.text && !is_opener(other);
      };
      marker.to = marker.to == usual ? call.name : thinking;
      if (std::none_of(markers.begin(), markers.end(), is_same)) call.markers.push_back(marker);
    }
    for (const Marker& marker : markers) {
      if (!is_opener(marker) && !marker.leading) call.markers.push_back(marker);
    }
    return call;
  }

  /// A call that had no opening marker may have no closing one, so its own last tag ends it.
  /// Straight after that, a closing marker is dropped.
  void add_unmarked(Section& section, Section call, const Callable& tools) {
    call.name = section.name + "_unmarked_call";
    const std::string after_name = section.name + "_after_call";
    std::vector<Marker> closers;
    Texts ends;
    for (const Marker& marker : call.markers) {
      if (marker.to == section.name) closers.push_back({marker.text, marker.to, true});
      ends.push_back(marker.text);
    }
    for (const Marker& marker : family_.unmarked_calls) {
      if (marker.leading && section.channel == Channel::Reasoning) continue;
      section.markers.push_back(
          {marker.text, call.name, marker.leading, for_each_tool(marker.followed_by, tools)});
      for (const CallForm& form : family_.forms) {
        for (const std::string& end :
             begins_with(form.begin[0], marker.text) ? form.end : Texts()) {
          if (end[0] != '<' || has(ends, end)) continue;
          ends.push_back(end);
          call.markers.push_back({end, after_name});
        }
      }
    }
    Section after = section;
    after.name = after_name;
    for (const Marker& closer : closers) {
      const auto is_same = [&](const Marker& other) { return other.text == closer.text; };
      if (std::none_of(section.markers.begin(), section.markers.end(), is_same))
        after.markers.push_back(closer);
    }
    sections_.push_back(std::move(call));
    sections_.push_back(std::move(after));
  }

  const Family& family_;
  std::vector<Section> sections_;
};

/// The markup of a family whose bare markup is valid, for the calls that a row looks for.
template <class Lazy = void>
Expected<Markup> expand(const Family& family, const Callable& tools) {
  Expansion<Lazy> expansion(family);
  expansion.narrow(tools);
  return std::move(expansion).build();
}

}  // namespace tokenstop::detail
