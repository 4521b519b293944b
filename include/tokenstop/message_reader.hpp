#pragma once

/// A row's reasoning, answer and tool calls. Needs nlohmann/json: link tokenstop::message.

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "chat_request.hpp"
#include "delta.hpp"
#include "detail/message/call_reader.hpp"
#include "detail/message/message_builder.hpp"
#include "message.hpp"
#include "stream.hpp"  // so that a reader's or a writer's header is all that a program needs

namespace tokenstop {

enum class CallDelivery : std::uint8_t {
  Streamed,  ///< as they are written
  Whole,     ///< each once it is whole, for a client that must never see half a call
};

/// Turns one row's deltas, from a Stream or a loop, into events and a Message.
///
///     Stream stream(request.rules);
///     MessageReader reader(request);
///     while (!stream.finished()) {
///       const auto id = sample();
///       for (const MessageEvent& event : reader.read(stream.push(id, piece_of(id)))) send(event);
///     }
///     run(reader.message().calls);
///
/// It needs nothing else to live, and a copy forks it.
class MessageReader {
 public:
  /// Throws Error if the request's rules have `raw_bytes`.
  template <class Token>
  explicit MessageReader(const ChatRequest<Token>& request,
                         CallDelivery delivery = CallDelivery::Streamed)
      : context_(request.context_),
        markup_(request.rules.markup),
        hides_tokens_(!request.rules.hidden.empty()),
        section_(markup_ ? &markup_->start() : nullptr),
        calls_(*context_),
        out_(delivery == CallDelivery::Whole, context_->tools.parallel) {
    if (request.rules.raw_bytes) detail::raise(Error("MessageReader: raw_bytes is no text"));
    if (section_ && section_->channel == Channel::ToolCall) open_block({});
  }

  /// Give it every delta of the row, in order. The events last until the next call. If memory
  /// fails, this throws, and the message has then ended as Error.
  template <class Token, class Payload>
  const std::vector<MessageEvent>& read(const Delta<Token, Payload>& delta) {
    out_.events.clear();
    if (out_.message.reason) return out_.events;
    out_.message.reason = Reason::Error;  // and so it stays, if anything below throws
    read_text(delta.text, delta.parts, delta.markers);
    if (delta.reason) end(detail::is_cut(*delta.reason));
    if (delta.reason) out_.message.stop_string = delta.stop_string;
    out_.message.reason = delta.reason;
    return out_.events;
  }

  /// All that has been read so far.
  const Message& message() const noexcept { return out_.message; }

 private:
  using Opening = detail::CallReader::Opening;

  /// Markers cut the text into spans. A part has all of its span but the first blanks.
  void read_text(std::string_view text, Span<const PartDelta> parts,
                 Span<const MarkerDelta> markers) {
    if (!markup_) return out_.add_text(Channel::Answer, text);
    const PartDelta* part = parts.begin();
    std::size_t begin = marker_left_;
    const auto read_up_to = [&](std::size_t end) {
      assert(end <= text.size());
      std::size_t own = 0;
      for (; part != parts.end(); own += part++->text.size()) {
        if (!part->text.empty() && part->text.data() >= text.data() + end) break;
      }
      if (begin < end) read_span(text.substr(begin, end - begin), own);
    };
    for (const MarkerDelta& marker : markers) {
      read_up_to(marker.offset);
      read_marker(marker);
      begin = marker.offset + marker.length;
    }
    read_up_to(text.size());
    marker_left_ = begin - (std::min)(begin, text.size());
  }

  void read_span(std::string_view span, std::size_t own) {
    if (is_in_block_) return calls_.read(span, out_);
    if (section_->channel == Channel::Hidden) return;
    if (out_.has_tentative_calls()) {
      calls_.keep(span);
      if (!detail::trim(span).empty()) calls_.give_back(out_);
      return;
    }
    // A marker that was given back is text, and so are the line breaks after it.
    assert(own <= span.size());
    out_.add_text(section_->channel, follows_text_ ? span : span.substr(span.size() - own));
  }

