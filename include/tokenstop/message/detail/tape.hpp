#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../stream/delta.hpp"
#include "../../stream/markup.hpp"

namespace tokenstop::detail {

/// What the model wrote and the reader has yet to settle: the exact bytes, hidden tokens too, and
/// what each run of them is if it proves to be no call. Offsets count from the row's first byte.
class Tape {
 public:
  enum class Kind : std::uint8_t {
    Text,
    CallMarker,  ///< or a call's header. It is text only beside a call that is given back
    Marker,      ///< any other
    Hidden,      ///< a token that the client must not read
    Opening,     ///< it has no bytes: the stream says that a call may begin here
  };

  struct Run {
    std::size_t end;
    Kind kind;
    Channel channel;  ///< the answer or the reasoning
    bool is_call;     ///< the stream took it for a call's
    bool is_thinking;
  };

  using Section = Markup::Section;

  explicit Tape(const Section& start) : section_(&start) { enter(start); }

  const Section& section() const { return *section_; }
  bool empty() const { return runs_.empty(); }
  const Run& front() const { return runs_.front(); }
  std::size_t begin() const { return begin_; }
  std::size_t end() const { return origin_ + bytes_.size(); }

  std::string_view view(std::size_t from, std::size_t to) const {
    assert(begin_ <= from && from <= to && to <= end());
    return {bytes_.data() + (from - origin_), to - from};
  }

  bool is_unseen(std::size_t offset) const {
    const auto run = std::partition_point(runs_.begin(), runs_.end(),
                                          [&](const Run& each) { return each.end <= offset; });
    return run != runs_.end() && (run->kind == Kind::Marker || run->kind == Kind::Hidden);
  }

  /// Where the thinking ends that is under way at `offset`, if it has. Ask in rising order.
  std::optional<std::size_t> thinking_end(std::size_t offset) {
    while (!thinking_ends_.empty() && thinking_ends_.front() <= offset) thinking_ends_.pop_front();
    return thinking_ends_.empty() ? std::nullopt : std::optional(thinking_ends_.front());
  }

  /// A marker leads to `to`. `otherwise` is a header's.
  void enter(const Section& to, const Section* otherwise = nullptr) {
    const Section& from = *std::exchange(section_, &to);
    const bool is_call = to.channel == Channel::ToolCall;
    const bool was_thinking = is_thinking_;
    is_thinking_ =
        to.channel == Channel::Reasoning || (is_call && was_thinking && ends_as(from, to));
    if (was_thinking && !is_thinking_) thinking_ends_.push_back(end());

    const bool was_call = from.channel == Channel::ToolCall || is_call_header_;
    is_call_header_ = was_call && to.channel == Channel::Hidden && !otherwise;
    marker_kind_ =
        is_call || (was_call && was_thinking == is_thinking_) ? Kind::CallMarker : Kind::Marker;
    if (!is_call && !is_call_header_) {
      channel_ = (otherwise ? *otherwise : to).channel == Channel::Reasoning ? Channel::Reasoning
                                                                             : Channel::Answer;
    }
    if (is_call) runs_.push_back({end(), Kind::Opening, channel_, true, is_thinking_});
  }

  void append(Segment::Kind given, std::string_view text) {
    Kind kind = given == Segment::Text      ? Kind::Text
                : given == Segment::Skipped ? marker_kind_
                                            : Kind::Hidden;
    if (kind == Kind::Text && section_->channel == Channel::Hidden)
      kind = is_call_header_ ? Kind::CallMarker : Kind::Marker;
    const Run run{end() + text.size(), kind, channel_, section_->channel == Channel::ToolCall,
                  is_thinking_};
    if (begin_ - origin_ > bytes_.size() / 2)
      bytes_.erase(0, begin_ - std::exchange(origin_, begin_));
    bytes_ += text;
    if (!runs_.empty() && is_alike(runs_.back(), run)) {
      runs_.back().end = run.end;
    } else {
      runs_.push_back(run);
    }
  }

  void skip_opening() {
    assert(front().kind == Kind::Opening);
    runs_.pop_front();
  }

  /// Gives up all before `to`, and shows `visit(run, text)` what of it is text or a call's marker.
  /// Within a call, every marker is the call's.
  template <class Visit>
  void settle(std::size_t to, Visit visit, bool is_call = false) {
    while (begin_ < to) {
      const Run run = front();
      const std::string_view text = view(begin_, (std::min)(run.end, to));
      begin_ += text.size();
      if (run.end <= to) runs_.pop_front();
      if (run.kind == Kind::Text || run.kind == Kind::CallMarker ||
          (is_call && run.kind == Kind::Marker))
        visit(run, text);
    }
  }

 private:
  static bool is_alike(const Run& one, const Run& other) {
    return one.kind == other.kind && one.channel == other.channel && one.is_call == other.is_call &&
           one.is_thinking == other.is_thinking;
  }

  /// A call is within the thinking if the thinking's own closer would end it.
  static bool ends_as(const Section& from, const Section& call) {
    for (const Markup::Marker& closer : from.markers) {
      for (const Markup::Marker& marker : call.markers) {
        if (marker.text == closer.text && marker.to == closer.to &&
            (marker.to != call.name || &from == &call))
          return true;
      }
    }
    return false;
  }

  std::string bytes_;
  std::size_t origin_ = 0;  // of `bytes_`
  std::size_t begin_ = 0;
  std::deque<Run> runs_;
  std::deque<std::size_t> thinking_ends_;

  // Of the section that the stream is in.
  const Section* section_;
  Channel channel_ = Channel::Answer;
  Kind marker_kind_ = Kind::Marker;
  bool is_thinking_ = false;
  bool is_call_header_ = false;
};

}  // namespace tokenstop::detail
