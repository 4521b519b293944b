#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <tokenstop/testing/detail/generating/fit.hpp>
#include <tokenstop/testing/detail/random.hpp>
#include <tokenstop/testing/scenario.hpp>
#include <vector>

/// Draws rows with a random markup, over so few symbols that markers, stops and blanks keep running
/// into each other.
class RandomChat {
 public:
  using Script = tokenstop::testing::Script;
  using Token = tokenstop::testing::Token;

  explicit RandomChat(std::uint64_t seed) : random_(seed) {}

  Script next() {
    Script script;
    markers_ = {word(3)};
    if (!one_in(10)) draw_markup(script);
    draw_endings(script);
    script.hidden = ids(3);
    if (script.markup && one_in(2)) {
      script.max_reasoning_tokens = below(4);
      script.closing_tokens = ids(3);
      script.closing_tokens.push_back(id());
      script.must_answer = one_in(2);
      if (one_in(4)) script.max_reasoning_tokens.reset();
    }
    if (script.markup && one_in(4)) draw_prefill(*script.markup);
    draw_samples(script);
    if (script.samples.size() > 2 && one_in(4)) {  // chance alone would seldom complete a sequence
      const std::size_t last = 1 + below(script.samples.size() - 1);
      script.stop_tokens.push_back({script.samples[last - 1].id, script.samples[last].id});
    }
    // The reference drops markers and hidden tokens before it looks for stops.
    while (tokenstop::testing::detail::has_joined_stop(script)) script.stop_strings.pop_back();
    return script;
  }

 private:
  static constexpr std::size_t id_count = 12;

  std::size_t below(std::size_t bound) { return random_.below(bound); }
  bool one_in(std::size_t cases) { return below(cases) == 0; }
  Token id() { return static_cast<Token>(below(id_count)); }
  const std::string& marker() { return markers_[below(markers_.size())]; }

  std::vector<Token> ids(std::size_t most) {
    std::vector<Token> drawn(below(most + 1));
    for (Token& each : drawn) each = id();
    return drawn;
  }

  std::string word(std::size_t longest) {
    constexpr std::array<const char*, 8> symbols = {"<", "<", "a", "b", "\xC3\xA9", ">", " ", "\n"};
    std::string text = symbols[below(6)];
    for (auto left = below(longest); left > 0; --left) text += symbols[below(symbols.size())];
    return text;
  }

  void draw_markup(Script& script) {
    constexpr std::array<const char*, 4> names = {"w", "x", "y", "z"};
    const std::size_t sections = 1 + below(names.size());
    auto& markup = script.markup.emplace();
    markup.start = names[0];
    for (std::size_t index = 0; index < sections; ++index) {
      auto& section = markup.sections.emplace_back();
      section.name = names[index];
      section.channel = static_cast<tokenstop::Channel>(one_in(3) ? 0 : below(4));
      for (auto left = below(4); left > 0; --left) {
        const std::string text = one_in(4) ? marker() : word(4);
        const auto same = [&](const auto& other) {
          return other.text == text && other.followed_by.empty() && !other.hidden_only;
        };
        if (std::any_of(section.markers.begin(), section.markers.end(), same)) continue;
        section.markers.push_back({text, names[below(sections)], one_in(3)});
        markers_.push_back(text);
      }
    }
    if (one_in(3)) return;
    for (auto& section : markup.sections) draw_conditions(section, markup.sections[0]);
  }

  /// The first section is never a header, so that it can be the way out of one.
  void draw_conditions(tokenstop::Markup::Section& section,
                       const tokenstop::Markup::Section& first) {
    for (std::size_t index = section.markers.size(); index-- > 0;) {
      tokenstop::Markup::Marker marker_here = section.markers[index];
      if (one_in(2)) continue;
      marker_here.hidden_only = one_in(4);
      for (auto left = marker_here.hidden_only ? below(2) : 1 + below(2); left > 0; --left) {
        marker_here.followed_by.push_back(one_in(2) ? marker() : word(3));
      }
      if (one_in(3)) {  // before its twin, which has no condition
        marker_here.to = first.name;
        section.markers.insert(section.markers.begin(), marker_here);
        ++index;
      } else if (index + 1 == section.markers.size() || one_in(2)) {
        section.markers[index] = marker_here;
      }
      if (section.markers.size() > 5) break;
    }
    if (section.channel == tokenstop::Channel::Hidden && &section != &first && !one_in(4)) {
      section.otherwise = first.name;
    } else if (one_in(2)) {
      for (auto left = 1 + below(2); left > 0; --left) {
        section.quotes.push_back({word(2), one_in(2) ? marker() : word(2), one_in(2)});
      }
    }
  }

  void draw_prefill(tokenstop::testing::PlainMarkup& markup) {
    std::string text;
    for (auto left = 1 + below(4); left > 0; --left) text += fragment();
    if (tokenstop::Markup(markup.start, markup.sections).with_prefill(text)) markup.prefill = text;
  }

  void draw_endings(Script& script) {
    script.eos = ids(1);
    for (auto left = below(3); left > 0; --left) {
      const std::string start = one_in(6) ? "\n" : "";
      script.stop_strings.push_back(one_in(4) ? marker() : start + word(4));
    }
    if (one_in(4)) script.stop_tokens.emplace_back(ids(2)).push_back(id());
    if (one_in(4)) script.max_tokens = below(16);
    if (one_in(3)) script.min_tokens = below(10);
    if (one_in(6)) script.repetition = tokenstop::Repetition{1, 2, 2};
    script.include_eos = one_in(4);
    script.include_stop = one_in(3);
    script.raw_bytes = one_in(10);
  }

  std::string fragment() {
    constexpr std::array<const char*, 8> odd = {"\n",   "\r\n", " ",    "\t        ",
                                                "\xC3", "\xFF", "text", "\\"};
    switch (below(5)) {
      case 0: return word(2);
      case 1: return odd[below(odd.size())];
      case 2: {
        const std::string& whole = marker();
        return whole.substr(0, below(whole.size()));
      }
      default: return marker();
    }
  }

  /// Cuts a text anywhere, and slips in tokens that are a whole marker or stop.
  void draw_samples(Script& script) {
    std::string text;
    for (auto left = below(16); left > 0; --left) text += fragment();
    const std::size_t longest = one_in(3) ? 12 : 3;
    while (!text.empty()) {
      const Token next = one_in(2) ? id() : static_cast<Token>(id_count + below(4));
      const bool is_hidden = std::count(script.hidden.begin(), script.hidden.end(), next) != 0;
      if (is_hidden && !one_in(4)) {
        const bool is_stop = !script.stop_strings.empty() && one_in(6);
        script.samples.push_back({next, is_stop ? script.stop_strings[0] : marker()});
      } else {
        const std::size_t shortest = one_in(4) ? 0 : 1;
        script.samples.push_back({next, text.substr(0, shortest + below(longest + 1))});
        text.erase(0, std::max<std::size_t>(script.samples.back().piece.size(), one_in(2)));
      }
      script.steps.push_back(one_in(4) ? 1 + below(3) : 1);
      if (script.samples.size() == 60) break;
    }
  }

  tokenstop::testing::detail::Random random_;
  std::vector<std::string> markers_;
};
