#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../base/detail/compiler.hpp"
#include "../delta.hpp"
#include "held_text.hpp"
#include "held_tokens.hpp"
#include "hidden_pieces.hpp"
#include "part_splitter.hpp"

namespace tokenstop::detail {

/// A row's unreleased text, tokens and parts, kept in line. It knows nothing of rules: it is
/// told what to hold and where to cut. Only `room`, the `reserve`s and `add` can fail.
template <class Token, class Payload>
class HeldOutput {
 public:
  struct Released {
    std::string_view text;
    typename HeldTokens<Token, Payload>::Released tokens;
  };

  void reset(bool raw_bytes, const CompiledSection* start, Offset origin) noexcept {
    text_.reset(raw_bytes, origin);
    tokens_.reset();
    hidden_.reset();
    parts_.reset(start, origin);
    emitted_ = 0;
  }

  void free_buffers() noexcept {
    text_ = {};
    tokens_ = {};
    hidden_ = {};
  }

  const HeldText& text() const noexcept { return text_; }
  const HiddenPieces& hidden() const noexcept { return hidden_; }
  const PartSplitter& parts() const noexcept { return parts_; }
  std::size_t tokens() const noexcept { return tokens_.size(); }
  std::size_t emitted() const noexcept { return emitted_; }
  bool lost_payloads() const noexcept { return tokens_.lost_payloads(); }

  char* room(std::size_t length) { return text_.room(length); }
  void reserve_markers(std::size_t count) { parts_.reserve(count, hidden_.size() + 1); }
  void reserve_hidden(std::size_t length) { hidden_.reserve(length); }

  /// Adds a token whose piece has been written to `room`.
  TOKENSTOP_DETAIL_INLINE void add(Token id, Payload&& payload, Channel channel, std::size_t length,
                                   bool is_ascii) {
    text_.reserve_decoding(length, is_ascii);
    tokens_.add(id, std::move(payload), channel, text_.end(), text_.end() + length);
    text_.commit(length);
  }

  void add_hidden(std::string_view piece, Offset offset, HiddenPieces::Role role,
                  bool is_armed) noexcept {
    hidden_.add(piece, offset, role, is_armed);
  }

  /// These blanks, with which a section begins, are in no part.
  void drop_blanks(Offset begin, Offset end) noexcept {
    if (begin == end) return;
    parts_.begin_text_at(end);
    tokens_.set_channel(Channel::Hidden, begin, end, end);
  }

  /// `marker` lies in [begin, end). Tokens may have come after it while it was a candidate.
  void close_part(Offset begin, Offset end, const CompiledMarker& marker, bool is_hidden) noexcept {
    const std::size_t tokens = emitted_ + tokens_.kept_by(end, tokens_.size());
    parts_.close(begin, {&marker, end, is_hidden, tokens, hidden_.end()});
    tokens_.set_channel(Channel::Hidden, begin, end, ~Offset{0});
    tokens_.set_channel(marker.to->channel, end, text_.end(), ~Offset{0});
  }

  /// Drops the newest tokens and their text.
  void drop_tokens(std::size_t count) noexcept {
    if (count == 0) return;
    assert(count <= tokens_.size());
    text_.truncate(tokens_.begin_of(tokens_.size() - count));
    tokens_.truncate(tokens_.size() - count);
  }

  /// Drops the text from `cut` on, and each token that lies past it.
  void drop_text(Offset cut) noexcept {
    text_.truncate(cut);
    tokens_.truncate(tokens_.kept_by(cut, tokens_.size()));
    parts_.close_at(cut);
  }

  /// Releases all that lies before both the byte at `cut` and the newest `held_tokens`. With
  /// `holds_hidden`, the hidden pieces that lie at the cut itself stay.
  TOKENSTOP_DETAIL_INLINE Released release(Offset cut, std::size_t held_tokens,
                                           bool holds_hidden) noexcept {
    assert(held_tokens <= tokens_.size());
    const std::size_t free_tokens = tokens_.size() - held_tokens;
    const std::size_t count = tokens_.kept_by(cut, free_tokens);
    if (held_tokens != 0) cut = (std::min)(cut, tokens_.begin_of(free_tokens));
    emitted_ += count;
    const std::size_t hidden_at_cut = holds_hidden ? 0 : SIZE_MAX;
    if (parts_.exist())
      return {parts_.release({text_, hidden_, cut, hidden_at_cut, emitted_}),
              tokens_.release(count)};
    while (hidden_.has_before(cut, hidden_at_cut)) hidden_.release();
    return {text_.release(cut, false), tokens_.release(count)};
  }

 private:
  HeldText text_;
  HeldTokens<Token, Payload> tokens_;
  HiddenPieces hidden_;
  PartSplitter parts_;
  std::size_t emitted_ = 0;
};

}  // namespace tokenstop::detail