  void read_marker(const MarkerDelta& marker) {
    const Markup::Section& from = *std::exchange(section_, &named(marker.to));
    const Channel channel = section_->channel;
    const bool closes_thinking = channel == Channel::Answer || channel == Channel::Hidden;
    const bool is_opener = channel == Channel::ToolCall && (!is_in_block_ || &from == section_);
    follows_text_ = false;
    if (is_in_block_ && !is_opener && !(is_tentative_ && closes_thinking)) {
      if (marker.length == 0 && !marker.text.empty()) calls_.leave_out(marker.text);
      calls_.read(marker.text, out_);
      if (detail::is_inside_call(*section_)) return;
      close_block(false);
      follows_text_ = out_.has_given_back();
    } else if (is_in_block_) {
      close_block(!is_opener);  // the thinking's close completes no call
    } else if (!is_opener && !closes_thinking && out_.has_tentative_calls()) {
      calls_.keep(written(marker));
    }
    if (closes_thinking) confirm_calls();
    if (!is_opener) return;
    if (&from != section_) {
      is_tentative_ = context_->knows_tools() && from.channel == Channel::Reasoning;
      stood_on_ = from.otherwise.empty() ? from.channel : named(from.otherwise).channel;
    }
    open_block(marker);
  }

  static std::string_view written(const MarkerDelta& marker) {
    return marker.length == 0 ? std::string_view() : marker.text;
  }

  void open_block(const MarkerDelta& marker) {
    const detail::Texts& special = context_->special_tokens;
    // No delta says which of a call's bytes were hidden tokens, but its opener shows the habit.
    const auto is_shown = [&](const std::string& token) {
      return written(marker).find(token) != std::string_view::npos;
    };
    if (hides_tokens_ && std::none_of(special.begin(), special.end(), is_shown)) {
      for (const std::string& token : special) calls_.leave_out(token);
    }
    if (hides_tokens_ && marker.length == 0) {
      for (const std::string& closer : context_->closers) calls_.leave_out(closer);
    }
    const detail::Texts& unmarked = context_->unmarked;
    const bool is_unmarked = std::count(unmarked.begin(), unmarked.end(), marker.text) != 0;
    is_in_block_ = true;
    out_.begin_block(stood_on_, is_tentative_);
    calls_.open(is_tentative_ ? Opening::InThinking
                : is_unmarked ? Opening::Unmarked
                              : Opening::Marked);
    if (is_unmarked) return calls_.read(marker.text, out_);
    calls_.keep(written(marker));
  }

  void close_block(bool is_cut) {
    is_in_block_ = false;
    calls_.close(is_cut, out_);
  }

  void confirm_calls() {
    out_.confirm_calls();
    calls_.forget();
  }

  void end(bool is_cut) {
    if (is_in_block_) close_block(is_cut);
    if (is_cut && out_.has_tentative_calls()) calls_.give_back(out_);
    confirm_calls();
  }

  const Markup::Section& named(std::string_view name) const {
    const std::size_t index = detail::find_section(markup_->sections(), name);
    if (index == markup_->sections().size()) {
      detail::raise(Error("MessageReader: the delta is from a row with another markup"));
    }
    return markup_->sections()[index];
  }

  std::shared_ptr<const detail::CallContext> context_;
  std::optional<Markup> markup_;
  bool hides_tokens_;
  const Markup::Section* section_;
  detail::CallReader calls_;
  detail::MessageBuilder out_;
  std::size_t marker_left_ = 0;  // the last marker's bytes that are yet to be released
  bool follows_text_ = false;
  bool is_in_block_ = false;
  bool is_tentative_ = false;           // the last block stood in the thinking,
  Channel stood_on_ = Channel::Answer;  // or on this channel
};

}  // namespace tokenstop
