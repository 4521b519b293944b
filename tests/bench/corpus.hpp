#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokenstop/base/detail/utf8.hpp>
#include <tokenstop/testing/detail/random.hpp>
#include <unordered_map>
#include <vector>

namespace bench {

using tokenstop::testing::detail::Random;

inline constexpr std::size_t row_length = 1024;
inline constexpr std::size_t corpus_length = 1024 * row_length;

/// Tokens, whose pieces point into `text`. Equal pieces have equal ids.
struct Corpus {
  template <class PieceLength>
  Corpus(std::string all_text, PieceLength piece_length) : text(std::move(all_text)) {
    std::unordered_map<std::string_view, std::int32_t> known;
    for (std::string_view rest = text; pieces.size() < corpus_length;) {
      if (rest.empty()) throw std::runtime_error("the corpus has too little text");
      pieces.push_back(rest.substr(0, piece_length(rest)));
      rest.remove_prefix(pieces.back().size());
      bytes += pieces.back().size();
      ids.push_back(known.emplace(pieces.back(), known.size() + 10).first->second);
    }
  }
  Corpus(const Corpus&) = delete;
  Corpus& operator=(const Corpus&) = delete;

  std::string text;
  std::vector<std::string_view> pieces;
  std::vector<std::int32_t> ids;
  std::size_t bytes = 0;
};

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Much as a BPE tokenizer cuts: a space if there is one, then a run of letters, of white space or
/// of other bytes, up to 12 bytes in all.
inline std::size_t word_piece(std::string_view text) {
  const auto kind = [](unsigned char byte) {
    return std::isalpha(byte) != 0 ? 0 : std::isspace(byte) != 0 ? 1 : 2;
  };
  const std::size_t first = text[0] == ' ' && text.size() > 1 ? 1 : 0;
  std::size_t length = first + 1;
  while (length < std::min<std::size_t>(12, text.size()) &&
         kind(static_cast<unsigned char>(text[length])) ==
             kind(static_cast<unsigned char>(text[first]))) {
    ++length;
  }
  return length;
}

/// Perl's manual, which is prose with code in it. Release notes, indexes and tables are left out.
inline Corpus english(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> pages;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (!has("delta") && !has("toc") && !has("uniprops") && !has("perlapi"))
      pages.push_back(entry.path());
  }
  std::sort(pages.begin(), pages.end());
  std::string text;
  for (const auto& page : pages) text += read_file(page);
  return {text, word_piece};
}

/// A file's characters of three bytes with an emoji after one in 16, cut every 1 to 7 bytes.
inline Corpus chinese(const std::filesystem::path& file) {
  const std::string source = read_file(file);
  Random random(1);
  std::string text;
  for (int pass = 0; pass < 8; ++pass) {
    for (std::size_t at = 0; at < source.size(); ++at) {
      if (tokenstop::detail::first_sequence(std::string_view(source).substr(at)).length != 3)
        continue;
      text.append(source, at, 3);
      if (random.one_in(16))
        text += "\xF0\x9F\x98" + std::string(1, static_cast<char>(0x80 + random.below(64)));
    }
  }
  return {text, [&](std::string_view /*rest*/) { return random.between(1, 7); }};
}

inline Corpus all_a() {
  Random random(2);
  return {std::string(7 * corpus_length, 'a'),
          [&](std::string_view /*rest*/) { return random.between(1, 7); }};
}

}  // namespace bench
