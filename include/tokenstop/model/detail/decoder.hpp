#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../../base/detail/utf8.hpp"
#include "../../json/detail/value.hpp"
#include "checkpoint_files.hpp"

namespace tokenstop::detail {

/// Byte-level BPE spells a printable Latin-1 byte as itself, and the other 68, in order, from
/// U+0100 on. A token with any other character is not spelled in bytes, and stays as it is.
inline void decode_byte_level(std::string& token) {
  static constexpr auto byte_of = [] {
    std::array<int, 256 + 68> table{};
    for (std::size_t byte = 0, next = 256; byte < 256; ++byte) {
      const bool is_printable = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      table[byte] = -1;
      table[is_printable ? byte : next++] = static_cast<int>(byte);
    }
    return table;
  }();
  std::string bytes;
  for (std::size_t at = 0; at < token.size(); ++at) {
    std::size_t code = static_cast<unsigned char>(token[at]);
    if (code >= 0xE0 || (code >= 0xC0 && at + 1 == token.size())) return;
    if (code >= 0xC0) code = code % 32 * 64 + static_cast<unsigned char>(token[++at]) % 64U;
    if (code >= byte_of.size() || byte_of[code] < 0) return;
    bytes += static_cast<char>(byte_of[code]);
  }
  token = std::move(bytes);
}

/// `<0x0A>` is one byte.
inline void decode_byte_fallback(std::string& token) {
  if (token.size() != 6 || token.compare(0, 3, "<0x") != 0 || token[5] != '>') return;
  unsigned char byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5])
    token.assign(1, static_cast<char>(byte));
}

