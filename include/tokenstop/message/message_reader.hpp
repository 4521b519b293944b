#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "../request/chat_request.hpp"
#include "../stream/delta.hpp"
#include "detail/call_context.hpp"
#include "detail/call_reader.hpp"
#include "message.hpp"

namespace tokenstop {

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
      : context_(std::make_shared<const detail::CallContext>(
            request.calls_, request.rules.markup.value_or(Markup()))),
        has_markup_(request.rules.markup.has_value()),
        reader_(*context_, delivery) {
    if (request.rules.raw_bytes) detail::raise(Error("MessageReader: raw_bytes is no text"));
    if (context_->markup.start().channel == Channel::Answer)
      reader_.out.read_prefill(request.calls_->prefill);
  }

  /// Give it every delta of the row, in order. The events last until the next call. If memory
  /// fails, or the row has other rules than the request's, this throws, and the message has then
  /// ended as Error.
  template <class Token, class Payload>
  const std::vector<MessageEvent>& read(const Delta<Token, Payload>& delta) {
    detail::MessageBuilder& out = reader_.out;
    out.events.clear();
    if (out.message.reason) return out.events;
    out.message.reason = Reason::Error;  // and so it stays, if anything below throws
    read_text(delta.text, delta.segments);
    using Ending = detail::CallReader::Ending;
    const bool is_cut = delta.reason && detail::is_cut(*delta.reason);
    reader_.run(is_cut ? Ending::Cut : delta.reason ? Ending::Normal : Ending::NotYet);
    if (delta.reason) out.end(is_cut);
    if (delta.reason) out.message.stop_string = delta.stop_string;
    out.message.reason = delta.reason;
    return out.events;
  }

  /// All that is known so far. A call that is held joins it later, at the row's end at the latest.
  const Message& message() const noexcept { return reader_.out.message; }

 private:
  void read_text(std::string_view text, Span<const Segment> segments) {
    const std::vector<Markup::Section>& sections = context_->markup.sections();
    detail::Tape& tape = reader_.tape;
    if (segments.empty() && !text.empty()) {
      require_own(!has_markup_);
      tape.append(Segment::Text, text);
    }
    for (const Segment& segment : segments) {
      require_own(has_markup_ &&
                  segment.markup == detail::compiled_sections(context_->markup)[0].markup_id &&
                  segment.section < sections.size());
      const Markup::Section& section = sections[segment.section];
      if (segment.kind == Segment::Border) {
        const std::size_t otherwise = detail::find_section(sections, section.otherwise);
        tape.enter(section, section.otherwise.empty() ? nullptr : &sections[otherwise]);
      } else {
        require_own(&section == &tape.section());
        tape.append(segment.kind, segment.text);
      }
    }
  }

  static void require_own(bool is_own) {
    if (is_own) return;
    detail::raise(
        Error("MessageReader: the delta is from a row with another markup; start the row with the "
              "request's rules"));
  }

  std::shared_ptr<const detail::CallContext> context_;
  bool has_markup_;
  detail::CallReader reader_;
};

}  // namespace tokenstop
