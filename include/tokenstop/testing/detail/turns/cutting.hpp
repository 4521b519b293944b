#pragma once

#include "../../parser_profile.hpp"
#include "../lists.hpp"
#include "../random.hpp"
#include "writer.hpp"

namespace tokenstop::testing::detail::turns {

using Cuts = std::vector<std::size_t>;  // offsets, in order; one that comes twice is an empty piece

/// Cuts one text into pieces, in the ways that a profile allows.
class Cutter {
 public:
  Cutter(const std::string& text, const Format& format, const std::vector<TurnFeature>& without)
      : text_(text),
        splits_(!contains(without, TurnFeature::SplitMarkers)),
        joins_(!contains(without, TurnFeature::JoinedMarkers)),
        has_empty_pieces_(!contains(without, TurnFeature::EmptyPieces)),
        joints_(text.size() + 1, Joint::InCharacter) {
    for (std::size_t at = 0; at < text.size();) {
      const std::string_view unit = unit_at(text, at, format);
      const bool is_token = contains(format.tokens, unit);
      if (is_token) joints_[at] = Joint::ByToken;
      for (std::size_t inner = 1; inner < unit.size(); ++inner) {
        if (!tokenstop::detail::is_continuation(unit[inner])) joints_[at + inner] = Joint::InToken;
      }
      at += unit.size();
      joints_[at] = is_token ? Joint::ByToken : Joint::InText;
    }
  }

  Cuts everywhere() const {
    return cuts_where([](std::size_t) { return true; });
  }
  Cuts at_random(Random& random, std::size_t one_in) const {
    return cuts_where([&](std::size_t) { return random.one_in(one_in); });
  }
  Cuts as_a_tokenizer(Random& random) const {
    return cuts_where([&](std::size_t at) {
      return joints_[at] == Joint::InText ? random.one_in(3) : joints_[at] == Joint::ByToken;
    });
  }

  static Cuts with_empty_pieces(Cuts cuts, Random& random) {
    for (const std::size_t at : Cuts(cuts)) {
      if (random.one_in(4)) cuts.push_back(at);
    }
    std::sort(cuts.begin(), cuts.end());
    return cuts;
  }

  /// At those of `cuts` that are allowed, and wherever the text must be cut.
  std::vector<std::string> pieces(const Cuts& cuts) const {
    std::vector<std::string> pieces;
    std::size_t begin = 0;
    for (std::size_t at = 1; at <= text_.size(); ++at) {
      const bool must_cut = at == text_.size() || (!joins_ && joints_[at] == Joint::ByToken);
      const auto [first, end] = std::equal_range(cuts.begin(), cuts.end(), at);
      if (!must_cut && !(may_cut(at) && first != end)) continue;
      pieces.push_back(text_.substr(begin, at - begin));
      if (has_empty_pieces_ && end - first > 1) pieces.emplace_back();
      begin = at;
    }
    return pieces;
  }

 private:
  enum class Joint : std::uint8_t { InCharacter, InToken, ByToken, InText };

  bool may_cut(std::size_t at) const {
    return joints_[at] != Joint::InCharacter && (splits_ || joints_[at] != Joint::InToken);
  }

  template <class Choose>
  Cuts cuts_where(Choose choose) const {
    Cuts cuts;
    for (std::size_t at = 1; at < text_.size(); ++at) {
      if (may_cut(at) && choose(at)) cuts.push_back(at);
    }
    return cuts;
  }

  std::string text_;
  bool splits_;
  bool joins_;
  bool has_empty_pieces_;
  std::vector<Joint> joints_;  // what stands between each byte and the one before it
};

}  // namespace tokenstop::testing::detail::turns