/// WordPiece's `cleanup`, which sees one token at a time.
inline void close_up_punctuation(std::string& token) {
  constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {" .", "."},   {" ?", "?"},     {" !", "!"},    {" ,", ","},
      {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},  {" do not", " don't"},
      {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"}};
  for (const auto& [from, to] : replacements) replace_all(token, from, to);
}

/// tokenizer.json's `decoder`, as steps on one token. It refuses a decoder whose output for a token
/// depends on more than whether that token is the first.
class Decoder {
 public:
  // Every step reads every token, and a search may compare its whole pattern at each byte.
  static constexpr std::size_t max_steps = 16;
  static constexpr std::size_t max_pattern_bytes = 64;

  explicit Decoder(CheckpointFiles& files) {
    if (const FileField decoder = files.tokenizer().at("decoder")) {
      add(decoder);
    } else {  // tokens are joined by spaces
      steps_.emplace_back(
          [](std::string& token, bool first) { token.insert(0, first ? "" : " "); });
    }
  }

  std::string decode(std::string_view token, bool first) const {
    std::string piece(token);
    for (const auto& step : steps_) step(piece, first);
    return piece;
  }

 private:
  void add(const FileField& decoder) {
    if (++given_steps_ > max_steps)
      return decoder.refuse("that is past the limit of " + std::to_string(max_steps) + " steps");
    const std::string_view type = decoder.at("type").text_or_empty();
    if (type == "Sequence") {
      if (!decoder.at("decoders").is_list()) decoder.at("decoders").refuse("must be a list");
      decoder.at("decoders").for_each([&](const FileField& step) { add(step); });
    } else if (type == "ByteLevel") {
      steps_.emplace_back([](std::string& token, bool /*first*/) { decode_byte_level(token); });
      is_fused_ = true;
    } else if (type == "ByteFallback" && !is_fused_) {
      steps_.emplace_back([](std::string& token, bool /*first*/) { decode_byte_fallback(token); });
    } else if (type == "Fuse") {
      is_fused_ = true;
    } else if (type == "Replace") {
      add_replace(decoder);
    } else if (type == "Strip") {
      add_strip(decoder);
    } else if (type == "Metaspace" && !is_fused_) {
      add_metaspace(decoder);
    } else if (type == "WordPiece" && !is_fused_) {
      add_word_piece(decoder);
    } else {
      refuse(decoder, is_fused_ ? "after one that joins the tokens" : "");
    }
  }

  void add_replace(const FileField& decoder) {
    const std::string_view from = pattern(decoder.at("pattern").at("String"));
    const std::string_view to = decoder.at("content").text_or_empty();
    if (from.empty()) return refuse(decoder, "with a pattern that is no plain string");
    if (is_fused_ && first_sequence(from).length != from.size())
      return refuse(decoder, "with a pattern that may span tokens");
    // So that no chain of these can make the table larger than the file.
    if (to.size() > from.size())
      return decoder.at("content").refuse("must not be longer than the pattern");
    steps_.emplace_back([=](std::string& token, bool /*first*/) { replace_all(token, from, to); });
  }

  void add_strip(const FileField& decoder) {
    const std::string_view blank = required_text(decoder.at("content"));
    const std::size_t start = count(decoder.at("start"));
    const std::size_t stop = count(decoder.at("stop"));
    if (is_fused_ && (start > 1 || stop > 0))
      return refuse(decoder, "that may reach past a text's first token");
    steps_.emplace_back([=, is_fused = is_fused_](std::string& token, bool first) {
      if (is_fused && !first) return;
      std::string_view rest = token;
      for (auto left = start; left != 0 && rest.substr(0, blank.size()) == blank; --left)
        rest.remove_prefix(blank.size());
      for (auto left = stop; left != 0 && rest.size() >= blank.size() &&
                             rest.substr(rest.size() - blank.size()) == blank;
           --left)
        rest.remove_suffix(blank.size());
      token = std::string(rest);
    });
  }

  void add_metaspace(const FileField& decoder) {
    const std::string_view mark = required_text(decoder.at("replacement"));
    const bool has_prefix = decoder.at("prepend_scheme").text_or_empty() != "never" &&
                            !decoder.at("add_prefix_space").is(false);
    steps_.emplace_back([=](std::string& token, bool first) {
      replace_all(token, mark, first && has_prefix ? "" : " ");
    });
  }

  void add_word_piece(const FileField& decoder) {
    if (std::exchange(has_word_piece_, true))  // its cleanup alone is eleven searches
      return decoder.refuse("that is past the limit of one WordPiece step");
    const FileField given = decoder.at("prefix");
    const std::string_view prefix = given ? pattern(given) : "##";
    const bool cleans_up = !decoder.at("cleanup").is(false);
    steps_.emplace_back([=](std::string& token, bool first) {
      const bool continues = token.compare(0, prefix.size(), prefix) == 0;
      if (!first) token = continues ? token.substr(prefix.size()) : ' ' + token;
      if (cleans_up) close_up_punctuation(token);
    });
  }

  static std::string_view pattern(const FileField& field) {
    if (field.text_or_empty().size() > max_pattern_bytes)
      field.refuse("that is past the limit of " + std::to_string(max_pattern_bytes) + " bytes");
    return field.text_or_empty();
  }

  static std::string_view required_text(const FileField& field) {
    if (field.text_or_empty().empty()) field.refuse("must be a string that is not empty");
    return pattern(field);
  }

  static std::size_t count(const FileField& field) {
    const auto number = field ? natural_number<std::size_t>(field.json()) : 0;
    if (!number) field.refuse("must be a whole number, not negative");
    return number.value_or(0);
  }

  static void refuse(const FileField& decoder, const std::string& which) {
    decoder.at("type").refuse("no table of pieces can express such a decoder" +
                              (which.empty() ? which : ' ' + which));
  }

  std::vector<std::function<void(std::string& token, bool first)>> steps_;
  std::size_t given_steps_ = 0;  // each Sequence and Fuse too
  bool has_word_piece_ = false;
  bool is_fused_ = false;  // the tokens are now one string, so later steps see the whole text
};

}  // namespace tokenstop::detail
