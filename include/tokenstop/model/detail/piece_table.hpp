#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "../../base/detail/escape.hpp"
#include "checkpoint_files.hpp"
#include "checkpoint_filter.hpp"
#include "decoder.hpp"
#include "tokenizer.hpp"

namespace tokenstop::detail {

/// Each token's bytes in the middle of a text, then at its start, all in one string.
class PieceTable {
 public:
  PieceTable() = default;

  explicit PieceTable(const std::vector<std::string>& pieces) {
    for (const std::string& piece : pieces) {
      for (int copy = 0; copy < 2; ++copy) offsets_.push_back((bytes_ += piece).size());
    }
  }

  /// Of two added tokens with one id, the later counts.
  PieceTable(CheckpointFiles& files, const std::vector<AddedToken>& added) {
    const std::vector<Spelling> spellings = read_spellings(files, added);
    const Decoder decoder(files);
    if (files.error()) return;
    offsets_.reserve(2 * spellings.size() + 1);
    for (const auto& [text, is_verbatim] : spellings) {
      for (const bool first : {false, true}) {
        bytes_ += is_verbatim ? std::string(text) : decoder.decode(text, first);
        offsets_.push_back(bytes_.size());
      }
    }
  }

  std::size_t size() const noexcept { return offsets_.size() / 2; }

  std::string_view piece(std::uint64_t id, bool first) const noexcept {
    if (id >= size()) return {};
    const std::size_t entry = 2 * static_cast<std::size_t>(id) + (first ? 1 : 0);
    return {bytes_.data() + offsets_[entry], offsets_[entry + 1] - offsets_[entry]};
  }

 private:
  struct Spelling {
    std::string_view text;
    bool is_verbatim = true;  // so an id that no token has is empty
  };

  static std::vector<Spelling> read_spellings(CheckpointFiles& files,
                                              const std::vector<AddedToken>& added) {
    std::vector<Spelling> spellings;
    const auto put = [&](std::optional<std::size_t> id, Spelling spelling, const FileField& place) {
      if (files.error()) return;
      if (!id || *id >= max_vocabulary_size) {
        return files.fail(place.place() + ": the token " + quote(cut_short(spelling.text, 40)) +
                          " must have an id from 0 to " + std::to_string(max_vocabulary_size - 1));
      }
      if (*id >= spellings.size()) spellings.resize(*id + 1);
      spellings[*id] = spelling;
    };
    const FileField vocabulary = files.tokenizer().at("model").at("vocab");
    if (!vocabulary.is_object() && !vocabulary.is_list())
      vocabulary.refuse("must be an object or a list");
    for_each_in_vocabulary(vocabulary, [&](std::string_view text, std::optional<std::size_t> id) {
      put(id, {text, false}, vocabulary);
    });
    for (const AddedToken& token : added)
      put(token.id, {token.text(), !is_indentation(token.text())}, token.entry);
    return spellings;
  }

  /// Gemma lists runs of U+2581 among its added tokens, and means spaces by them.
  static bool is_indentation(std::string_view text) {
    constexpr std::string_view space_mark = "\xE2\x96\x81";
    while (text.substr(0, space_mark.size()) == space_mark) text.remove_prefix(space_mark.size());
    return text.empty();
  }

  std::string bytes_;
  std::vector<std::size_t> offsets_ = {0};
};

}  // namespace tokenstop::detail
