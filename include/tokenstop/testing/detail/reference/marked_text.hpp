#pragma once

#include "../../scenario.hpp"
#include "../lists.hpp"
#include "marker_search.hpp"

namespace tokenstop::testing::detail {

/// One visit to a section. Its bytes run from `start` to the marker that closes it.
struct SectionSpan {
  const PlainMarkup::Section* section;
  std::size_t start;
  const PlainMarkup::Marker* marker = nullptr;
  Range marker_bytes = {npos, npos};  // none, if the marker is a hidden token
  std::size_t closing_token = npos;
};

/// A row's bytes, divided into spans. A row with no markup has one, an answer.
class MarkedText {
 public:
  explicit MarkedText(const std::optional<PlainMarkup>& markup, bool keeps_blanks = false)
      : markup_(markup), keeps_blanks_(keeps_blanks) {
    static const PlainMarkup::Section unmarked{"", Channel::Answer};
    spans_.push_back({markup ? &markup->section(markup->start) : &unmarked, 0});
    if (markup) append(markup->prefill, 0);
    origin_ = bytes_.size();
  }

  const std::string& bytes() const { return bytes_; }
  const std::vector<SectionSpan>& spans() const { return spans_; }
  /// Where the prefill ends.
  std::size_t origin() const { return origin_; }
  const PlainMarkup::Section& section() const { return *spans_.back().section; }
  Channel channel() const { return section().channel; }

  void append(const std::string& piece, std::size_t token) {
    bytes_ += piece;
    read_on({}, token);
  }

  /// A hidden token ends every wait. Returns whether it may then be a marker.
  bool append_hidden(const std::string& piece, std::size_t token) {
    if (piece.empty()) return false;
    read_on({piece, false, true}, token);
    waiting_ = hidden_candidate(piece);
    const bool is_marker = waiting_.has_value();
    read_on({}, token);
    return is_marker;
  }

  /// An ending decides every byte. In a row that was cut, a marker that might have counted does.
  void end(bool is_cut, std::size_t token) {
    read_on({"", is_cut, true}, token);
    ended_ = true;
  }

  /// Where the undecided bytes begin.
  std::size_t decided() const {
    const auto& markers = spans_.back().section->markers;
    std::size_t first = bytes_.size();
    if (ended_) return first;
    if (!section().otherwise.empty())
      return (std::min)(header_start(), waiting_ ? waiting_->bytes.start : npos);
    if (markers.empty()) return first;
    const std::vector<Range> quotes = quotes_in(bytes_, spans_.back().start, section());
    const std::size_t read = first = waiting_ ? waiting_->bytes.end : first;
    for (const auto& marker : markers) {
      const std::size_t reach = (std::min)(marker.text.size(), read - spans_.back().start);
      for (std::size_t at = read - reach; at < first; ++at) {
        if (may_become(bytes_, {at, read}, marker.text) && !marker.hidden_only &&
            (!marker.leading || at == first_non_blank()) && !is_quoted({at, read + 1}, quotes)) {
          first = at;
        }
      }
    }
    if (waiting_) first = (std::min)(first, waiting_->bytes.start);
    return spans_.size() == 1 && drops_first_blanks_before(first) ? 0 : first;
  }

  /// A span's decided bytes, less those dropped at its start.
  Range text_of(std::size_t index) const {
    const SectionSpan& span = spans_[index];
    const std::size_t end = span.marker ? span.marker_bytes.start : decided();
    if (keeps_blanks_) return {(std::min)(span.start, end), end};
    if (index == 0 && span.section->channel == Channel::Answer) {
      return {span.marker && drops_first_blanks_before(end) ? end : 0, end};
    }
    return {(std::min)(bytes_.find_first_not_of("\r\n", span.start), end), end};
  }

  /// The channel of a token that has these bytes.
  Channel channel_of(Range piece) const {
    std::size_t index = 0;
    while (spans_[index].marker_bytes.end <= piece.start) ++index;
    const bool begins_in_marker = piece.start >= spans_[index].marker_bytes.start;
    const bool is_dropped = piece.end <= text_of(index).start;
    return begins_in_marker || is_dropped ? Channel::Hidden : spans_[index].section->channel;
  }

 private:
  /// What is known of the text after `bytes_`.
  struct Ahead {
    std::string hidden_piece = {};
    bool is_cut = false;
    bool ends_waits = false;
  };

  struct Candidate {
    std::string text;
    Range bytes;
    bool is_first;
  };

  std::size_t header_start() const {
    return (std::min)(bytes_.find_first_not_of("\r\n", spans_.back().start), bytes_.size());
  }

  std::size_t first_non_blank() const {
    return (std::min)(bytes_.find_first_not_of(blanks, spans_.back().start), bytes_.size());
  }

