#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "../../scenario.hpp"
#include "../lists.hpp"

namespace tokenstop::testing::detail {

inline constexpr const char* blanks = " \t\r\n";

struct Range {
  std::size_t start, end;
};

/// Whether the bytes in `range` are a proper prefix of `whole`.
inline bool may_become(const std::string& bytes, Range range, const std::string& whole) {
  const std::size_t length = range.end - range.start;
  return length < whole.size() && bytes.compare(range.start, length, whole, 0, length) == 0;
}

/// One stay in a section. Its bytes run from `start` to the marker that closes it.
struct Stay {
  const PlainMarkup::Section* section;
  std::size_t start;
  const PlainMarkup::Marker* marker = nullptr;
  Range marker_bytes = {npos, npos};  // none, if the marker is a hidden token
  std::size_t closing_token = npos;
};

/// A row's bytes, divided into stays. A row with no markup has one, an answer.
class MarkedText {
 public:
  explicit MarkedText(const std::optional<PlainMarkup>& markup) : markup_(markup) {
    static const PlainMarkup::Section unmarked{"", Channel::Answer};
    stays_.push_back({markup ? &markup->section(markup->start) : &unmarked, 0});
  }

  const std::string& bytes() const { return bytes_; }
  const std::vector<Stay>& stays() const { return stays_; }
  Channel channel() const { return stays_.back().section->channel; }

  void append(const std::string& piece, std::size_t token) {
    bytes_ += piece;
    while (close_at_first_marker(token)) {
    }
  }

  /// The marker that a hidden token with this piece would be, if any.
  const PlainMarkup::Marker* hidden_marker(const std::string& piece) const {
    for (const auto& marker : stays_.back().section->markers) {
      const bool counts = !marker.leading || first_non_blank() == bytes_.size();
      if (marker.text == piece && counts) return &marker;
    }
    return nullptr;
  }

  /// Returns whether the hidden token's piece is a marker.
  bool append_hidden(const std::string& piece, std::size_t token) {
    const PlainMarkup::Marker* const marker = hidden_marker(piece);
    if (marker) close(*marker, {bytes_.size(), bytes_.size()}, token);
    return marker != nullptr;
  }

  /// An ending decides every byte.
  void end() { ended_ = true; }

  /// Where the undecided bytes begin.
  std::size_t decided() const {
    const auto& markers = stays_.back().section->markers;
    std::size_t first = bytes_.size();
    if (ended_ || markers.empty()) return first;
    for (const auto& marker : markers) {
      const std::size_t reach = (std::min)(marker.text.size(), bytes_.size() - stays_.back().start);
      for (std::size_t at = bytes_.size() - reach; at < first; ++at) {
        if (may_become(bytes_, {at, bytes_.size()}, marker.text) &&
            (!marker.leading || at == first_non_blank())) {
          first = at;
        }
      }
    }
    return stays_.size() == 1 && drops_first_blanks_before(first) ? 0 : first;
  }

  /// A stay's decided bytes, less those dropped at its start.
  Range text_of(std::size_t index) const {
    const Stay& stay = stays_[index];
    const std::size_t end = stay.marker ? stay.marker_bytes.start : decided();
    if (index == 0 && stay.section->channel == Channel::Answer) {
      return {stay.marker && drops_first_blanks_before(end) ? end : 0, end};
    }
    return {(std::min)(bytes_.find_first_not_of("\r\n", stay.start), end), end};
  }

  /// The channel of a token that has these bytes.
  Channel channel_of(Range piece) const {
    std::size_t index = 0;
    while (stays_[index].marker_bytes.end <= piece.start) ++index;
    const bool begins_in_marker = piece.start >= stays_[index].marker_bytes.start;
    const bool is_dropped = piece.end <= text_of(index).start;
    return begins_in_marker || is_dropped ? Channel::Hidden : stays_[index].section->channel;
  }

 private:
  std::size_t first_non_blank() const {
    return (std::min)(bytes_.find_first_not_of(blanks, stays_.back().start), bytes_.size());
  }

  /// Whether a marker at this byte of the first stay would drop all before it.
  bool drops_first_blanks_before(std::size_t marker) const {
    constexpr std::size_t max_first_blanks = 16;
    return stays_[0].section->channel == Channel::Answer && marker <= max_first_blanks &&
           bytes_.find_first_not_of(blanks) >= marker;
  }

  bool close_at_first_marker(std::size_t token) {
    const PlainMarkup::Marker* winner = nullptr;
    Range first{npos, npos};
    for (const auto& marker : stays_.back().section->markers) {
      const std::size_t at = bytes_.find(marker.text, stays_.back().start);
      if (at == npos || (marker.leading && at != first_non_blank())) continue;
      const std::size_t end = at + marker.text.size();
      if (end < first.end || (end == first.end && at < first.start)) {
        winner = &marker;
        first = {at, end};
      }
    }
    if (winner) close(*winner, first, token);
    return winner != nullptr;
  }

  void close(const PlainMarkup::Marker& marker, Range marker_bytes, std::size_t token) {
    stays_.back() = {stays_.back().section, stays_.back().start, &marker, marker_bytes, token};
    stays_.push_back({&markup_->section(marker.to), marker_bytes.end});
  }

  const std::optional<PlainMarkup>& markup_;
  std::string bytes_;
  std::vector<Stay> stays_;
  bool ended_ = false;
};

}  // namespace tokenstop::testing::detail
