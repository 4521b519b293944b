#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <tokenstop/format.hpp>
#include <tokenstop/tokenstop.hpp>
#include <tuple>
#include <vector>

#include "../support/catch.hpp"

struct Labelled {
  tokenstop::Channel channel;
  std::string section;
  std::string text;

  friend bool operator==(const Labelled& a, const Labelled& b) {
    return std::tie(a.channel, a.section, a.text) == std::tie(b.channel, b.section, b.text);
  }
  friend std::ostream& operator<<(std::ostream& out, const Labelled& part) {
    return out << part.section << " " << tokenstop::quote(part.text);
  }
};

/// A preset, and the tokens that its family's tokenizer keeps whole.
struct Family {
  std::string preset;
  std::vector<std::string> special_tokens;
  std::string generation_prompt;

  /// The same family, where the assistant's turn already holds `prefill`.
  Family after(const std::string& prefill) const {
    return {preset, special_tokens, generation_prompt + prefill};
  }

  /// The parts must be the same however the text is cut, with special tokens hidden or not.
  void check(std::string_view text, const std::vector<Labelled>& expected) const {
    INFO(text);
    for (std::size_t width = 1; width <= text.size(); width += 1 + width / 4) {
      CAPTURE(width);
      CHECK(parts_of(cut(text, width, {}), false) == expected);
      CHECK(parts_of(cut(text, width, special_tokens), false) == expected);
      CHECK(parts_of(cut(text, width, special_tokens), true) == expected);
    }
  }

 private:
  static constexpr int special_id = 1;
  static constexpr int ordinary_id = 2;

  struct Token {
    int id;
    std::string_view piece;
  };

  /// Pieces of at most `width` bytes, but for those in `whole`.
  static std::vector<Token> cut(std::string_view text, std::size_t width,
                                const std::vector<std::string>& whole) {
    std::vector<Token> tokens;
    for (; !text.empty(); text.remove_prefix(tokens.back().piece.size())) {
      Token token{ordinary_id, text.substr(0, width)};
      for (const std::string& special : whole) {
        const std::size_t at = text.find(special);
        if (at == 0)
          token = {special_id, text.substr(0, special.size())};
        else if (token.id == ordinary_id)
          token.piece = token.piece.substr(0, at);
      }
      tokens.push_back(token);
    }
    return tokens;
  }

  std::vector<Labelled> parts_of(const std::vector<Token>& tokens, bool hidden) const {
    tokenstop::Rules rules;
    rules.markup = tokenstop::Markup::preset(preset).after(generation_prompt);
    if (hidden) rules.hidden = {special_id};
    tokenstop::Stream stream(rules);
    tokenstop::Result result;
    for (const auto& [id, piece] : tokens) result.append(stream.push(id, piece));
    result.append(stream.finish(tokenstop::Reason::Stop));

    std::vector<Labelled> parts;
    parts.reserve(result.parts.size());
    for (const auto& part : result.parts) parts.push_back({part.channel, part.section, part.text});
    return parts;
  }
};
