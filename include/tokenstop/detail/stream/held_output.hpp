#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../../delta.hpp"
#include "../support/compiler.hpp"
#include "../support/emit_buffer.hpp"
#include "../support/utf8.hpp"
#include "recent_starts.hpp"

namespace tokenstop::detail {

template <class Payload>
using PayloadBuffer = std::conditional_t<has_payload<Payload>, EmitBuffer<Payload>, NoPayload>;

/// How many of a row's newest bytes and tokens may still be part of a stop.
struct Hold {
  std::size_t bytes = 0;
  std::size_t tokens = 0;
  bool is_erratic = false;  // the stops are so many that any token may well be held
};

/// A row's unreleased text, tokens and payloads, kept in line. It knows nothing of stops: it is
/// told how much to hold or to drop, counted back from the newest byte or token.
template <class Token, class Payload>
class HeldOutput {
 public:
  struct Released {
    std::string_view text;
    Span<const Token> tokens;
    Span<Payload> payloads;
    std::size_t consumed;
  };

  void reset(bool raw_bytes) noexcept {
    text_.clear();
    tokens_.clear();
    extents_.clear();
    starts_.forget();
    if constexpr (has_payload<Payload>) payloads_.clear();
    end_ = added_ = dropped_ = bits_ = 0;
    raw_bytes_ = raw_bytes;
  }

  /// Tokens that were added and have not been released, held and dropped ones alike.
  std::size_t withheld() const noexcept { return tokens_.size() + dropped_; }

  /// Where the caller may copy the next piece itself. It then gives the OR of its bytes to `saw`.
  TOKENSTOP_DETAIL_INLINE char* room(std::size_t bytes) { return text_.room(bytes); }
  void saw(unsigned bits) noexcept { bits_ |= bits; }

  TOKENSTOP_DETAIL_INLINE void add_copied(Token id, std::size_t bytes, Payload&& payload) {
    if constexpr (has_payload<Payload>) payloads_.push(std::move(payload));
    tokens_.push(id);
    extents_.push({end_, end_ + bytes});
    starts_.add(bytes);
    text_.commit(bytes);
    end_ += bytes;
    ++added_;
  }

  void add(Token id, std::string_view piece, Payload&& payload) {
    std::copy(piece.begin(), piece.end(), room(piece.size()));
    for (const char byte : piece) saw(static_cast<unsigned char>(byte));
    add_copied(id, piece.size(), std::move(payload));
  }

  /// Drops the newest tokens and their text.
  void drop_tokens(std::size_t count) noexcept {
    const std::size_t kept = tokens_.size() - count;
    truncate(extents_.held()[kept].start, kept);
  }

  /// Drops the newest bytes, and each token that has no text before the cut.
  void drop_bytes(std::size_t count) noexcept {
    truncate(end_ - count, tokens_kept(count, tokens_.size()));
  }

  /// Releases all that lies before both the held bytes and the held tokens.
  TOKENSTOP_DETAIL_INLINE Released release(Hold hold) {
    const std::size_t free_tokens = tokens_.size() - hold.tokens;
    std::uint64_t cut = end_ - hold.bytes;
    const std::size_t count = tokens_kept(hold.bytes, free_tokens);
    if (hold.tokens != 0) cut = (std::min)(cut, extents_.held()[free_tokens].start);
    extents_.release(count);
    return {release_text(static_cast<std::size_t>(end_ - cut)), tokens_.release(count),
            release_payloads(count), std::exchange(added_, 0)};
  }

  /// Most tokens leave at once and alone, and need not be queued. Where the hold is erratic,
  /// queueing them all costs less than guessing which.
  TOKENSTOP_DETAIL_INLINE Released add_copied_and_release(Token id, std::size_t bytes,
                                                          Payload&& payload, Hold hold) {
    const std::size_t passes_below = hold.is_erratic ? 0 : (std::max<std::size_t>)(bytes, 1);
    if (hold.bytes >= passes_below ||
        TOKENSTOP_DETAIL_RARELY(hold.tokens != 0 || !tokens_.empty())) {
      add_copied(id, bytes, std::move(payload));
      return release(hold);
    }
    if constexpr (has_payload<Payload>) payloads_.push(std::move(payload));
    text_.commit(bytes);
    end_ += bytes;
    passing_ = id;
    return {release_text(hold.bytes), {&passing_, 1}, release_payloads(1), 1};
  }

 private:
  struct Extent {  // where a token's piece lies in all the row's text
    std::uint64_t start, end;
  };

  /// How many of the first `candidates` tokens are kept if the newest `bytes` are cut off.
  TOKENSTOP_DETAIL_INLINE std::size_t tokens_kept(std::size_t bytes,
                                                  std::size_t candidates) const noexcept {
    const Span<Extent> extents = extents_.held();
    if (starts_.knows(bytes)) {
      // It never saw the tokens that were not queued, so it may count some from before them.
      const std::size_t cut_off = (std::min)(starts_.within(bytes), extents.size());
      return (std::min)(extents.size() - cut_off, candidates);
    }
    const std::uint64_t cut = end_ - bytes;
    std::size_t count = 0;
    while (count < candidates && (extents[count].start < cut || extents[count].end <= cut)) ++count;
    return count;
  }

  void truncate(std::uint64_t cut, std::size_t kept) noexcept {
    const std::size_t count = tokens_.size() - kept;
    dropped_ += count;
    tokens_.drop_last(count);
    extents_.drop_last(count);
    if constexpr (has_payload<Payload>) payloads_.drop_last(count);
    text_.drop_last(static_cast<std::size_t>(end_ - cut));
    end_ = cut;
  }

  Span<Payload> release_payloads([[maybe_unused]] std::size_t count) noexcept {
    if constexpr (has_payload<Payload>) {
      return payloads_.release(count);
    } else {
      return {};
    }
  }

  TOKENSTOP_DETAIL_INLINE std::string_view release_text(std::size_t held_bytes) {
    const std::size_t length = text_.size() - held_bytes;
    if (TOKENSTOP_DETAIL_RARELY(bits_ >= 0x80)) return release_characters(length);
    return {text_.release(length).data(), length};
  }

  /// An unfinished character stays held. If the row ends first, it is never released.
  TOKENSTOP_DETAIL_NOINLINE std::string_view release_characters(std::size_t length) {
    const std::string_view bytes(text_.held().data(), length);
    const auto [text, used] = raw_bytes_ ? Utf8Text{bytes, length} : decode_utf8(bytes, repaired_);
    text_.release(used);
    bits_ = text_.empty() ? 0 : bits_;
    return text;
  }

  EmitBuffer<char> text_;
  unsigned bits_ = 0;  // below 0x80 only if all of `text_` is ASCII
  Token passing_{};
  EmitBuffer<Token> tokens_;
  EmitBuffer<Extent> extents_;  // one per token
  RecentStarts starts_;         // of the queued tokens
  std::uint64_t end_ = 0;       // of all the row's text
  std::size_t added_ = 0;       // since the last release
  std::size_t dropped_ = 0;
  bool raw_bytes_ = false;
  PayloadBuffer<Payload> payloads_;  // one per token
  std::string repaired_;
};

}  // namespace tokenstop::detail
