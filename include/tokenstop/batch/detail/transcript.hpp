#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <string_view>
#include <utility>

#include "../../base/detail/emit_buffer.hpp"
#include "../../stream/delta.hpp"
#include "../../stream/detail/held_tokens.hpp"

namespace tokenstop::detail {

/// All that a row of a batch has released, and how much of it the callback has been given.
template <class Token, class Payload>
class Transcript {
 public:
  /// If this throws, the delta is not recorded at all.
  void record(const Delta<Token, Payload>& delta) {
    text_.reserve(delta.text.size());
    tokens_.reserve(delta.tokens.size());
    channels_.reserve(delta.channels.size());
    parts_.reserve(delta.parts.size());
    markers_.reserve(delta.markers.size());
    segments_.reserve(delta.segments.size());
    std::size_t segment_bytes = 0;
    for (const Segment& segment : delta.segments) segment_bytes += segment.text.size();
    segment_bytes_.reserve(segment_bytes);
    entries_.clear();
    entries_.reserve(parts_.size() + delta.parts.size());
    if constexpr (has_payload<Payload>) record_payloads(delta.payloads);

    for (const PartDelta& part : delta.parts) {
      // An entry that only closes its part has no place in the text.
      const auto offset = part.text.empty() ? 0 : part.text.data() - delta.text.data();
      assert(offset >= 0 && static_cast<std::size_t>(offset) <= delta.text.size());
      record_part(part, text_.size() + static_cast<std::size_t>(offset));
    }
    for (MarkerDelta marker : delta.markers) {
      marker.offset += text_.size() - delivered_.bytes;
      markers_.push_reserved(marker);
    }
    for (const Segment& segment : delta.segments) {
      segments_.push_reserved(segment);
      segment_bytes_.append_reserved(segment.text.data(), segment.text.size());
    }
    text_.append_reserved(delta.text.data(), delta.text.size());
    for (const Token id : delta.tokens) tokens_.push_reserved(id);
    for (const Channel channel : delta.channels) channels_.push_reserved(channel);
    has_tool_call_ = delta.has_tool_call;
  }

  bool has_undelivered() const noexcept {
    return delivered_.bytes < text_.size() || delivered_.tokens < tokens_.size() ||
           delivered_.parts < parts_.size() || !markers_.empty() || !segments_.empty();
  }

  /// Fills in what was recorded since the last time.
  void take_undelivered(Delta<Token, Payload>& delta) noexcept {
    view(std::exchange(delivered_, {text_.size(), tokens_.size(), parts_.size()}), delta);
    const Span<MarkerDelta> markers = markers_.release(markers_.size());
    delta.markers = {markers.data(), markers.size()};
    const Span<Segment> segments = segments_.release(segments_.size());
    for (Segment& segment : segments) {
      segment.text = {segment_bytes_.release(segment.text.size()).data(), segment.text.size()};
    }
    delta.segments = {segments.data(), segments.size()};
  }

  void view_all(Delta<Token, Payload>& delta) noexcept { view({}, delta); }

 private:
  struct Place {
    std::size_t bytes = 0, tokens = 0, parts = 0;
  };

  struct PartInText {
    PartDelta labels;  // its `text` is not used, since the transcript's own may move
    std::size_t begin, end;
  };

  void record_payloads(Span<Payload> payloads) {
    // A payload that throws while the others are moved takes them, and so their tokens, with it.
    const std::size_t wanted = payloads_.size() + payloads.size();
    const ScopeExit keep_in_line([&] {
      if (payloads_.size() == wanted) return;
      const std::size_t kept = (std::min)(payloads_.size(), tokens_.size());
      payloads_.drop_last(payloads_.size() - kept);
      channels_.drop_last(channels_.size() - (std::min)(channels_.size(), kept));
      tokens_.drop_last(tokens_.size() - kept);
      delivered_.tokens = (std::min)(delivered_.tokens, kept);
    });
    for (Payload& payload : payloads) payloads_.push(std::move(payload));
  }

  void record_part(const PartDelta& part, std::size_t begin) noexcept {
    if (parts_.empty() || parts_.held().end()[-1].labels.index != part.index) {
      parts_.push_reserved({part, begin, begin});
    }
    PartInText& last = parts_.held().end()[-1];
    last.end += part.text.size();
    last.labels.closed = part.closed;
    delivered_.parts = (std::min)(delivered_.parts, parts_.size() - 1);
  }

  template <class T>
  static Span<T> tail(const EmitBuffer<T>& buffer, std::size_t first) noexcept {
    if (first >= buffer.size()) return {};
    return {buffer.held().data() + first, buffer.size() - first};
  }

  void view(Place from, Delta<Token, Payload>& delta) noexcept {
    const char* const text = text_.held().data();
    entries_.clear();
    for (auto [entry, begin, end] : tail(parts_, from.parts)) {
      begin = (std::max)(begin, (std::min)(from.bytes, end));
      entry.text = {text + begin, end - begin};
      entries_.push_reserved(entry);
    }
    delta.text = {text + from.bytes, text_.size() - from.bytes};
    delta.tokens = tail(tokens_, from.tokens);
    if constexpr (has_payload<Payload>) delta.payloads = tail(payloads_, from.tokens);
    delta.channels = tail(channels_, from.tokens);
    delta.parts = entries_.held();
    delta.has_tool_call = has_tool_call_;
  }

  EmitBuffer<char> text_;
  EmitBuffer<Token> tokens_;
  PayloadBuffer<Payload> payloads_;
  EmitBuffer<Channel> channels_;
  EmitBuffer<PartInText> parts_;
  EmitBuffer<PartDelta> entries_;    // those of the last view
  EmitBuffer<MarkerDelta> markers_;  // only the undelivered ones, since a Result has none
  EmitBuffer<Segment> segments_;     // the same. Till then, their views give only a length
  EmitBuffer<char> segment_bytes_;
  Place delivered_;
  bool has_tool_call_ = false;
};

}  // namespace tokenstop::detail
