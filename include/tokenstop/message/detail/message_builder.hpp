#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../request/tools.hpp"
#include "../../stream/channel.hpp"
#include "../message.hpp"
#include "markdown.hpp"

namespace tokenstop::detail {

/// Nine letters and digits, which is all that Mistral's templates take back.
inline std::string random_call_id() {
  constexpr std::string_view symbols =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  std::random_device device;
  std::uint64_t bits = std::uniform_int_distribution<std::uint64_t>()(device);
  std::string id;
  for (; id.size() < 9; bits /= symbols.size())
    id += symbols[static_cast<std::size_t>(bits % symbols.size())];
  return id;
}

/// Keeps the message, and decides which events a call gives, and when. A whole call may still be a
/// sketch in the thinking, or an example in code. It is held, with its text, until that is known.
class MessageBuilder {
 public:
  MessageBuilder(CallDelivery delivery, bool is_parallel)
      : delivery_(delivery), is_parallel_(is_parallel) {}

  Message message;
  std::vector<MessageEvent> events;

  /// The client's own start of the answer may have opened a fence.
  void read_prefill(std::string_view text) {
    for (const char byte : text) code_.step(byte);
  }

  void add_text(Channel channel, std::string_view text) {
    if (channel == Channel::Reasoning) {
      if (!sketches_.empty() && trim(text).empty()) return add_syntax(text, true);
      reject_sketches();
      return send_text(Kind::Reasoning, text);
    }
    if (examples_.empty()) {
      send_text(Kind::Answer, text);
    } else {
      examples_.back().after += text;
    }
    for (const char byte : text) follow(code_.step(byte));
  }

  /// What the model wrote for the last call, or round it: text only if that call proves to be none.
  void add_syntax(std::string_view text, bool is_thinking) {
    std::vector<Held>& held = is_thinking ? sketches_ : examples_;
    if (!held.empty() && held.back().after.empty()) held.back().written += text;
  }

  /// A call may begin here.
  void open_block(bool is_thinking) {
    is_thinking_ = is_thinking;
    if (!is_thinking) follow(code_.interrupt());
  }

  bool is_in_code() const { return code_.depth() != 0; }

  /// `is_wanted` is false for one that will be given back. `tool` is null if it is not offered.
  void begin_call(const std::string& name, const std::string& id, const Tool* tool,
                  bool is_wanted) {
    const bool is_held = is_thinking_ || is_in_code();
    if (!is_held) reject_sketches();
    call_ = {name, id.empty() ? random_call_id() : id, {}};
    const bool is_asked = delivery_ == CallDelivery::Requested && tool && tool->is_eager;
    is_sent_ =
        (delivery_ == CallDelivery::Streamed || is_asked) && is_wanted && !is_held && has_room();
    sent_bytes_ = 0;
    if (is_sent_) events.push_back({Kind::CallBegin, name, index_, call_.id});
  }

  /// `json` is all of them so far.
  void show_arguments(std::string_view json) {
    if (!is_sent_ || json.size() == sent_bytes_) return;
    add_fragment(Kind::CallArguments, json.substr(std::exchange(sent_bytes_, json.size())));
  }

  void end_call(std::string json) {
    call_.arguments = std::move(json);
    if (is_thinking_) return sketches_.push_back({std::move(call_)});
    code_.skip_call();
    if (is_in_code()) return examples_.push_back({std::move(call_), code_.depth()});
    add_whole(std::move(call_));
  }

  void malformed_call() {
    if (std::exchange(is_sent_, false)) events.push_back({Kind::CallMalformed, {}, index_++});
  }

  void cut_call(std::string text) {
    is_sent_ = false;
    events.push_back({Kind::CallCut, std::move(text), index_});
  }

  /// In a row that was cut, the fence might yet have closed, and the answer made its own call.
  void end(bool is_cut) {
    follow(code_.interrupt());
    if (is_cut) {
      reject_sketches();
      reject_examples(0);
    }
    confirm_examples();
    for (Held& sketch : std::exchange(sketches_, {})) add_whole(std::move(sketch.call));
  }

 private:
  using Kind = MessageEvent::Kind;

  struct Held {
    ToolCall call;
    std::size_t depth = 0;  // of the code round it
    std::string written = {};
    std::string after = {};  // the answer, up to the next call
  };

  void follow(CodeTracker::Event event) {
    if (event == CodeTracker::Event::Closed) reject_examples(code_.depth());
    if (event == CodeTracker::Event::Lapsed) confirm_examples();
  }

  void reject_sketches() {
    for (const Held& sketch : sketches_) send_text(Kind::Reasoning, sketch.written);
    sketches_.clear();
  }

  void reject_examples(std::size_t depth) {
    std::size_t first = examples_.size();
    while (first != 0 && examples_[first - 1].depth > depth) --first;
    std::string text;
    for (std::size_t at = first; at < examples_.size(); ++at)
      (text += examples_[at].written) += examples_[at].after;
    examples_.resize(first);
    if (examples_.empty()) return send_text(Kind::Answer, text);
    examples_.back().after += text;
  }

  void confirm_examples() {
    for (Held& example : std::exchange(examples_, {})) {
      reject_sketches();
      add_whole(std::move(example.call));
      send_text(Kind::Answer, example.after);
    }
  }

  bool has_room() const { return is_parallel_ || message.calls.empty(); }

  void add_whole(ToolCall call) {
    if (!has_room()) return;
    if (!std::exchange(is_sent_, false)) {
      events.push_back({Kind::CallBegin, call.name, index_, call.id});
      events.push_back({Kind::CallArguments, call.arguments, index_});
    }
    events.push_back({Kind::CallWhole, {}, index_++});
    message.calls.push_back(std::move(call));
  }

  void send_text(Kind kind, std::string_view text) {
    if (text.empty()) return;
    (kind == Kind::Answer ? message.answer : message.reasoning) += text;
    add_fragment(kind, text);
  }

  void add_fragment(Kind kind, std::string_view text) {
    if (events.empty() || events.back().kind != kind) {
      events.push_back({kind, {}, kind == Kind::CallArguments ? index_ : 0});
    }
    events.back().text += text;
  }

  CallDelivery delivery_;
  bool is_parallel_;
  CodeTracker code_;
  std::vector<Held> sketches_;
  std::vector<Held> examples_;

  bool is_thinking_ = false;  // where the last block stands
  ToolCall call_;
  bool is_sent_ = false;  // `call_` has had its first event, and not its last
  std::size_t sent_bytes_ = 0;
  std::size_t index_ = 0;  // of the next call to be sent, or of that one
};

}  // namespace tokenstop::detail