  /// Whether a marker at this byte of the first span would drop all before it.
  bool drops_first_blanks_before(std::size_t marker) const {
    constexpr std::size_t max_first_blanks = 16;
    return !keeps_blanks_ && spans_[0].section->channel == Channel::Answer &&
           marker <= max_first_blanks && bytes_.find_first_not_of(blanks) >= marker;
  }

  std::optional<Candidate> hidden_candidate(const std::string& piece) const {
    const std::size_t end = bytes_.size();
    if (is_quoted({end, end + 1}, quotes_in(bytes_, spans_.back().start, section()))) return {};
    const bool is_first = first_non_blank() == end;
    for (const auto& marker : section().markers) {
      if (marker.text == piece && (is_first || !marker.leading))
        return {{piece, {end, end}, is_first}};
    }
    return {};
  }

  std::optional<Candidate> spelled_candidate() const {
    const std::size_t start = spans_.back().start;
    const std::vector<Range> quotes = quotes_in(bytes_, start, section());
    std::optional<Candidate> first;
    for (const auto& marker : section().markers) {
      Range range{bytes_.find(marker.text, start), 0};
      for (; range.start != npos; range.start = bytes_.find(marker.text, range.start + 1)) {
        range.end = range.start + marker.text.size();
        if (range.end > refused_ && !is_quoted(range, quotes)) break;
      }
      const bool is_first = range.start == first_non_blank();
      if (range.start == npos || marker.hidden_only || (marker.leading && !is_first)) continue;
      if (!first || range.beats(first->bytes)) first = {marker.text, range, is_first};
    }
    const bool is_late =
        first && !section().otherwise.empty() && first->bytes.end > header_start() + max_header;
    return is_late ? std::nullopt : first;
  }

  /// The marker that the waiting candidate is. Null if it is none, and nothing if that is open.
  std::optional<const PlainMarkup::Marker*> judge(const Ahead& ahead) const {
    const bool is_hidden = waiting_->bytes.start == waiting_->bytes.end;
    const std::string text = bytes_.substr(waiting_->bytes.end, 600) + ahead.hidden_piece;
    const PlainMarkup::Marker* doubtful = nullptr;
    for (const auto& marker : section().markers) {
      if (marker.text != waiting_->text || (marker.leading && !waiting_->is_first)) continue;
      if (marker.hidden_only && !is_hidden) continue;
      Follows best = marker.followed_by.empty() ? Follows::Yes : Follows::No;
      for (const std::string& wanted : marker.followed_by) {
        best = (std::max)(best, follows(text, !ahead.ends_waits || ahead.is_cut, wanted));
      }
      if (best == Follows::Yes) return &marker;
      if (best == Follows::Maybe && !ahead.is_cut) return std::nullopt;
      if (best == Follows::Maybe && !doubtful) doubtful = &marker;
    }
    return doubtful;
  }

  bool is_no_header(const Ahead& ahead) const {
    const auto may_yet_come = [&](const PlainMarkup::Marker& marker) {
      return !marker.hidden_only &&
             (!marker.leading ||
              may_become(bytes_, {first_non_blank(), bytes_.size()}, marker.text));
    };
    const auto& markers = section().markers;
    if (first_non_blank() < bytes_.size() &&
        std::none_of(markers.begin(), markers.end(), may_yet_come)) {
      return true;
    }
    if (bytes_.size() - header_start() >= max_header) return true;
    if (!ahead.hidden_piece.empty()) return !hidden_candidate(ahead.hidden_piece);
    return ahead.ends_waits && !ahead.is_cut && header_start() < bytes_.size();
  }

  void read_on(const Ahead& ahead, std::size_t token) {
    static const PlainMarkup::Marker way_out;
    for (;;) {
      if (!waiting_) waiting_ = spelled_candidate();
      if (waiting_) {
        const std::optional<const PlainMarkup::Marker*> marker = judge(ahead);
        if (!marker) return;
        const Range range = waiting_->bytes;
        waiting_.reset();
        refused_ = range.end;
        if (*marker) close(**marker, (*marker)->to, range, token);
      } else if (!section().otherwise.empty() && is_no_header(ahead)) {
        close(way_out, section().otherwise, {header_start(), header_start()}, token);
      } else {
        return;
      }
    }
  }

  void close(const PlainMarkup::Marker& marker, const std::string& to, Range marker_bytes,
             std::size_t token) {
    refused_ = 0;
    spans_.back() = {spans_.back().section, spans_.back().start, &marker, marker_bytes, token};
    spans_.push_back({&markup_->section(to), marker_bytes.end});
  }

  static constexpr std::size_t max_header = 40;

  const std::optional<PlainMarkup>& markup_;
  bool keeps_blanks_;
  std::string bytes_;
  std::vector<SectionSpan> spans_;
  std::size_t origin_ = 0;
  std::size_t refused_ = 0;  // the markers that end by here were not followed as they must be
  std::optional<Candidate> waiting_;
  bool ended_ = false;
};

}  // namespace tokenstop::testing::detail
