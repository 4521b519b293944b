#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "../../base/detail/compiler.hpp"
#include "../../base/detail/emit_buffer.hpp"
#include "../channel.hpp"
#include "../delta.hpp"
#include "run.hpp"

namespace tokenstop::detail {

template <class Payload>
using PayloadBuffer = std::conditional_t<has_payload<Payload>, EmitBuffer<Payload>, NoPayload>;

/// A row's unreleased tokens, each with its payload, its channel and its place in the text.
template <class Token, class Payload>
class HeldTokens {
 public:
  struct Released {
    Span<const Token> ids;
    Span<const Channel> channels;
    Span<Payload> payloads;
  };

  void reset() noexcept {
    ids_.clear();
    channels_.clear();
    extents_.clear();
    if constexpr (has_payload<Payload>) payloads_.clear();
  }

  std::size_t size() const noexcept { return ids_.size(); }

  /// Where the piece of the token at `index` begins.
  Offset begin_of(std::size_t index) const noexcept { return extents_.held()[index].begin; }

  /// If this throws, nothing was added, and nothing was lost unless `lost_payloads`.
  TOKENSTOP_DETAIL_INLINE void add(Token id, Payload&& payload, Channel channel, Offset begin,
                                   Offset end) {
    ids_.reserve(1);
    channels_.reserve(1);
    extents_.reserve(1);
    if constexpr (has_payload<Payload>) payloads_.push(std::move(payload));
    ids_.push_reserved(id);
    channels_.push_reserved(channel);
    extents_.push_reserved({begin, end});
  }

  /// A payload threw while the held ones were being moved.
  bool lost_payloads() const noexcept {
    if constexpr (has_payload<Payload>) return payloads_.size() != size();
    return false;
  }

  /// How many of the first `count` tokens a cut keeps: those that have text before it, and the
  /// empty ones that lie at or before it.
  std::size_t kept_by(Offset cut, std::size_t count) const noexcept {
    const Span<Extent> extents = extents_.held();
    if (count == 0 || extents[count - 1].is_kept_by(cut)) return count;
    std::size_t kept = 0;
    while (extents[kept].is_kept_by(cut)) ++kept;
    return kept;
  }

  /// For each token that is not empty, begins in [from, to), and ends by `latest_end`.
  void set_channel(Channel channel, Offset from, Offset to, Offset latest_end) noexcept {
    if (from >= to) return;
    for (std::size_t index = size(); index != 0 && begin_of(index - 1) >= from;) {
      const auto [begin, end] = extents_.held()[--index];
      if (begin < to && begin < end && end <= latest_end) channels_.held()[index] = channel;
    }
  }

  /// Drops all but the first `count`.
  void truncate(std::size_t count) noexcept {
    ids_.drop_last(ids_.size() - count);
    channels_.drop_last(channels_.size() - count);
    extents_.drop_last(extents_.size() - count);
    if constexpr (has_payload<Payload>) payloads_.drop_last(payloads_.size() - count);
  }

  Released release(std::size_t count) noexcept {
    extents_.release(count);
    Span<Payload> payloads;
    if constexpr (has_payload<Payload>) payloads = payloads_.release(count);
    return {ids_.release(count), channels_.release(count), payloads};
  }

 private:
  struct Extent {
    bool is_kept_by(Offset cut) const noexcept { return begin < cut || end <= cut; }
    Offset begin, end;
  };

  EmitBuffer<Token> ids_;
  EmitBuffer<Channel> channels_;
  EmitBuffer<Extent> extents_;
  PayloadBuffer<Payload> payloads_;
};

}  // namespace tokenstop::detail
